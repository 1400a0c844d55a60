"""The sources of pygame and pygame-ce. Nothing here imports pygame: each is patched when the game imports it."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from debugserver.recording.inputs import pygame_devices
from debugserver.recording.inputs.plain import Unrecordable, freeze, freeze_unless_large, thaw
from debugserver.recording.inputs.standard import forever, running_on
from debugserver.recording.inputs.tape import Input, InputCall, Last, Tape, also_run, nothing, run_anyway
from debugserver.recording.inputs.threads import await_thread
from debugserver.recording.patching.callers import is_games_thread
from debugserver.recording.patching.wrapping import Layer, when_imported, wrap

_FRAME_MS = 16
_SCANCODES = 512
# Letters that some keyboards have, and pygame has no name for: Latin, Greek and Cyrillic.
_OTHER_KEYS = (*range(0x80, 0x180), *range(0x390, 0x460))


def _pygame() -> Any:
    return sys.modules["pygame"]


# Events


def _record_event(call: InputCall, event: Any) -> list[Any]:
    if (number := call.tape.loans.number_of(vars(event))) is not None:  # It shares the dict of the one that was posted.
        return [event.type, number]
    return [event.type, {name: freeze_unless_large(value, call.tape.loans) for name, value in vars(event).items()}]


def _replay_event(call: InputCall, plain: list[Any]) -> Any:
    pygame, attributes = _pygame(), {}
    if type(plain[1]) is int:
        return pygame.event.Event(plain[0], call.tape.loans.objects[plain[1]])
    for name, value in plain[1].items():
        try:
            attributes[name] = thaw(value, call.tape.loans)
        except Unrecordable:
            attributes[name] = None
            if name != "window" and plain[0] >= pygame.USEREVENT and (real := _from_thread(call, plain[0])) is not None:
                return real
    if plain[0] == pygame.WINDOWSIZECHANGED and attributes.get("window") is not None:
        pygame_devices.resize(attributes["window"], (attributes["x"], attributes["y"]))
    screen = pygame.display.get_surface()
    if plain[0] == pygame.VIDEORESIZE and screen and screen.get_flags() & pygame.RESIZABLE and len(plain) > 2:
        pygame.display.set_mode(plain[2], pygame.RESIZABLE)
    return pygame.event.Event(plain[0], attributes)


def _from_thread(call: InputCall, kind: int) -> Any:
    """An event that holds what cannot be recorded, such as a picture. The thread that posted it runs again."""
    events = _pygame().event
    await_thread(call.tape, lambda: events.peek(kind))
    first, *rest = events.get(kind) or [None]
    for each in rest:
        events.post(each)
    return first


def _record_events(call: InputCall, events: list[Any]) -> list[Any]:
    plain = []
    for event in events:
        plain.append(each := _record_event(call, event))
        if each[0] == _pygame().VIDEORESIZE and (screen := _pygame().display.get_surface()):
            each.append(screen.get_size())
    return plain


def _replay_events(call: InputCall, plain: list[Any]) -> list[Any]:
    """After the events come the windows that have a new size."""
    for window, size in (each for each in plain if type(each[0]) is list):
        pygame_devices.resize(thaw(window, call.tape.loans), (size[0], size[1]))
    return [_replay_event(call, each) for each in plain if type(each[0]) is not list]


def _record_peek(call: InputCall, found: Any) -> Any:
    return found if isinstance(found, bool) else _record_event(call, found)


def _no_event(call: InputCall, last: Last) -> Any:
    return _pygame().event.Event(_pygame().NOEVENT)


def _lend(position: int) -> Callable[[str, InputCall], str]:
    """The key of a function that takes an event, whose objects the game will get back."""

    def key(name: str, call: InputCall) -> str:
        attributes = getattr(call.argument(position, "event"), "__dict__", None)
        if attributes is not None and call.tape.is_active:
            for value in [attributes] if call.tape.format.lends_more else attributes.values():
                call.tape.loans.lend(value)
        return name

    return key


# Keys


@functools.cache
def _keycodes() -> list[int]:
    return sorted({*(code for name, code in vars(_pygame()).items() if name.startswith("K_")), *_OTHER_KEYS})


_latest_keys: dict[object, tuple[Any, list[int]]] = {}


def _record_keys(call: InputCall, keys: Any) -> list[int]:
    """The keys that are down, by keycode: where each lies depends on the keyboard's layout."""
    before, codes = _latest_keys.get(call.function, ((), []))
    if tuple.__ne__(keys, before):
        codes = [code for code in _keycodes() if keys[code]] if tuple.__contains__(keys, True) else []
        _latest_keys[call.function] = (keys, codes)
    return codes


def _replay_keys(call: InputCall, plain: list[int]) -> Any:
    return _keys_down(tuple(plain))


@functools.lru_cache(100)
def _keys_down(codes: tuple[int, ...]) -> Any:
    wrapper = _pygame().key.ScancodeWrapper
    scancodes = wrapper(range(_SCANCODES))
    down = {scancodes[code] for code in codes}
    if 0 not in down:
        return wrapper(scancode in down for scancode in range(_SCANCODES))

    class Keys(tuple[bool, ...]):  # This keyboard lacks one of the player's keys.
        def __getitem__(self, code: Any) -> Any:
            return code in codes

    return Keys(scancode in down for scancode in range(_SCANCODES))


