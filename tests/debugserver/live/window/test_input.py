import threading
from types import SimpleNamespace

import pygame
import pytest
from pygame.key import get_pressed

from debugserver import CommandError, connect_sync
from tecs import Phase
from tests.debugserver.harness import eventually


def read():
    """All that a game can ask."""
    return SimpleNamespace(
        events=pygame.event.get(),
        keys=get_pressed(),
        just=pygame.key.get_just_pressed() if hasattr(pygame.key, "get_just_pressed") else None,
        mods=pygame.key.get_mods(),
        pos=pygame.mouse.get_pos(),
        buttons=pygame.mouse.get_pressed(),
        rel=pygame.mouse.get_rel(),
    )


@pytest.fixture(params=["in the loop", "in the loop, before poll", "in a system", "in a system, frozen too"])
def seen(request, world, server, loop):
    """What the game had last read, in each frame that ran. Each reading replaces the one before."""
    frames, latest = [], SimpleNamespace()

    def take(*_):
        latest.input = read()

    def turn():
        if "loop" in request.param:
            take()
        if "poll" in request.param:
            server.poll(0.002)
        world.update(1 / 60)

    if "system" in request.param:
        world.add_system(take, phase=Phase.FIRST, while_frozen="frozen" in request.param)
    world.add_system(lambda dt, world: frames.append(latest.input), name="note")
    loop(turn)
    return frames


in_the_loop = pytest.mark.parametrize("seen", ["in the loop"], indirect=True)


def story(seen):
    """Each frame's events, in short."""

    def short(event):
        match event.type:
            case pygame.KEYDOWN | pygame.KEYUP:
                return f"{'+' if event.type == pygame.KEYDOWN else '-'}{pygame.key.name(event.key)}"
            case pygame.MOUSEBUTTONDOWN | pygame.MOUSEBUTTONUP:
                return f"{'+' if event.type == pygame.MOUSEBUTTONDOWN else '-'}{event.button}@{event.pos[0]}"
            case pygame.MOUSEMOTION:
                return f">{event.pos[0]}"
            case pygame.MOUSEWHEEL:
                return f"wheel{event.x},{event.y}"
        return f"'{event.text}'"

    return [" ".join(map(short, frame.events)) for frame in seen]


def held(seen, key):
    return "".join("#" if frame.keys[key] else "." for frame in seen)


def test_a_key_waits_for_the_next_frame_and_lasts_as_long_as_was_asked(seen, game):
    assert game.input.key("left", 3) == {"frame": 0, "frames": 4}
    game.info()
    game.step(2)
    game.info()
    game.step(3)
    assert story(seen) == ["+left", "", "", "-left", ""]
    assert held(seen, pygame.K_LEFT) == "###.."
    assert [frame.just is None or frame.just[pygame.K_LEFT] == (frame is seen[0]) for frame in seen] == [True] * 5


def test_a_running_game_sees_each_press_for_as_long_as_was_asked(seen, game):
    game.unfreeze()
    for frames in (1, 1, 3):
        planned = game.input.key("left", frames)
    eventually(lambda: len(seen) > planned["frame"] + 4)
    game.freeze()
    assert held(seen, pygame.K_LEFT).replace(".", " ").split() == ["#", "#", "###"]
    assert story(seen)[planned["frame"]] == "+left"


@in_the_loop
def test_different_keys_overlap_and_repeats_of_one_queue(seen, game):
    for name, frames in [("up", 1), ("left", 2), ("up", 2)]:
        game.input.key(name, frames)
    game.step(5)
    assert story(seen) == ["+up +left", "-up", "-left +up", "", "-up"]


@in_the_loop
def test_a_key_that_is_pressed_after_each_step_arrives_in_the_next(seen, game):
    for _ in range(2):
        game.input.key("up")
        game.step()
    assert story(seen) == ["+up", "-up +up"]


def test_a_loop_that_acts_on_a_held_key_does_so_once_for_each_frame(world, loop, game):
    turns = []
    loop(lambda: (turns.append(pygame.key.get_pressed()[pygame.K_d]), world.update(0)))
    game.input.key("d", 7)
    game.step(7)
    count = len(turns)
    eventually(lambda: len(turns) > count + 5)
    assert sum(turns) == 7


