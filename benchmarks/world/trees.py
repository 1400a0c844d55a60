"""What parents cost: a tree beside the same entities with no links."""

from collections import defaultdict
from collections.abc import Iterator

from benchmarks.report import Row, duration, print_table
from benchmarks.world.contenders import Objects, Position, Velocity
from benchmarks.world.timing import check_agreement, medians, take_turns

SHAPES = {"ten children each": 10, "one chain": 1}


class Tree(Objects):
    """With `children` of 0, the entities have no parents."""

    def __init__(self, size: int, children: int) -> None:
        super().__init__()
        ids = self.world.spawn_many(size, *[[kind(x, 0.0) for x in range(size)] for kind in (Position, Velocity)])
        listed = ids.tolist()
        for position in range(1, size if children else 0):
            self.world.set_parent(listed[position], listed[(position - 1) // children])
        self.world.commit()
        self._roots = ids[:1] if children else ids

    def pause_and_resume(self) -> None:
        self.pause()
        self.resume()

    def despawn(self) -> None:
        self.world.despawn_many(self._roots)
        self.world.commit()


def rows(size: int, repeats: int) -> Iterator[Row]:
    times: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(repeats):
        trees = {name: Tree(size, children) for name, children in {"flat": 0, **SHAPES}.items()}
        for work, rounds in (("pause_and_resume", 9), ("despawn", 1)):
            works = {name: getattr(tree, work) for name, tree in trees.items()}
            for name, seconds in take_turns(works, rounds).items():
                times[work][name] += seconds
            check_agreement(work, {name: tree.digest() for name, tree in trees.items()})
    for work, by_name in times.items():
        took = medians(by_name)
        for shape in SHAPES:
            ratio = took[shape] / took["flat"]
            measured = f"{duration(took[shape])}, {ratio:.2f}× with no parents ({duration(took['flat'])})"
            yield Row(f"{work.replace('_', ' ').capitalize()}, {shape}", measured, "within 2×", ratio <= 2)


def run(quick: bool) -> None:
    size, repeats = (300, 1) if quick else (100_000, 5)
    print_table(f"A tree of {size:,} entities", rows(size, repeats))
