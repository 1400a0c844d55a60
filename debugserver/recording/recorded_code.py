"""The source that a playback runs: what the recorded run imported, whatever is on disk today."""

import linecache
import os
from collections import Counter

from debugserver.core import ownership
from debugserver.core import source_files as reloading
from debugserver.core.ownership import CodeOwner
from debugserver.recording import locating
from debugserver.recording.file.entries import SourceFile
from debugserver.recording.file.summary import Summary
from debugserver.recording.program import Program


class RecordedCode:
    def __init__(self, program: Program, summary: Summary, is_todays_code: bool) -> None:
        """Raises `source_mismatch`, unless it is today's code that is wanted."""
        self._program = program
        self._summary = summary
        self._is_todays_code = is_todays_code
        self._texts = {} if is_todays_code else locating.recorded_sources(program, summary.imports)
        self._imports: Counter[str] = Counter()

    def claim(self) -> None:
        """A file that was recorded as source is replayed as source, whatever it is judged to be here."""
        for file in self.modules().values():
            if ownership.owner_of(file) is CodeOwner.LIBRARY:
                ownership.claim(file, CodeOwner.VENDORED, "the recording names it as source")

    def modules(self) -> dict[str, str]:
        """The file of each recorded module, which may no longer exist."""
        files = {each.module: self._program.absolute(each.path) for each in self._summary.sources.values()}
        return {name: file for name, file in files.items() if self._may_replace(file)}

    def load(self, module: str, file: str, as_recorded: bool) -> bytes:
        """The text of a file that is about to be compiled. The game may have imported it again after an edit."""
        path = self._program.relative(file, resolves=True)
        paths = (path, self._program.relative(file))
        versions = [each for each in self._summary.imports if each.path in paths or each.module == module != "__main__"]
        if versions and as_recorded and self._may_replace(file):
            self._imports[path] += 1
            text = self._text_of(versions[min(self._imports[path], len(versions)) - 1])
        else:
            text = reloading.read(file)
        reloading.remember(file, text)
        # With no time of change, `linecache` never looks at the file.
        linecache.cache[file] = (len(text), None, [f"{line}\n" for line in reloading.lines_of(text)], file)
        return text

    def texts(self) -> list[bytes]:
        """Every version of every file that the run imported."""
        return [*map(self._text_of, dict.fromkeys(self._summary.imports))]

    def edits(self, sources: list[SourceFile]) -> dict[str, bytes]:
        """What a recorded `reload` found."""
        spellings = {os.path.realpath(file): file for file in reloading.running}
        files = ((self._program.absolute(each.path), each) for each in sources)
        return {spellings.get(os.path.realpath(file), file): self._text_of(each) for file, each in files}

    def _may_replace(self, file: str) -> bool:
        return not self._is_todays_code and locating.may_run(self._summary, file)

    def _text_of(self, source: SourceFile) -> bytes:
        if source.digest not in self._texts:
            self._texts |= locating.recorded_sources(self._program, [source])
        return self._texts[source.digest]
