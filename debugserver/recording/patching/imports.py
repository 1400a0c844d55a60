"""The game's code passes through here on its way in, to be noted, or replaced by what was recorded."""

import importlib.abc
import importlib.util
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from debugserver.core.ownership import is_recorded
from debugserver.recording.patching.wrapping import Layer, wrap


def install(source_of: Callable[[str, str], bytes]) -> None:
    """Compile each of the game's modules from `source_of(module, file)`, and never from cached bytecode."""

    def wrapper(inner: Callable[..., CodeType]) -> Callable[..., CodeType]:
        def get_code(loader: Any, name: str) -> CodeType:
            if not is_recorded(loader.path):
                return inner(loader, name)
            code: CodeType = loader.source_to_code(source_of(name, loader.path), loader.path)
            return code

        return get_code

    wrap(SourceFileLoader, "get_code", Layer.BLACK_BOX, wrapper)


class RecordedModules(importlib.abc.MetaPathFinder):
    """Finds the modules that have been moved or deleted since they were recorded. It goes last on `sys.meta_path`."""

    def __init__(self, files: Mapping[str, str]) -> None:
        self._files = files
        sys.meta_path.append(self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in self._files:
            return importlib.util.spec_from_file_location(name, self._files[name])
        inside = [file for module, file in self._files.items() if module.rpartition(".")[0] == name]
        if not inside:
            return None
        folder = ModuleSpec(name, None, is_package=True)  # A package with no `__init__.py`.
        folder.submodule_search_locations = [os.path.dirname(inside[0])]
        return folder
