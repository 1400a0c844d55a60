"""The sources of pygame and pygame-ce. Nothing here imports pygame: each is patched when the game imports it."""

import functools
import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from debugserver.patches.callers import steers_game
from debugserver.patches.plain import Unrecordable, freeze, thaw
from debugserver.patches.sources import forever, nothing, running_on
from debugserver.patches.tape import Call, Last, Source, Tape, also_run, listener, run_anyway
from debugserver.patches.wrapping import Layer, when_imported, wrap

_FRAME_MS = 16
_SCANCODES = 512
# Letters that some keyboards have, and pygame has no name for: Latin, Greek and Cyrillic.
_OTHER_KEYS = (*range(0x80, 0x180), *range(0x390, 0x460))


def _pygame() -> Any:
    return sys.modules["pygame"]


# Events


def _record_event(call: Call, event: Any) -> list[Any]:
    return [event.type, {name: freeze(value, call.tape.loans) for name, value in vars(event).items()}]


def _replay_event(call: Call, plain: list[Any]) -> Any:
    pygame, attributes = _pygame(), {}
    for name, value in plain[1].items():
        try:
            attributes[name] = thaw(value, call.tape.loans)
        except Unrecordable:  # Such as the window.
            attributes[name] = None
    screen = pygame.display.get_surface()
    if plain[0] == pygame.VIDEORESIZE and screen and screen.get_flags() & pygame.RESIZABLE and len(plain) > 2:
        pygame.display.set_mode(plain[2], pygame.RESIZABLE)
    return pygame.event.Event(plain[0], attributes)


def _record_events(call: Call, events: list[Any]) -> list[Any]:
    plain = []
    for event in events:
        plain.append(each := _record_event(call, event))
        if each[0] == _pygame().VIDEORESIZE and (screen := _pygame().display.get_surface()):
            each.append(screen.get_size())
    return plain


def _record_peek(call: Call, found: Any) -> Any:
    return found if isinstance(found, bool) else _record_event(call, found)


def _no_event(call: Call, last: Last) -> Any:
    return _pygame().event.Event(_pygame().NOEVENT)


def _lend(position: int) -> Callable[[str, Call], str]:
    """The key of a function that takes an event, whose objects the game will get back."""

    def key(name: str, call: Call) -> str:
        for value in getattr(call.argument(position, "event"), "__dict__", {}).values():
            call.tape.loans.lend(value)
        return name

    return key


# Keys


@functools.cache
def _keycodes() -> list[int]:
    return sorted({*(code for name, code in vars(_pygame()).items() if name.startswith("K_")), *_OTHER_KEYS})


_latest_keys: dict[object, tuple[Any, list[int]]] = {}


def _record_keys(call: Call, keys: Any) -> list[int]:
    """The keys that are down, by keycode: where each lies depends on the keyboard's layout."""
    before, codes = _latest_keys.get(call.function, ((), []))
    if tuple.__ne__(keys, before):
        codes = [code for code in _keycodes() if keys[code]] if tuple.__contains__(keys, True) else []
        _latest_keys[call.function] = (keys, codes)
    return codes


def _replay_keys(call: Call, plain: list[int]) -> Any:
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


# Joysticks

_JOYSTICK = Source(
    "pygame.joystick:JoystickType",
    """get_axis get_ball get_button get_guid get_hat get_id get_init get_instance_id get_name get_numaxes get_numballs
    get_numbuttons get_numhats get_power_level init quit rumble set_led stop_rumble""",
    key=lambda name, call: f"{name} {call.args[1]}" if len(call.args) == 2 and type(call.args[1]) is int else name,
)


def _replay_joystick(call: Call, plain: None) -> object:
    names = _JOYSTICK.names.split()
    methods = {name: listener(call.tape, _JOYSTICK, f"JoystickType.{name}", lambda *args: 0) for name in names}
    return type("Joystick", (), methods)()


# The display


def _replay_mode(call: Call, plain: list[int]) -> Any:
    """The size that the player's screen gave it, with no flag that needs a real screen."""
    pygame = _pygame()
    flags = call.argument(1, "flags", 0) & ~(pygame.FULLSCREEN | pygame.SCALED)
    return call.function(plain, flags, call.argument(2, "depth", 0))


def _record_info(call: Call, info: Any) -> Any:
    names = "current_w current_h bitsize bytesize masks shifts losses hw wm video_mem pixel_format"
    return freeze({name: getattr(info, name, None) for name in names.split()})


# Sound


def _record_start(call: Call, counts: tuple[int, int]) -> list[Any]:
    return [*counts, "pygame.mixer" in sys.modules and _pygame().mixer.get_init() is not None]


def _replay_start(call: Call, plain: list[Any]) -> tuple[int, int]:
    """The mixer fails to start if it did for the player, who may have had no sound."""
    driver = os.environ["SDL_AUDIODRIVER"]
    os.environ["SDL_AUDIODRIVER"] = driver if plain[2] else "none"
    call.run()
    os.environ["SDL_AUDIODRIVER"] = driver
    return plain[0], plain[1]


def _record_channel(call: Call, channel: Any) -> int | None:
    return None if channel is None else int(getattr(channel, "id", 0))


def _replay_channel(call: Call, number: int | None) -> Any:
    return None if number is None else _pygame().mixer.Channel(number)


def _false(call: Call, last: Last) -> bool:
    return False


def _last_frame(call: Call, last: Last) -> Any:
    return last.plain or _FRAME_MS


def _milliseconds(call: Call) -> Any:
    return call.argument(0, "milliseconds", 0)


