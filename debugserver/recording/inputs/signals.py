"""Ctrl-C and other signals. The tape is told of each just before its handler runs."""

import signal
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

from debugserver.recording.inputs.tape import Tape
from debugserver.recording.patching.wrapping import Layer, wrap


def deliver(tape: Tape, number: int) -> None:
    """Run the game's handler, as a recorded signal did."""
    if callable(handler := tape.signal_handlers.get(number)):
        handler(number, None)


def install(tape: Tape) -> None:
    handlers = tape.signal_handlers

    def handle(number: int, frame: FrameType | None) -> None:
        tape.signalled(number)
        handlers[number](number, frame)

    def own(number: int, handler: object) -> object:
        return handlers[number] if handler is handle else handler

    def setting(inner: Callable[..., Any]) -> Callable[..., Any]:
        def set_handler(number: int, handler: Any) -> object:
            before = own(number, signal.getsignal(number))
            if not tape.replaying or not tape.is_active:  # A real signal to a replay is not for the game.
                inner(number, handle if callable(handler) else handler)
            handlers[number] = handler
            return before

        return set_handler

    wrap(signal, "signal", Layer.BLACK_BOX, setting)
    wrap(signal, "getsignal", Layer.BLACK_BOX, lambda inner: lambda number: own(number, inner(number)))
    if tape.replaying:
        handlers[signal.SIGINT] = signal.default_int_handler
    elif threading.current_thread() is threading.main_thread() and callable(first := signal.getsignal(signal.SIGINT)):
        signal.signal(signal.SIGINT, first)
