"""Slimes: an ordinary pygame game, with no debugger code in it, and with a bug.

Move with the arrow keys, and hold Space to shoot at the nearest slime. P pauses. Some time after you pick up a gem,
it crashes. Run it with `tecs-play examples/slimes/main.py`. docs/tutorials/debug-a-crash.md finds out why.
"""

import drawing
import pygame
import rules
import scores
from settings import FPS, HEIGHT, WIDTH

import tecs

pygame.init()
screen = pygame.display.set_mode((WIDTH, HEIGHT))
pygame.display.set_caption("Slimes")
clock = pygame.time.Clock()

world = tecs.World()
world.create_state("game", on_enter=rules.new_game, on_blur="pause", on_focus="resume")
world.create_state("paused")
world.create_state("over", on_enter=scores.finish)
for system in (rules.steer, rules.shoot, rules.spawn_slimes, rules.chase, rules.move, rules.hit, rules.touch):
    world.add_system(system, run_if=tecs.runif.in_state("game"))
world.add_system(drawing.draw, phase=tecs.Phase.RENDER)
world.push_state("game")

running = True
while running:
    for event in pygame.event.get():
        if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE):
            running = False
        elif event.type == pygame.KEYDOWN and event.key == pygame.K_p and world.peek_state() == "game":
            world.push_state("paused")
        elif event.type == pygame.KEYDOWN and event.key == pygame.K_p and world.peek_state() == "paused":
            world.pop_state()
        elif event.type == pygame.KEYDOWN and event.key == pygame.K_RETURN and world.peek_state() == "over":
            world.pop_state()
            world.pop_state()
            world.push_state("game")
    world.update(clock.tick(FPS) / 1000)
    pygame.display.flip()

scores.save()
pygame.quit()