@in_the_loop
def test_a_chord_sets_the_modifiers_and_the_text(seen, game):
    for name in ("ctrl+s", "Shift+A", "!", "K_SPACE"):
        game.input.key(name)
        game.step(2)
    assert story(seen)[:2] == ["+left ctrl +s", "-s -left ctrl"]
    assert story(seen)[2::2] == ["+left shift +a 'A'", "+left shift +1 '!'", "+space ' '"]
    assert [frame.mods for frame in seen[:3]] == [pygame.KMOD_LCTRL, 0, pygame.KMOD_LSHIFT]
    assert (seen[0].events[1].mod, seen[0].events[1].scancode) == (pygame.KMOD_LCTRL, pygame.KSCAN_S)


@in_the_loop
def test_text_is_typed_in_one_frame_after_the_keys_before_it(seen, game):
    game.input.key("backspace")
    game.input.key("backspace")
    game.input.type("É!\r\n")
    game.input.key("tab")
    game.step(3)
    assert story(seen)[2].split()[2::2] == ["'É'", "+1", "-1", "-return"]
    assert story(seen)[2].split()[5] == "'!'"
    assert [event.unicode for event in seen[2].events if event.type == pygame.KEYDOWN] == ["\b", "É", "!", "\r", "\t"]


@in_the_loop
def test_a_held_key_outlasts_its_client_and_repeats_if_the_game_asks(seen, server, game):
    pygame.key.set_repeat(30, 30)
    with connect_sync(server.url) as other:
        other.input.down("up")
        other.input.down("left")
    game.step(5)
    game.input.up("left")
    game.input.key("f1")
    game.input.key("f1")
    pygame.key.set_repeat(0)
    game.input.up()
    game.step(4)
    assert story(seen) == ["+up +left", "", "+left", "", "+left", "-left +f1 -up", "-f1", "", ""]
    assert held(seen, pygame.K_UP) == "#####...."


def test_closing_the_server_lets_go_and_leaves_pygame_as_it_was(display, server):
    before = pygame.key.get_pressed
    with server.client() as game:
        game.input.down("up")
        game.step()
    assert get_pressed()[pygame.K_UP]
    server.close()
    assert [event.type for event in pygame.event.get()] == [pygame.KEYDOWN, pygame.KEYUP]
    assert pygame.key.get_pressed is get_pressed is before


def test_the_mouse_does_one_thing_after_another(seen, game):
    game.input.click(10, 20, "right")
    game.input.drag(20, 5, 40, 5, frames=3)
    game.input.scroll(-1)
    game.input.move(41.2, 7)
    game.step(7)
    assert story(seen) == [
        *(">10 +3@10", "-3@10"),
        *(">20 +1@20", ">30", ">40", "-1@40"),
        "+5@40 -5@40 wheel0,-1 >41",
    ]
    assert [frame.buttons.index(True) if any(frame.buttons) else None for frame in seen] == [
        2, None, 0, 0, 0, None, None,
    ]  # fmt: skip
    assert [(frame.pos, frame.rel) for frame in seen[3::3]] == [((30, 5), (10, 0)), ((41, 7), (1, 2))]
    assert seen[3].events[0].buttons == (1, 0, 0)


@in_the_loop
@pytest.mark.parametrize(
    ("name", "said"), [("spcae", "Did you mean 'space'?"), ("ctrl+escpe", "Did you mean 'escape'?"), ("", "such as")]
)
def test_an_unknown_key_gets_the_nearest_name(seen, game, name, said):
    with pytest.raises(CommandError, match=said):
        game.input.key(name)


@pytest.mark.parametrize(("command", "params"), [("input.key", ["a"]), ("input.up", []), ("screenshot", [])])
def test_a_game_with_no_window_refuses(server, command, params):
    with server.client() as game, pytest.raises(CommandError) as refusal:
        game.call(command, *params)
    assert refusal.value.kind == "no_window"


def test_a_read_only_server_shows_its_window_and_refuses_input(display, serve):
    with serve(read_only=True).client() as game:
        assert game.screenshot()["width"] == 64
        with pytest.raises(CommandError) as refusal:
            game.input.click(1, 1)
    assert refusal.value.kind == "read_only"


def test_a_step_gives_up_when_its_key_leads_the_game_into_a_loop_of_its_own(world, serve, loop):
    resumed = threading.Event()

    def turn():
        if pygame.event.get(pygame.KEYDOWN):
            resumed.wait()
        world.update(1 / 60)

    server = serve(frozen=True, timeout=0.5)
    loop(turn)
    with connect_sync(server.url) as game:
        game.input.key("p")
        with pytest.raises(CommandError) as refusal:
            game.step()
        resumed.set()
    assert (refusal.value.kind, "resumed.wait()" in refusal.value.data["stack"]) == ("not_ticking", True)
