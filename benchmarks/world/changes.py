"""Small changes to a small world, where the fixed cost of a call or a barrier is most of the time."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import cycle, islice
from typing import Any

import esper

import tecs
from benchmarks.report import Row, duration, print_table
from benchmarks.world.contenders import DT, Burning, Esper, Objects, Position, Shield, Snecs, Tcod, Velocity
from benchmarks.world.operations import PEERS, against
from benchmarks.world.timing import check_agreement, medians, take_turns

CALLS = 100
"""How many times a work repeats its call, to be long enough to time."""
FRAME_GOALS = {100: 2, 1_000: 3.5}
BLINK_GOALS = {"a table": 6, "none": 5}
"""How many times the best peer's time one add and remove may take, by what it empties."""


def race(title: str, works: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """The median seconds of works that must all return the same."""
    check_agreement(title, {name: work() for name, work in works.items()})
    return medians(take_turns(works, rounds, warm=True))


def within(title: str, took: Mapping[str, float], count: int, goal: float) -> Row:
    """Compare the first of two times, each of `count` calls, with the second."""
    (_, ours), (name, baseline) = took.items()
    measured = f"{duration(ours / count)}, {ours / baseline:.2f}× {name} ({duration(baseline / count)})"
    return Row(title, measured, f"within {goal}×", ours <= goal * baseline)


def beside_peers(size: int, rounds: int) -> Iterator[Row]:
    contenders: list[Any] = [Objects(), Esper(), Snecs(), Tcod()]
    handles = {each: each.spawn(size) for each in contenders}
    chosen = {each: list(islice(cycle(handles[each][1:]), CALLS)) for each in contenders}

    def blinks(contender: Any) -> None:
        for handle in chosen[contender]:
            contender.shield(handle)
            contender.unshield(handle)

    def frames(contender: Any) -> None:
        for handle in chosen[contender]:
            contender.shield(handle)
            contender.unshield(handle)
            contender.move()

    def ours_and_best(work: Callable[[Any], None]) -> dict[str, float]:
        took = medians(take_turns({each.name: partial(work, each) for each in contenders}, rounds, warm=True))
        # Any shield that was left on shows in what `toggle` counts.
        check_agreement(work.__name__, {each.name: (each.digest(), each.toggle([])) for each in contenders})
        return {name: took[name] for name in (Objects.name, min(PEERS, key=took.__getitem__))}

    ours, best = ours_and_best(frames).values()
    title, goal = f"A frame that adds and removes one component, and moves {size:,}", FRAME_GOALS[size]
    yield Row(title, f"{duration(ours / CALLS)}, {against(best / ours)}", f"{goal}× faster", best >= goal * ours)
    title = f"One add and remove among {size:,}, with their barriers"
    yield within(f"{title}, emptying a table", ours_and_best(blinks), CALLS, BLINK_GOALS["a table"])
    for each in contenders:
        each.shield(handles[each][0])
    yield within(f"{title}, emptying none", ours_and_best(blinks), CALLS, BLINK_GOALS["none"])
    esper.clear_database()


def emptying(rounds: int) -> Row:
    """Emptying a table and asking the queries by turns, beside all the emptying and then all the asking."""
    world = tecs.World()
    tags = [type(f"Tag{number}", (tecs.Tag,), {}) for number in range(20)]
    for number in range(200):
        entity = world.spawn(Position(0, 0), *[tag for bit, tag in enumerate(tags) if number >> bit & 1])
    world.commit()
    queries = [world.query(Position, include=[tag]) for tag in tags]

    def blink() -> None:
        world.set(entity, Shield(1))
        world.commit()
        world.remove(entity, Shield)
        world.commit()

    def count() -> int:
        return sum(map(len, queries))

    def work(*steps: Callable[[], int | None]) -> int:
        return sum(step() or 0 for step in steps)

    works = {
        "together": partial(work, *[blink, count] * CALLS),
        "the two apart": partial(work, *[blink] * CALLS, *[count] * CALLS),
    }
    title = "Emptying a table, then 20 queries over 200 archetypes"
    return within(title, race(title, works, rounds), CALLS, 1.25)


def listed_filter(rounds: int) -> Row:
    world = tecs.World()

    def listed() -> object:
        return [world.query(Position, include=[Burning]) for _ in range(CALLS)][-1]

    def tupled() -> object:
        return [world.query(Position, include=(Burning,)) for _ in range(CALLS)][-1]

    title = "`query(P, include=[Tag])`"
    return within(title, race(title, {"a list": listed, "a tuple": tupled}, rounds), CALLS, 3)


def cancelling(count: int, rounds: int) -> Row:
    heard: list[object] = []
    times: dict[str, list[float]] = {"many": [], f"{count:,}": []}
    for _ in range(rounds):
        for name, size in zip(times, (count * 4, count), strict=True):
            world = tecs.World()
            observers = [world.observe(0, Shield, heard.append) for _ in range(size)]
            times[name] += take_turns({name: partial(list, map(tecs.Observer.cancel, observers))}, 1)[name]
            world.emit(0, Shield(1))
    check_agreement("cancel", {"heard": len(heard), "expected": 0})
    return within(f"Cancelling {count * 4:,} observers", medians(times), 1, 5)


def children(size: int, rounds: int) -> Row:
    times: dict[str, list[float]] = {"a child": [], "a plain spawn": []}

    def spawn(world: tecs.World, parent: int | None) -> None:
        for _ in range(size):
            world.spawn(Position(0.0, 0.0), Velocity(1.0, 1.0), parent=parent)
        world.commit()

    for _ in range(rounds):
        ours, plain = Objects(), Objects()
        [parent], _ = ours.spawn(1), plain.spawn(1)
        works = {"a child": partial(spawn, ours.world, parent), "a plain spawn": partial(spawn, plain.world, None)}
        for name, seconds in take_turns(works, 1).items():
            times[name] += seconds
        for each in (ours, plain):
            each.pause()  # Which counts those that got the state's tag.
        check_agreement("spawn", {"a child": ours.digest(), "a plain spawn": plain.digest()})
        check_agreement("spawn", {"children": len(ours.world.children(parent)), "expected": size})
    return within("`spawn(parent=)`", medians(times), size, 2)


def replacing(size: int, rounds: int) -> Row:
    ours, plain = Objects(), Objects()
    for each in (ours, plain):
        each.spawn(size)

    def replace() -> None:
        world = ours.world
        for entity, position, velocity in ours.movers:
            world.set(entity, Position(position.x + velocity.x * DT, position.y + velocity.y * DT))

    took = medians(take_turns({"set": replace, "an edit in place": plain.move}, rounds, warm=True))
    check_agreement("set", {"set": ours.digest(), "in place": plain.digest()})
    return within(f"Moving {size:,} by replacing a component with `set`", took, size, 10)


def despawning_a_chain(size: int, rounds: int) -> Row:
    times: dict[str, list[float]] = {"leaf first": [], "root first": []}
    for _ in range(rounds):
        for name, step in zip(times, (-1, 1), strict=True):
            world = tecs.World()
            chain = [world.spawn()]
            for _ in range(size - 1):
                chain.append(world.spawn(parent=chain[-1]))
            world.commit()
            times[name] += take_turns({name: partial(list, map(world.despawn, chain[::step]))}, 1)[name]
            world.commit()
            check_agreement("despawn", {name: len(world), "expected": 0})
    return within(f"`despawn` of each in a chain of {size:,}, leaf first", medians(times), size, 10)


def rows(quick: bool) -> Iterator[Row]:
    rounds = 1 if quick else 15
    for size in (100,) if quick else FRAME_GOALS:
        yield from beside_peers(size, rounds if size == 100 else min(rounds, 5))
    yield emptying(rounds)
    yield listed_filter(rounds)
    yield cancelling(100 if quick else 1_000, min(rounds, 5))
    for size in (100, 1_000):
        yield replacing(size, rounds)
    yield children(1_000, rounds)
    yield despawning_a_chain(100 if quick else 4_000, min(rounds, 3))


def run(quick: bool) -> None:
    print_table("Small changes", rows(quick))