# The display


def _replay_mode(call: InputCall, plain: list[int]) -> Any:
    """The size that the player's screen gave it, with no flag that needs a real screen."""
    pygame = _pygame()
    _use_drivers()
    flags = call.argument(1, "flags", 0) & ~(pygame.FULLSCREEN | pygame.SCALED)
    return call.function(plain, flags, call.argument(2, "depth", 0))


def _record_info(call: InputCall, info: Any) -> Any:
    names = "current_w current_h bitsize bytesize masks shifts losses hw wm video_mem pixel_format"
    return freeze({name: getattr(info, name, None) for name in names.split()})


# Sound


def _record_start(call: InputCall, counts: tuple[int, int]) -> list[Any]:
    return [*counts, "pygame.mixer" in sys.modules and _pygame().mixer.get_init() is not None]


def _replay_start(call: InputCall, plain: list[Any]) -> tuple[int, int]:
    """The mixer fails to start if it did for the player, who may have had no sound."""
    _use_drivers(**{} if plain[2] else {"SDL_AUDIODRIVER": "none"})
    call.run()
    _use_drivers()
    return plain[0], plain[1]


def _replay_mixer(call: InputCall, plain: None) -> Any:
    _use_drivers()
    return also_run(call, plain)


def _record_channel(call: InputCall, channel: Any) -> int | None:
    return None if channel is None else int(getattr(channel, "id", 0))


def _replay_channel(call: InputCall, number: int | None) -> Any:
    return None if number is None else _pygame().mixer.Channel(number)


def _lend_sound(position: int) -> Callable[[str, InputCall], str]:
    def key(name: str, call: InputCall) -> str:
        if call.tape.format.lends_more and call.tape.is_active:  # A channel will say what it plays.
            call.tape.loans.lend(call.argument(position, "sound", call.kwargs.get("Sound")))
        return name

    return key


def _false(call: InputCall, last: Last) -> bool:
    return False


def _last_frame(call: InputCall, last: Last) -> Any:
    return last.plain or _FRAME_MS


def _milliseconds(call: InputCall) -> Any:
    return call.argument(0, "milliseconds", 0)


INPUTS = [
    Input(
        "pygame.event",
        "get",
        lambda call, events: _record_events(call, events) + pygame_devices.resized_windows(call.tape),
        _replay_events,
        lambda call, last: [],
    ),
    Input("pygame.event", "poll", lambda call, event: _record_events(call, [event])[0], _replay_event, _no_event),
    Input(
        "pygame.event",
        "wait",
        lambda call, event: _record_events(call, [event])[0],
        _replay_event,
        _no_event,
        waits=forever,
    ),
    Input(
        "pygame.event",
        "peek",
        _record_peek,
        lambda call, plain: plain if isinstance(plain, bool) else _replay_event(call, plain),
        _false,
    ),
    Input("pygame.event", "post", stand_in=lambda call, last: True, key=_lend(0), is_handover=True),
    Input("pygame.event", "get_grab"),
    Input("pygame.time", "set_timer", stand_in=nothing, key=_lend(0)),
    Input(
        "pygame.key", "get_pressed", _record_keys, _replay_keys, lambda call, last: _keys_down((*(last.plain or ()),))
    ),
    Input("pygame.key", "get_just_pressed get_just_released", _record_keys, _replay_keys, lambda *_: _keys_down(())),
    Input("pygame.key", "get_mods get_focused"),
    Input("pygame.mouse", "get_pos get_pressed get_focused get_visible get_relative_mode"),
    Input("pygame.mouse", "get_rel get_just_pressed get_just_released", stand_in=run_anyway),
    Input("pygame.mouse", "set_cursor set_system_cursor set_relative_mode", stand_in=nothing),
    Input("pygame.joystick", "get_count"),
    Input("pygame.scrap", "init get get_text has_text put put_text"),
    Input("pygame.time", "get_ticks", stand_in=running_on(1000, True)),
    Input(
        "pygame.time",
        "wait delay",
        stand_in=lambda call, last: _milliseconds(call),
        waits=lambda call: _milliseconds(call) / 1000 if type(_milliseconds(call)) is int else 0,
    ),
    Input("pygame.time:Clock", "tick tick_busy_loop", stand_in=_last_frame, waits=lambda call: 0),
    Input("pygame.time:Clock", "get_time get_rawtime", stand_in=_last_frame),
    Input("pygame.time:Clock", "get_fps"),
    Input("pygame.display", "set_mode", lambda call, screen: screen.get_size(), _replay_mode, run_anyway),
    Input("pygame.display", "Info", _record_info, lambda call, plain: type("VidInfo", (), thaw(plain))(), run_anyway),
    Input(
        "pygame.display",
        """get_active get_current_refresh_rate get_desktop_refresh_rates get_desktop_sizes get_num_displays
        get_window_position get_window_size iconify is_fullscreen list_modes toggle_fullscreen""",
    ),
    Input("pygame.display", "message_box", stand_in=lambda call, last: 0, waits=forever),
    Input("pygame", "init", _record_start, _replay_start, run_anyway),
    Input(
        "pygame.mixer",
        "init",
        replay=_replay_mixer,
        stand_in=run_anyway,
    ),
    Input("pygame.mixer", "get_init get_busy"),
    Input("pygame.mixer", "find_channel", _record_channel, _replay_channel, run_anyway),
    Input(
        "pygame.mixer:Sound",
        "play",
        _record_channel,
        _replay_channel,
        lambda call, _: _replay_channel(call, 0),
        _lend_sound(0),
    ),
    Input("pygame.mixer:Sound", "get_num_channels"),
    Input("pygame.mixer:ChannelType", "get_busy"),
    Input("pygame.mixer:ChannelType", "play queue", stand_in=nothing, key=_lend_sound(1)),
    Input("pygame.mixer_music", "get_busy get_pos"),
    Input("pygame.mixer_music", "play queue fadeout set_pos", stand_in=nothing),
    *pygame_devices.INPUTS,
]

