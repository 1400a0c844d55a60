"""An ordinary esper and pygame game of 200 entities, one of which is replaced in each frame.

For each line on standard input it plays that many frames, unpaced, and prints the CPU seconds of one and a checksum.
"""

import random
import sys
from dataclasses import dataclass
from time import thread_time

import esper
import pygame

WIDTH, HEIGHT = 800, 600
LIFETIME = 200


@dataclass
class Body:
    position: pygame.Vector2
    velocity: pygame.Vector2


@dataclass
class Sprite:
    image: pygame.Surface


@dataclass
class Age:
    frames: int = 0


class Spawner(esper.Processor):
    def process(self, dt: float) -> None:
        position = pygame.Vector2(random.uniform(0, WIDTH), random.uniform(0, HEIGHT))
        esper.create_entity(Body(position, pygame.Vector2(90, 0).rotate(random.uniform(0, 360))), Sprite(ball), Age())


class Movement(esper.Processor):
    def process(self, dt: float) -> None:
        for _, body in esper.get_component(Body):
            body.position += body.velocity * dt
            if not screen_rect.collidepoint(body.position):
                body.velocity *= -1


class Ageing(esper.Processor):
    def process(self, dt: float) -> None:
        for entity, age in esper.get_component(Age):
            age.frames += 1
            if age.frames == LIFETIME:
                esper.delete_entity(entity)


class Drawing(esper.Processor):
    def process(self, dt: float) -> None:
        screen.fill("midnightblue")
        for _, (body, sprite) in esper.get_components(Body, Sprite):
            screen.blit(sprite.image, body.position)
        screen.blit(font.render(f"{clock.get_time()} ms", True, "white"), (8, 8))


pygame.init()
random.seed(1)
screen, clock, font = pygame.display.set_mode((WIDTH, HEIGHT)), pygame.time.Clock(), pygame.font.Font(None, 24)
screen_rect = screen.get_rect()
ball = pygame.Surface((32, 32), pygame.SRCALPHA)
pygame.draw.circle(ball, "orange", (16, 16), 16)
for processor in (Spawner, Movement, Ageing, *[Drawing] * ("--draw" in sys.argv)):
    esper.add_processor(processor())

for line in sys.stdin:
    began = thread_time()
    for _ in range(int(line)):
        clock.tick()
        pygame.event.get()
        esper.process(1 / 60)
        pygame.display.flip()
    seconds = (thread_time() - began) / int(line)
    print(seconds, sum(body.position.x for _, body in esper.get_component(Body)), flush=True)
