import functools
import random

import pygame
import rules
import scores
from parts import Body, Gem, Player, Shot, Slime

BANNERS = {"paused": "Paused", "over": "Game over. Enter plays again."}


@functools.cache
def font():
    return pygame.font.Font(None, 28)


def draw(dt, world):
    screen = pygame.display.get_surface()
    screen.fill((18, 24, 32))
    offset = pygame.Vector2()
    if rules.shake:
        rules.shake -= 1
        offset.update(random.randint(-4, 4), random.randint(-4, 4))
    for _, body, slime in world.query(Body, Slime):
        colour = (220, 255, 220) if slime.stunned > 0 else (80, 200, 100)
        pygame.draw.circle(screen, colour, body.pos + offset, slime.radius())
    for _, body, _gem in world.query(Body, Gem):
        pygame.draw.circle(screen, (240, 90, 220), body.pos + offset, 6)
    for _, body, shot in world.query(Body, Shot):
        pygame.draw.circle(screen, (255, 220, 90), body.pos + offset, shot.damage + 1)
    for _, body, player in world.query(Body, Player):
        now = pygame.time.get_ticks()
        if now > player.safe_until or now // 100 % 2:
            pygame.draw.circle(screen, (110, 170, 255), body.pos + offset, 10)
        text = f"Score {scores.score}   Best {scores.best}   Lives {player.lives}"
        screen.blit(font().render(text, True, "white"), (10, 10))
    if world.peek_state() in BANNERS:
        banner = font().render(BANNERS[world.peek_state()], True, "white")
        screen.blit(banner, banner.get_rect(center=screen.get_rect().center))
