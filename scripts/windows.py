"""Runs the tests as Windows programs, under Wine: `python -m scripts.windows [PYTEST ARGS…]`.

With `--python` first, the rest goes to the Windows interpreter itself. It needs `wine` and `micromamba` on the PATH.
The first run makes a Windows Python and a Wine prefix in the user's cache folder, which every checkout shares.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import threading
import tomllib
from collections.abc import Iterator
from pathlib import Path

import platformdirs

ROOT = Path(__file__).parent.parent.absolute()
CACHE = platformdirs.user_cache_path("tecs") / "windows"
PYTHON = CACHE / "python"
VERSION = "3.11"

# Linters have no work to do there, and wheels that are written in Rust do not load under Wine 8.
LEFT_OUT = ("import-linter", "jsonschema", "mcp", "mypy", "pyinstaller", "ruff", "types-")

WINE = {
    "WINEPREFIX": str(CACHE / "prefix"),
    "WINEDEBUG": "-all",
    # NumPy needs Microsoft's own C runtime. A crash must not open a debugger, nor a new prefix offer downloads.
    "WINEDLLOVERRIDES": "ucrtbase=n,b;winedbg.exe=d;mscoree=d;mshtml=d",
    # Wine's gamepad library starts a thread, and crashes a program that quits pygame before that thread is up.
    "SDL_XINPUT_ENABLED": "0",
    "WINEPATH": f"Z:{PYTHON};Z:{PYTHON}/Library/bin",
    "PYTHONPATH": f"Z:{ROOT}",  # This checkout, whichever one was installed.
    # Each test's processes would otherwise compile NumPy again, which is slow there.
    "PYTHONDONTWRITEBYTECODE": "",
}


def main(arguments: list[str]) -> int:
    if missing := [tool for tool in ("wine", "micromamba") if not shutil.which(tool)]:
        sys.exit(f"Install {' and '.join(missing)} first.")
    _set_up()
    arguments = arguments[1:] if arguments[:1] == ["--python"] else ["-m", "pytest", *arguments]
    with _desktop():
        return _wine(str(PYTHON / "python.exe"), *arguments)


@contextlib.contextmanager
def _desktop() -> Iterator[None]:
    """Keep Wine's desktop open. A game that had to start it would pass on its output pipe, which then never ends."""
    code = "import ctypes; ctypes.windll.user32.GetDesktopWindow(); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(["wine", PYTHON / "python.exe", "-c", code], env=os.environ | WINE, **pipes) as keeper:
        keeper.stdout.readline()
        yield


def _set_up() -> None:
    if not (PYTHON / "python.exe").exists():
        create = ["create", "--yes", "--quiet", "--prefix", PYTHON, "--platform", "win-64", "--channel", "conda-forge"]
        subprocess.run(["micromamba", *create, f"python={VERSION}"], check=True)
    if not (CACHE / "prefix" / "system.reg").exists():
        _wine("winecfg", "-v", "win10")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    tools = [each for group in project["dependency-groups"].values() for each in group if not each.startswith(LEFT_OUT)]
    wanted, installed = repr([project["project"], tools]), CACHE / "installed.txt"
    if not installed.exists() or installed.read_text(encoding="utf-8") != wanted:
        target = ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", VERSION]
        target += ["--target", str(PYTHON / "Lib" / "site-packages")]
        install = [sys.executable, "-m", "uv", "pip", "install", "--quiet"]
        subprocess.run([*install, *target, "--editable", ROOT, *tools], check=True)
        installed.write_text(wanted, encoding="utf-8")
    shutil.copytree(Path(sys.prefix, "esper"), PYTHON / "esper", dirs_exist_ok=True)  # The older ones, from `make`.


def _wine(*argv: str) -> int:
    """Python under Wine cannot start on a terminal's streams, so all three are pipes."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    process = subprocess.Popen(["wine", *argv], env=os.environ | WINE, **pipes)

    def relay() -> None:
        while text := os.read(process.stdout.fileno(), 1 << 16):
            os.write(sys.stdout.fileno(), text.replace(b"\r\n", b"\n"))

    # Wine's own services inherit the pipe and may outlive the program, so its end is not waited for.
    relaying = threading.Thread(target=relay, daemon=True)
    relaying.start()
    status = process.wait()
    relaying.join(1)
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