# Functions written in C that open an asset by its path, and the path's place among their arguments.
_LOADERS = [
    ("pygame.image", "", "load load_animation load_extended load_sized_svg", 0),
    ("pygame.mixer_music", "", "load", 0),
    ("pygame.mixer", "Sound", "__init__", 1),
    ("pygame.font", "Font", "__init__", 1),
]
_drivers: dict[str, str] = {}


def install(tape: Tape) -> None:
    """What the table cannot say: which assets are loaded, and how a replay starts and stops pygame."""
    for module, cls, names, position in _LOADERS:
        when_imported(module, functools.partial(_watch_loaders, tape, cls, names, position))
    if tape.format.version >= pygame_devices.CONTROLLER_INPUTS[0].since:
        when_imported("pygame._sdl2.controller", functools.partial(pygame_devices.patch_controller, tape))
    if not tape.replaying:
        return
    when_imported("pygame.display", functools.partial(wrap, name="init", layer=Layer.SANDBOX, wrapper=_on_our_drivers))
    # Closing the mixer would wait for its sleeping thread. All that it says afterwards is recorded.
    closers = ("pygame", "pygame.display", "pygame.mixer") if tape.format.keeps_pygame_open else ("pygame.mixer",)
    for module in closers:
        when_imported(module, functools.partial(wrap, name="quit", layer=Layer.SANDBOX, wrapper=lambda _: lambda: None))
    if not tape.format.keeps_pygame_open:
        when_imported("pygame", _quitting_all_but_sound)


def _watch_loaders(tape: Tape, cls: str, names: str, position: int, module: ModuleType) -> None:
    def wrapper(inner: Callable[..., Any]) -> Callable[..., Any]:
        def load(*args: Any, **kwargs: Any) -> Any:
            path = next(iter(args[position:] or kwargs.values()), None)
            if isinstance(path, str | os.PathLike) and is_games_thread(sys._getframe(1)):
                tape.use_asset(os.fsdecode(path))
            return inner(*args, **kwargs)

        return load

    for name in filter(functools.partial(hasattr, owner := getattr(module, cls, module)), names.split()):
        wrap(owner, name, Layer.LOOP, wrapper)


def _quitting_all_but_sound(pygame: Any) -> None:
    callbacks: list[Callable[[], object]] = []

    def quit_all() -> None:
        while callbacks:
            with contextlib.suppress(Exception):
                callbacks.pop()()
        for name in ("display", "joystick", "font", "freetype"):
            if (module := sys.modules.get(f"pygame.{name}")) is not None:
                module.quit()

    wrap(pygame, "quit", Layer.SANDBOX, lambda inner: quit_all)
    wrap(pygame, "register_quit", Layer.SANDBOX, lambda inner: lambda callback: callbacks.append(callback))


def _on_our_drivers(inner: Callable[..., Any]) -> Callable[..., Any]:
    def start(*args: Any, **kwargs: Any) -> Any:
        os.putenv("SDL_VIDEODRIVER", _drivers["SDL_VIDEODRIVER"])
        return inner(*args, **kwargs)

    return start


def _use_drivers(**instead: str) -> None:
    """The game may have chosen others."""
    for name, value in (_drivers | instead).items():
        os.putenv(name, value)


def silence(scratch: str) -> None:
    """Give pygame no window and no sound. Call it before pygame starts."""
    _drivers.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
    if sys.platform != "win32":  # Nothing forks there, and its SDL would take the delay below for the file's name.
        # This driver's thread can be put to sleep for good. The dummy's takes a lock, which a fork may then inherit.
        _drivers.update(SDL_AUDIODRIVER="disk,dummy", SDL_DISKAUDIOFILE=os.path.join(scratch, "sound"))
        _drivers.update(SDL_DISKAUDIODELAY=str(2**31 - 1))
    os.environ.update(_drivers)
