"""The rest of pygame's input, time, display and sound: windows, controllers, and what each subsystem says of itself.

Every public callable in those modules is in `INPUTS`, here or in `pygame_basics`, or else in `RUN_FOR_REAL`. A test
walks pygame's stubs to see that none is missing.
"""

import contextlib
import functools
import inspect
import sys
from typing import Any

from debugserver.recording.inputs.plain import Unrecordable, freeze, thaw
from debugserver.recording.inputs.tape import Input, InputCall, Tape, also_run, listener, nothing, patch, run_anyway
from debugserver.recording.patching.wrapping import Layer, original, wrap

RUN_FOR_REAL = {
    "pygame.base": "get_array_interface get_sdl_byteorder register_quit quit",
    "pygame.display": "flip get_caption get_init get_surface quit set_caption set_icon set_palette update",
    "pygame.event": "custom_type event_name",
    "pygame.key": "get_repeat key_code name set_repeat",
    "pygame.joystick": "quit",
    "pygame.mixer": "pre_init quit",
    "pygame.mixer:Sound": "copy get_raw",
    "pygame.mixer:Channel": "id",
    "pygame.mouse": "get_cursor",
    "pygame.window:Window": "destroy flip from_display_module get_surface",
    "pygame.midi": "frequency_to_midi midi_to_ansi_note midi_to_frequency midis2events",
    "pygame.camera": "colorspace",
}
"""These give the same result on any machine, or are needed to draw."""


def resize(window: Any, size: tuple[int, int]) -> None:
    """Make a replay's window as large as the player's was, and so its surface too."""
    pygame = sys.modules["pygame"]
    with contextlib.suppress(pygame.error):
        if (real := original(pygame.Window, "size")).__get__(window) != size:
            real.__set__(window, size)
            original(pygame.event, "pump")()


_sizes: dict[int, tuple[int, int] | None] = {}
"""Each window's size as it was last recorded, by its `id`."""


def resized_windows(tape: Tape) -> list[list[Any]]:
    """SDL resizes a window's surface as it pumps events, whichever events the game asks for."""
    found = []
    for address, size in list(_sizes.items()):
        try:
            _sizes[address] = (window := tape.loans.find(address)).size
        except (AttributeError, sys.modules["pygame"].error):  # It has gone.
            del _sizes[address]
        else:
            found += [[freeze(window, tape.loans), [*window.size]]] if window.size != size else []
    return found


def _replay_size(call: InputCall, plain: Any) -> Any:
    resize(call.args[0], size := thaw(plain))
    return size


def _lend_self(name: str, call: InputCall) -> str:
    if call.tape.is_active:
        call.tape.loans.lend(call.args[0])  # Its events will name it.
        _sizes[id(call.args[0])] = None
    return name


def _replay_window(call: InputCall, plain: None) -> None:
    """With none of the options that need a real screen."""
    kwargs = {name: value for name, value in call.kwargs.items() if name in ("title", "size", "position", "resizable")}
    call.function(*call.args, **kwargs)


def _record_object(call: InputCall, value: object) -> Any:
    return freeze(value, call.tape.loans)


def _replay_object(call: InputCall, plain: Any) -> Any:
    try:
        return thaw(plain, call.tape.loans)
    except Unrecordable:  # Another thread played or made it.
        return call.run()


def _with_number(name: str, call: InputCall) -> str:
    return f"{name} {call.args[1]}" if len(call.args) == 2 and type(call.args[1]) is int else name


_JOYSTICK = Input(
    "pygame.joystick:JoystickType",
    """get_axis get_ball get_button get_guid get_hat get_id get_init get_instance_id get_name get_numaxes get_numballs
    get_numbuttons get_numhats get_power_level init quit rumble set_led stop_rumble""",
    key=_with_number,
)


def _replay_joystick(call: InputCall, plain: object) -> object:
    names = _JOYSTICK.names.split()
    methods = {name: listener(call.tape, _JOYSTICK, f"JoystickType.{name}", lambda *args: 0) for name in names}
    return type("Joystick", (), methods)()


def _answers(owner: str, names: str, **how: Any) -> Input:
    """Questions, which a replay does not ask."""
    return Input(owner, names, since=3, **how)


def _orders(owner: str, names: str, **how: Any) -> Input:
    """Orders, which a replay also carries out, and which fail only if they did."""
    return Input(owner, names, **{"replay": also_run, "stand_in": run_anyway, "since": 3, **how})


def _unsupported(owner: str, names: str, what: str, **how: Any) -> Input:
    return Input(owner, names, since=3, unsupported=what, **how)


def _if_opengl(name: str, call: InputCall) -> str | None:
    flags = call.argument(1, "flags", 0)
    return name if type(flags) is int and flags & sys.modules["pygame"].OPENGL else None


_MAY_BE_SUBCLASSED = 1 << 10
_CONTROLLER = "pygame._sdl2.controller:Controller"
CONTROLLER_INPUTS = [
    _answers(_CONTROLLER, "attached get_axis get_button get_init get_mapping id name", key=_with_number),
    _answers(_CONTROLLER, "init quit rumble set_led set_mapping stop_rumble", stand_in=nothing),
    _answers(_CONTROLLER, "as_joystick", record=nothing, replay=_replay_joystick),
    _answers(
        _CONTROLLER, "__new__ from_joystick", record=nothing, replay=lambda call, plain: object.__new__(call.args[0])
    ),
]


