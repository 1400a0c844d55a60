"""Takes out of text what differs between the machine that recorded a run and one that replays it: where folders are."""

import re
import sysconfig
import tempfile
from collections.abc import Iterable

from debugserver.recording.inputs.privacy import HOME

# Where each system keeps a program's data, under the home folder.
_DATA = r"(?:/(?:\.local/share|\.config|\.cache|AppData/\w+|Library/(?:Application Support|Caches|Preferences)))?"
_PARENTS = 2


class Paths:
    """A path counts from the game's folder or the home folder. A temporary one does not count at all."""

    def __init__(self, folders: Iterable[str] = ()) -> None:
        roots = {sysconfig.get_path("purelib"), sysconfig.get_path("stdlib")}
        for folder in folders:
            for _ in range(_PARENTS + 1):  # A game in `src` looks for its assets beside that.
                roots.add(folder := folder.replace("\\", "/"))
                folder = folder.rpartition("/")[0]
        home = HOME.replace("\\", "/")
        patterns = {root: re.escape(root) for each in roots if len(root := each.replace("\\", "/")) > len("C:/")}
        patterns |= {home: re.escape(home) + _DATA} if HOME != "\0" else {}
        longest_first = "|".join(patterns[root] for root in sorted(patterns, key=len, reverse=True))
        self._roots = re.compile(rf"(?:{longest_first})(?![\w.-])")
        temporary = re.escape(tempfile.gettempdir().replace("\\", "/"))
        self._temporary = re.compile(
            rf"(?:{temporary})?/tecs-workers-\w+|{temporary}(?=/tmp\w{{8}}|\0)|(?<=/)tmp\w{{8}}"
        )

    def __call__(self, text: str) -> str:
        if "/" not in text and "\\" not in text:
            return text
        return self._temporary.sub("", self._roots.sub("", text.replace("\\", "/")))
