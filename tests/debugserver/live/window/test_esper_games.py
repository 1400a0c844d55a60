"""An esper game's loop is held while it is frozen, so its input and its picture take another way."""

import base64
import sys

import pytest

from debugserver.testing import launch

pytest.importorskip("esper")

GAME = """
import sys, esper, pygame

class Log:
    def __init__(self):
        self.keys, self.frames = "", 0

class Count(esper.Processor):
    def process(self):
        log.frames += 1
        screen.fill((log.frames % 256, 0, 0))

def read():
    downs = [event for event in pygame.event.get() if event.type == pygame.KEYDOWN]
    log.keys += "+" * len(downs) + ".#"[pygame.key.get_pressed()[pygame.K_LEFT]]

pygame.display.init()
screen, log = pygame.display.set_mode((40, 30)), Log()
esper.create_entity(log)
esper.add_processor(Count())
steps = {"clear": lambda: screen.fill("blue"), "read": read, "process": esper.process, "flip": pygame.display.flip}
while True:
    for name in sys.argv[1:]:
        steps[name]()
    pygame.time.wait(1)
"""


@pytest.mark.parametrize("order", ["clear read process flip", "process read flip"])
def test_each_turn_of_the_loop_is_a_frame_of_input_and_a_held_game_shows_its_last_picture(tmp_path, order):
    def red_and_frame():
        shot = game.screenshot(1, raw=True)
        return base64.b64decode(shot["rgb"])[0], shot["frame"] % 256

    (tmp_path / "game.py").write_text(GAME)
    argv = [sys.executable, "-m", "debugserver.play", "--no-record", "game.py", *order.split()]
    with launch(argv, cwd=tmp_path, env={"SDL_VIDEODRIVER": "dummy", "SDL_NO_SIGNAL_HANDLERS": "1"}) as game:
        game.input.key("left", 2)
        game.step()
        game.input.key("left")
        game.step(4)
        assert game.entity(1)["values"]["Log"]["keys"] == "+##.+#."
        assert red_and_frame() == (5, 5)
        game.unfreeze()
        game.wait(where="Log.frames > 40")
        frame = game.freeze()["frame"] % 256
        assert red_and_frame() == (frame, frame)
