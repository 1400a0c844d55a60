"""A plain pygame game, with no tecs in it, and a bug. Catch the apples with the arrow keys: `tecs-play orchard.py`."""

import random

import pygame

WIDTH, HEIGHT = 320, 240


class Basket(pygame.sprite.Sprite):
    def __init__(self):
        super().__init__()
        self.image = pygame.Surface((40, 10))
        self.image.fill("tan")
        self.rect = self.image.get_rect(bottomleft=(0, HEIGHT))

    def update(self):
        keys = pygame.key.get_pressed()
        self.rect.x += 5 * (keys[pygame.K_RIGHT] - keys[pygame.K_LEFT])
        self.rect.clamp_ip(0, 0, WIDTH, HEIGHT)


class Apple(pygame.sprite.Sprite):
    def __init__(self, group):
        super().__init__(group)
        self.image = pygame.Surface((10, 10))
        self.image.fill("red")
        self.rect = self.image.get_rect(x=random.randrange(60, WIDTH - 10))

    def update(self):
        global lives, score
        self.rect.y += 4
        if self.rect.colliderect(basket.rect):
            score += 1
            self.kill()
        elif self.rect.top > HEIGHT:
            lives -= 1
            self.kill()


def main():
    screen = pygame.display.set_mode((WIDTH, HEIGHT))
    clock = pygame.time.Clock()
    wave = 0
    while lives != 0 and not any(event.type == pygame.QUIT for event in pygame.event.get()):
        if not apples:
            wave += 1
            for _ in range(min(wave, 3)):
                Apple(apples)
        basket.update()
        apples.update()

        screen.fill("darkgreen")
        apples.draw(screen)
        screen.blit(basket.image, basket.rect)
        bar = pygame.Surface((20 * lives, 6))
        bar.fill("white")
        screen.blit(bar, (4, 4))
        pygame.display.flip()
        clock.tick(60)
    print(f"You caught {score}.")


pygame.init()
lives, score = 4, 0
basket, apples = Basket(), pygame.sprite.Group()
main()