SOURCES = [
    Source(
        "pygame.event",
        "get",
        _record_events,
        lambda call, plain: [_replay_event(call, each) for each in plain],
        lambda call, last: [],
    ),
    Source("pygame.event", "poll", lambda call, event: _record_events(call, [event])[0], _replay_event, _no_event),
    Source(
        "pygame.event",
        "wait",
        lambda call, event: _record_events(call, [event])[0],
        _replay_event,
        _no_event,
        waits=forever,
    ),
    Source(
        "pygame.event",
        "peek",
        _record_peek,
        lambda call, plain: plain if isinstance(plain, bool) else _replay_event(call, plain),
        _false,
    ),
    Source("pygame.event", "post", stand_in=lambda call, last: True, key=_lend(0)),
    Source("pygame.event", "get_grab"),
    Source("pygame.time", "set_timer", stand_in=nothing, key=_lend(0)),
    Source(
        "pygame.key", "get_pressed", _record_keys, _replay_keys, lambda call, last: _keys_down((*(last.plain or ()),))
    ),
    Source("pygame.key", "get_just_pressed get_just_released", _record_keys, _replay_keys, lambda *_: _keys_down(())),
    Source("pygame.key", "get_mods get_focused"),
    Source("pygame.mouse", "get_pos get_pressed get_focused get_visible get_relative_mode"),
    Source("pygame.mouse", "get_rel get_just_pressed get_just_released", stand_in=run_anyway),
    Source("pygame.mouse", "set_cursor set_system_cursor set_relative_mode", stand_in=nothing),
    Source("pygame.joystick", "get_count"),
    Source("pygame.joystick", "Joystick", nothing, _replay_joystick, lambda call, last: _replay_joystick(call, None)),
    _JOYSTICK,
    Source("pygame.scrap", "init get get_text has_text put put_text"),
    Source("pygame.time", "get_ticks", stand_in=running_on(1000, True)),
    Source(
        "pygame.time",
        "wait delay",
        stand_in=lambda call, last: _milliseconds(call),
        waits=lambda call: _milliseconds(call) / 1000 if type(_milliseconds(call)) is int else 0,
    ),
    Source("pygame.time:Clock", "tick tick_busy_loop", stand_in=_last_frame, waits=lambda call: 0),
    Source("pygame.time:Clock", "get_time get_rawtime", stand_in=_last_frame),
    Source("pygame.time:Clock", "get_fps"),
    Source("pygame.display", "set_mode", lambda call, screen: screen.get_size(), _replay_mode, run_anyway),
    Source("pygame.display", "Info", _record_info, lambda call, plain: type("VidInfo", (), thaw(plain))(), run_anyway),
    Source(
        "pygame.display",
        """get_active get_current_refresh_rate get_desktop_refresh_rates get_desktop_sizes get_num_displays
        get_window_position get_window_size iconify is_fullscreen list_modes toggle_fullscreen""",
    ),
    Source("pygame.display", "message_box", stand_in=lambda call, last: 0, waits=forever),
    Source("pygame", "init", _record_start, _replay_start, run_anyway),
    Source("pygame.mixer", "init", replay=also_run, stand_in=run_anyway),
    Source("pygame.mixer", "get_init get_busy"),
    Source("pygame.mixer", "find_channel", _record_channel, _replay_channel, run_anyway),
    Source("pygame.mixer:Sound", "play", _record_channel, _replay_channel, lambda call, _: _replay_channel(call, 0)),
    Source("pygame.mixer:Sound", "get_num_channels"),
    Source("pygame.mixer:ChannelType", "get_busy"),
    Source("pygame.mixer:ChannelType", "play queue", stand_in=nothing),
    Source("pygame.mixer_music", "get_busy get_pos"),
    Source("pygame.mixer_music", "play queue fadeout set_pos", stand_in=nothing),
]

# Functions written in C that open an asset by its path.
_LOADERS = {"pygame.image": "load", "pygame.mixer_music": "load"}
# In a replay the screen stays for screenshots, and closing the mixer would wait for its sleeping thread.
_CLOSERS = ("pygame", "pygame.display", "pygame.mixer")


def install(tape: Tape) -> None:
    """What the table cannot say: which assets are loaded, and that a replay keeps pygame open."""
    for module, name in _LOADERS.items():
        when_imported(module, functools.partial(_watch_loader, tape, name))
    for module in _CLOSERS if tape.replaying else ():
        when_imported(module, _keep_open)


def _watch_loader(tape: Tape, name: str, module: ModuleType) -> None:
    def wrapper(inner: Callable[..., Any]) -> Callable[..., Any]:
        def load(*args: Any, **kwargs: Any) -> Any:
            if args and isinstance(args[0], str | os.PathLike) and tape.is_active and steers_game(sys._getframe(1)):
                tape.use_asset(os.fsdecode(args[0]))
            return inner(*args, **kwargs)

        return load

    wrap(module, name, Layer.BLACK_BOX, wrapper)


def _keep_open(module: ModuleType) -> None:
    wrap(module, "quit", Layer.SANDBOX, lambda inner: lambda: None)


def silence(scratch: str) -> None:
    """Give pygame no window and no sound. Call it before pygame starts."""
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    if sys.platform == "win32":  # Nothing forks there, and its SDL would take the delay below for the file's name.
        os.environ["SDL_AUDIODRIVER"] = "dummy"
        return
    # This driver's thread can be put to sleep for good. The dummy's takes a lock, which a fork may then inherit.
    os.environ["SDL_AUDIODRIVER"] = "disk,dummy"
    os.environ["SDL_DISKAUDIOFILE"] = os.path.join(scratch, "sound")
    os.environ["SDL_DISKAUDIODELAY"] = str(2**31 - 1)
