import importlib
import sys
from textwrap import dedent

import pytest

from debugserver.commands.reloading import reload
from debugserver.core import source_files
from debugserver.protocol.errors import CommandError


class Project:
    """A game's folder, whose modules are imported into this process."""

    def __init__(self, folder):
        self.folder = folder

    def start(self, source, **others):
        for name, text in {"reloaded": source, **others}.items():
            self.path(name).write_text(dedent(text).lstrip("\n"), "utf-8")
        importlib.invalidate_caches()
        module = importlib.import_module("reloaded")
        source_files.discover()
        return module

    def path(self, name="reloaded"):
        return self.folder / f"{name}.py"

    def edit(self, old, new, name="reloaded"):
        text = self.path(name).read_text("utf-8")
        assert old in text
        self.path(name).write_text(text.replace(old, new), "utf-8")

    def reload(self, *edit):
        if edit:
            self.edit(*edit)
        return reload().changed

    def refusal(self, *edit):
        """The error's kind, the text of the line that it names, and its reason."""
        with pytest.raises(CommandError) as caught:
            self.reload(*edit)
        first = caught.value.data["refused"][0]
        assert f"{first['line']}: {first['reason'].rstrip('.')}" in caught.value.message
        with open(first["file"], encoding="utf-8") as file:
            return caught.value.kind, (file.readlines() or [""])[first["line"] - 1].strip(), first["reason"]


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(source_files, "running", {})
    yield Project(tmp_path)
    for path in tmp_path.glob("*.py"):
        sys.modules.pop(path.stem, None)
