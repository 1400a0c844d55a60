"""The world beside esper, snecs and tcod-ecs."""

from benchmarks.world import changes, frames, game, operations, persistence, trees


def run(quick: bool) -> None:
    sizes = (300,) if quick else (1_000, 100_000, 1_000_000)
    operations.run(sizes if quick else (100, *sizes))
    changes.run(quick)
    trees.run(quick)
    persistence.run(sizes)
    game.run(quick)
    frames.run(quick)
