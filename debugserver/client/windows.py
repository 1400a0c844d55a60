"""What clients need of Windows that the standard library does not wrap. Import it only there."""

import ctypes
import struct
import subprocess
import sys
from ctypes import wintypes
from typing import Any

assert sys.platform == "win32"

import msvcrt  # noqa: E402

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE
_nt = ctypes.WinDLL("ntdll")

_CREATE_SUSPENDED = 0x4
_EXTENDED_LIMITS, _KILL_ON_CLOSE, _SILENT_BREAKAWAY = 9, 0x2000, 0x1000
# JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set.
_LIMITS = struct.Struct("2qI2NIN2I6Q4N")
_SET_QUOTA, _TERMINATE, _SUSPEND_RESUME = 0x100, 0x1, 0x800
_PIPE_LOCAL_INFORMATION, _PIPE_STATE_FIELD, _PIPE_CLOSING = 24, 8, 4


class WindowsJob:
    """Processes that Windows ends, with all that they started, when this is closed or this process ends."""

    def __init__(self, with_descendants: bool = True) -> None:
        limits = _LIMITS.pack(0, 0, _KILL_ON_CLOSE | (0 if with_descendants else _SILENT_BREAKAWAY), *[0] * 16)
        self._handle = wintypes.HANDLE(_checked(_kernel.CreateJobObjectW(None, None)))
        _checked(_kernel.SetInformationJobObject(self._handle, _EXTENDED_LIMITS, limits, len(limits)))
        self.popen_options: dict[str, Any] = {"creationflags": _CREATE_SUSPENDED}

    def adopt(self, process: subprocess.Popen[bytes]) -> None:
        """Take in a process that was created suspended, so that it has started no other yet, and let it run."""
        rights = _SET_QUOTA | _TERMINATE | _SUSPEND_RESUME
        handle = wintypes.HANDLE(_checked(_kernel.OpenProcess(rights, False, process.pid)))
        try:
            _checked(_kernel.AssignProcessToJobObject(self._handle, handle))
            _nt.NtResumeProcess(handle)
        finally:
            _kernel.CloseHandle(handle)

    def end(self, process: subprocess.Popen[bytes]) -> None:
        _kernel.TerminateJobObject(self._handle, 1)

    def close(self) -> None:
        _kernel.CloseHandle(self._handle)


def reader_has_left(descriptor: int) -> bool:
    """Whether this is a pipe whose other end is closed."""
    handle = wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))
    status, fields = (ctypes.c_size_t * 2)(), (wintypes.ULONG * 10)()
    failed = _nt.NtQueryInformationFile(handle, status, fields, ctypes.sizeof(fields), _PIPE_LOCAL_INFORMATION)
    return not failed and fields[_PIPE_STATE_FIELD] == _PIPE_CLOSING


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result
