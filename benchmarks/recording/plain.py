"""A game with no ECS at 60 Hz: 200 moving sprites, and any number of tiles. It prints each frame's CPU time."""

import json
import random
import sys
import time

import pygame

from debugserver.recording.patching.wrapping import original

FRAMES, TILES = map(int, sys.argv[1:])
thread_time = original(time, "thread_time")  # The measuring is not part of what is recorded.


class Thing(pygame.sprite.Sprite):
    def __init__(self, *groups):
        super().__init__(*groups)
        self.image, self.rect = IMAGE, pygame.Rect(random.randrange(640), random.randrange(480), 8, 8)


class Bat(Thing):
    def __init__(self, *groups):
        super().__init__(*groups)
        self.speed, self.life = pygame.Vector2(random.random() * 3, 1), random.randrange(100)

    def update(self):
        self.rect.move_ip(self.speed)
        self.life -= 1
        if self.life < 0:
            Bat(self.groups())
            self.kill()


class Level:
    def __init__(self):
        self.tiles, self.bats, self.score = pygame.sprite.Group(), pygame.sprite.Group(), 0
        self.tiles.add(Thing() for _ in range(TILES))
        self.bats.add(Bat() for _ in range(200))


def main():
    level, clock = Level(), pygame.time.Clock()
    for _ in range(FRAMES):
        began = thread_time()
        pygame.event.get()
        level.score += pygame.key.get_pressed()[pygame.K_SPACE]
        level.bats.update()
        pygame.display.flip()
        clock.tick(60)
        yield thread_time() - began


pygame.display.init()
pygame.display.set_mode((64, 48))
IMAGE = pygame.Surface((8, 8))
print(json.dumps(list(main())))
