"""Every public callable of pygame's input, time, display and sound is classed, so a new pygame fails here first."""

import ast
import importlib
from pathlib import Path

import pygame
import pytest

from debugserver.recording.inputs import pygame_basics, pygame_devices

MODULES = """base display event key mouse joystick time mixer mixer_music window scrap system midi camera
_sdl2.controller _sdl2.touch _sdl2.audio""".split()  # noqa: SIM905
# Plain data, which is recorded where it comes from; and classes that cannot be made without being noted.
WHOLE_CLASSES = {"Event", "EventType", "ScancodeWrapper", "AudioDevice", "Input", "Output", "Camera", "AbstractCamera"}


def resolve(owner):
    module, _, cls = owner.partition(":")
    found = importlib.import_module("pygame" if module == "pygame.base" else module)
    return getattr(found, cls) if cls else found


def classed():
    sources = [*pygame_basics.INPUTS, *pygame_devices.CONTROLLER_INPUTS]
    rows = [*((each.owner, each.names) for each in sources), *pygame_devices.RUN_FOR_REAL.items()]
    return {(resolve(owner), name) for owner, names in rows for name in names.split()}


def public(body):
    for node in body:
        name = node.target.id if isinstance(node, ast.AnnAssign) else getattr(node, "name", "_")
        if not name.startswith("_"):
            yield name, node


@pytest.mark.parametrize("module", MODULES)
def test_each_callable_is_recorded_or_run_for_real_or_not_supported(module):
    stub = Path(pygame.__file__).parent.joinpath(*module.split(".")).with_suffix(".pyi")
    found = []
    for name, node in public(ast.parse(stub.read_text("utf-8")).body):
        if isinstance(node, ast.FunctionDef):
            found.append((f"pygame.{module}", name))
        elif isinstance(node, ast.ClassDef) and name not in WHOLE_CLASSES:
            found += [(f"pygame.{module}:{name}", member) for member, _ in public(node.body)]
    assert found
    known = classed()
    assert [(owner, name) for owner, name in found if (resolve(owner), name) not in known] == []