def patch_controller(tape: Tape, module: Any) -> None:
    """Its `__new__` opens the device, and cannot be wrapped. So the game gets another class, with the same methods."""
    real = module.Controller
    if real.__flags__ & _MAY_BE_SUBCLASSED:  # An older one, which opens the device in `__init__`.
        for spec in [*CONTROLLER_INPUTS[:-1], _answers(_CONTROLLER, "__init__", stand_in=nothing)]:
            patch(tape, spec, module)
        return

    class Class(type):
        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, real) or super().__instancecheck__(instance)

    makers = {
        "__new__": lambda cls, *args, **named: real(*args, **named),
        "from_joystick": lambda cls, stick: real.from_joystick(stick),
    }
    names: dict[str, Any] = {
        "__module__": real.__module__,
        "__doc__": real.__doc__,
        "__init__": lambda *args, **named: None,
    }
    for spec in CONTROLLER_INPUTS:
        for name in filter(functools.partial(hasattr, real), spec.names.split()):
            heard = listener(tape, spec, f"Controller.{name}", makers.get(name, lambda *args: 0))
            is_property = inspect.isdatadescriptor(getattr(real, name))
            names[name] = property(heard) if is_property else classmethod(heard) if name == "from_joystick" else heard
        if makers.keys().isdisjoint(spec.names.split()):
            patch(tape, spec, module)
    stand_in = Class("Controller", (), names)
    wrap(module, "Controller", Layer.BLACK_BOX, lambda inner: stand_in)


INPUTS = [
    _answers("pygame", "get_error get_init get_sdl_version"),
    _orders("pygame", "set_error"),
    _answers("pygame.display", "get_allow_screensaver get_driver is_vsync mode_ok set_gamma set_gamma_ramp"),
    _answers("pygame.display", "get_wm_info", record=lambda call, info: freeze({})),
    _orders("pygame.display", "init set_allow_screensaver set_window_position"),
    _unsupported("pygame.display", "set_mode", "OpenGL", key=_if_opengl),
    _unsupported("pygame.display", "gl_get_attribute gl_set_attribute", "OpenGL"),
    _answers("pygame.event", "get_blocked"),
    _orders("pygame.event", "clear pump set_allowed set_blocked set_grab"),
    _orders("pygame.key", "set_mods set_text_input_rect start_text_input stop_text_input"),
    _orders("pygame.mouse", "set_pos set_visible"),
    Input("pygame.joystick", "Joystick", nothing, _replay_joystick, _replay_joystick),
    _JOYSTICK,
    _answers("pygame.joystick", "get_init"),
    _orders("pygame.joystick", "init"),
    _answers("pygame.scrap", "contains get_init get_types lost set_mode"),
    _answers("pygame.system", "get_cpu_instruction_sets get_pref_locales get_pref_path get_total_ram"),
    _answers(
        "pygame.system",
        "get_power_state",
        record=lambda call, state: freeze(state and vars(state)),
        replay=lambda call, plain: plain and sys.modules["pygame._data_classes"].PowerState(**thaw(plain)),
        stand_in=run_anyway,
    ),
    # Sound. A replay's mixer never plays and never closes, so all that it would say is recorded.
    _answers("pygame.mixer", "get_driver get_num_channels get_sdl_mixer_version get_soundfont"),
    _orders("pygame.mixer", "fadeout pause set_num_channels set_reserved set_soundfont stop unpause"),
    _answers("pygame.mixer:Sound", "get_length get_volume"),
    _orders("pygame.mixer:Sound", "__init__ fadeout set_volume stop"),
    _answers("pygame.mixer:ChannelType", "get_endevent get_volume"),
    _answers(
        "pygame.mixer:ChannelType",
        "get_queue get_sound",
        record=_record_object,
        replay=_replay_object,
        stand_in=run_anyway,
    ),
    _orders(
        "pygame.mixer:ChannelType", "__init__ fadeout pause set_endevent set_source_location set_volume stop unpause"
    ),
    _answers("pygame.mixer_music", "get_endevent get_metadata get_volume"),
    _orders("pygame.mixer_music", "load pause rewind set_endevent set_volume stop unload unpause"),
    _answers("pygame._sdl2.audio", "get_audio_device_names"),
    _unsupported("pygame._sdl2.audio:AudioDevice", "__init__", "an audio device"),
    # Windows
    _orders("pygame.window:Window", "__init__", replay=_replay_window, key=_lend_self),
    _answers("pygame.window:Window", "size", replay=_replay_size),
    _answers(
        "pygame.window:Window",
        """always_on_top borderless focused grab_keyboard grab_mouse handle id keyboard_grabbed maximum_size
        minimum_size mouse_grabbed mouse_rect opacity opengl position relative_mouse resizable title utility""",
    ),
    _orders(
        "pygame.window:Window",
        "flash focus hide maximize minimize restore set_fullscreen set_icon set_modal_for set_windowed show",
    ),
    _answers("pygame.window", "get_grabbed_window", record=_record_object, replay=_replay_object, stand_in=run_anyway),
    # Controllers and touch
    _answers("pygame._sdl2.controller", "get_count get_eventstate get_init is_controller name_forindex"),
    _orders("pygame._sdl2.controller", "init quit set_eventstate update"),
    _answers("pygame._sdl2.touch", "get_device get_finger get_num_devices get_num_fingers"),
    _unsupported(
        "pygame.midi",
        "init quit get_init get_count get_default_input_id get_default_output_id get_device_info time",
        "MIDI",
    ),
    *(_unsupported(f"pygame.midi:{name}", "__init__", "MIDI") for name in ("Input", "Output")),
    _unsupported("pygame.camera", "get_backends init list_cameras quit", "a camera"),
]
