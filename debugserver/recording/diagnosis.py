"""What a playback has seen that may explain a mismatch. None of it is a mismatch in itself."""

from debugserver.recording import launch
from debugserver.recording.driver import Reason
from debugserver.recording.file.summary import Summary
from debugserver.recording.locating import asset_digest
from debugserver.recording.program import Program
from debugserver.recording.session import versions

_MOST_TOLD = 10
_CURE = "If the game reads from that, wrap the read in debugserver.outside()."


class Diagnosis:
    def __init__(self, program: Program, summary: Summary, is_todays_code: bool) -> None:
        self._program = program
        self._summary = summary
        self._is_todays_code = is_todays_code
        self._libraries: list[str] = []
        self.assets: dict[str, None] = {}
        """Those that have changed."""
        self._refusal = ""
        self._spare = ""
        self.withheld = {each.what: None for each in summary.header.withheld.values() if not summary.reveal(each)}

    def note_refusal(self, sentence: str) -> None:
        self._refusal = sentence

    def note_withheld(self, what: str) -> None:
        self.withheld[what] = None

    def note_spare(self, key: str, line: str) -> None:
        self._spare = f"At {line} it called {key}, and the recorded run did not."

    def note_library(self, name: str, version: str) -> None:
        if (then := self._summary.libraries.get(name, version)) != version:
            self._libraries.append(f"It was recorded with {name} {then}, and this is {version}.")

    def check_assets(self, loaded: list[tuple[str, str]]) -> None:
        """Compare the assets that the recorded run loaded with today's, and empty the list."""
        while loaded:
            path, digest = loaded.pop()
            # One outside the game's folder, such as a system font, lies elsewhere on another machine.
            today, is_outside = self._digest_of(path), path.startswith(("..", "~/"))
            if today != digest and not (is_outside and (today is None or not self._summary.local)):
                self.assets[path] = None

    def _digest_of(self, path: str) -> str | None:
        return asset_digest(self._program.absolute(path), self._summary.format)

    @property
    def differences(self) -> list[str]:
        header = self._summary.header
        pairs = zip(("tecs ", "Python ", ""), (header.tecs, header.python, header.platform), versions(), strict=True)
        found = [f"It was recorded under {name}{then}, and this is {now}." for name, then, now in pairs if then != now]
        if header.hash_seed is None or header.hash_seed != launch.hash_seed():
            found.append("Its hash seed could not be repeated, so a set of strings may be in another order.")
        return [*found, *self._libraries, *(f"{path} is not the file that was recorded." for path in self.assets)]

    def explain(self, what: str, update: int) -> tuple[Reason, str]:
        """The likeliest reason for a mismatch, and `what` happened with all that may bear on it."""
        is_changed = (
            self._is_todays_code or self.assets or self._libraries or self._summary.header.tecs != versions()[0]
        )
        withheld = ", ".join(self.withheld)
        withheld = withheld and f"A recording holds no credentials, so the game got a placeholder for {withheld}."
        used = ", ".join(f"{name} (at {line})" for name, (at, line) in self._summary.unrecorded.items() if at <= update)
        used = used and f"The recorded run had used what cannot be recorded: {used}. {_CURE}"
        is_unrecorded = self._refusal or withheld or (used and not is_changed)
        reason: Reason = "unrecorded_input" if is_unrecorded else "code_changed" if is_changed else "unknown"
        return reason, " ".join(
            filter(None, [what, withheld, used, self._refusal or self._spare, *self.differences[:_MOST_TOLD]])
        )
