"""Undoes what Python does to a forked child, so that a fork of a replay plays on as its parent would."""

import os
import random
import sys
from typing import Any

from debugserver.recording.sandbox.overlay import Overlay


def survive(overlay: Overlay) -> None:
    kept: list[Any] = []

    def before() -> None:
        events = sys.modules.get("asyncio.events")
        kept[:] = [random.getstate(), events, events and events._get_running_loop()]

    def in_child() -> None:
        state, events, loop = kept
        random.setstate(state)
        if loop is not None:
            events._set_running_loop(loop)
        overlay.forked()

    if sys.platform != "win32":
        os.register_at_fork(before=before, after_in_child=in_child)
