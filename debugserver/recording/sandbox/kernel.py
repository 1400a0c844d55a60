"""Has the kernel contain this process, so that code in C is held too. Linux does, with Landlock, since 5.13."""

import contextlib
import os
import re
import shutil
import sys
from collections.abc import Iterable

_LOADER = re.compile(r"/\S*/ld-[^/\s]*\.so[.\d]*$", re.MULTILINE)


def restrict(folder: str, programs: Iterable[str]) -> None:
    """From now on this thread and all that it starts can write only in `folder`, and run only these programs.

    They have no network, and can signal only each other. An older kernel enforces the part of this that it knows.
    """
    if sys.platform != "linux":
        return
    from landlockpy import AccessFS, LandlockError, Ruleset, Scope

    changing = ~(AccessFS.READ_FILE | AccessFS.READ_DIR)
    search = os.pathsep.join([os.environ.get("PATH", os.defpath), "/sbin", "/usr/sbin"])
    found = [path for name in programs if (path := shutil.which(name, path=search))]
    with contextlib.suppress(OSError), open("/proc/self/maps") as maps:
        found += set(_LOADER.findall(maps.read()))  # The kernel runs it for each program.
    # Without Landlock, as in some containers, the Python layer is all that there is.
    with contextlib.suppress(LandlockError), Ruleset(handled_fs=changing, scoped=~Scope.NONE) as rules:
        rules.allow_path(folder, changing & ~AccessFS.EXECUTE)
        rules.allow_path(os.devnull, AccessFS.WRITE_FILE | AccessFS.TRUNCATE | AccessFS.IOCTL_DEV)
        for program in [*found, *filter(os.path.isfile, ["/sbin/ldconfig.real"])]:
            rules.allow_path(program, AccessFS.EXECUTE)
        rules.restrict()
