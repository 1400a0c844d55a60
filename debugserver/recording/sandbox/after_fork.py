"""Undoes what Python does to a forked child, so that a fork of a replay plays on as its parent would."""

import os
import random
import sys
from typing import Any

from debugserver.core.cpython import running_loop
from debugserver.recording.sandbox.overlay import Overlay


def survive(overlay: Overlay) -> None:
    kept: list[Any] = []

    def before() -> None:
        kept[:] = [random.getstate(), running_loop()]

    def in_child() -> None:
        state, resume_loop = kept
        random.setstate(state)
        resume_loop()
        overlay.forked()

    if sys.platform != "win32":
        os.register_at_fork(before=before, after_in_child=in_child)
