"""The world beside esper, snecs and tcod-ecs."""

from benchmarks.world import frames, game, operations, persistence


def run(quick: bool) -> None:
    sizes = (300,) if quick else (1_000, 100_000, 1_000_000)
    operations.run(sizes)
    persistence.run(sizes)
    game.run(quick)
    frames.run(quick)
