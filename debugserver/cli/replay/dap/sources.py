"""The editor's files and breakpoints, against the recorded source. A file that has been edited since is served."""

import re
from typing import Any

from debugserver.cli.replay.dap.wire import Message
from debugserver.core import source_files
from debugserver.live.reload.versions import moved_lines
from debugserver.protocol.errors import CommandError
from debugserver.recording.locating import read_file
from debugserver.replay.queries.expressions import Expression
from debugserver.replay.queries.source import SourceText, find_file, line_in
from debugserver.replay.stepping.cursor import Breakpoint

_FIELD = re.compile(r"\{([^{}]+)\}")


class Sources:
    def __init__(self, recorded: list[SourceText]) -> None:
        self._recorded = recorded

    def describe(self, index: int) -> Message:
        source = self._recorded[index]
        if self._today(source) is source.text:
            return {"name": source.name, "path": source.file}
        return {"name": source.name, "sourceReference": index + 1, "origin": "as it was recorded"}

    def text(self, reference: int) -> str:
        return "\n".join(source_files.lines_of(self._by_reference(reference).text))

    def breakpoint(self, source: Message, line: int, asked: Message) -> Breakpoint:
        """Its line is one of the text that the editor shows."""
        if reference := source.get("sourceReference"):
            recorded = self._by_reference(reference)
        else:
            recorded = find_file(source.get("path") or source["name"], self._recorded)
            if (today := self._today(recorded)) is not recorded.text:
                if line not in (moved := moved_lines(today, recorded.text)):
                    raise CommandError("bad_location", "This line has been edited since the run was recorded.")
                line = moved[line]
        condition = Expression("condition", text, True) if (text := asked.get("condition")) else None
        message, fields = asked.get("logMessage") or None, _FIELD.findall(asked.get("logMessage") or "")
        expression = Expression("logMessage", "".join(f"({each})," for each in fields), True) if fields else None
        return Breakpoint(line_in(recorded, line), condition, message, expression)

    def _by_reference(self, reference: int) -> SourceText:
        if not 1 <= reference <= len(self._recorded):
            raise CommandError("bad_location", f"There is no source numbered {reference}.")
        return self._recorded[reference - 1]

    def _today(self, source: SourceText) -> bytes:
        """The recorded text itself, if the file is the same but for its line ends."""
        today = read_file(source.file) or b""
        return source.text if today.splitlines() == source.text.splitlines() else today


def filled_in(message: str, values: list[Any]) -> str:
    remaining = iter(values)
    return _FIELD.sub(lambda _: str(next(remaining, "…")), message)
