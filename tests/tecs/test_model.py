"""Random programs, run on the world and on a naive model at once."""

import copy
import itertools
import random

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

import tecs
from tecs import Disabled, EntityKey, Paused
from tecs.introspect import View
from tecs.storage.index import SMALL
from tests.tecs.naive import POLICIES, Naive, move_row
from tests.tecs.parts import Enemy, Health, Position

FIELD = {Position: "x", Health: "hp", EntityKey: "value"}
TAGS = [Enemy, Paused, Disabled]
KINDS = [*FIELD, *TAGS, *POLICIES]
COUNTS = [0, 1, 3, SMALL, SMALL + 1, SMALL * 4]

kinds = st.sampled_from(KINDS)
states = st.sampled_from([None, *POLICIES])
counts = st.sampled_from(COUNTS)
seeds = st.integers(0, 999)


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.world, self.model = tecs.World(), Naive()
        self.tags = {name: self.world.create_state(name, **hooks) for name, hooks in POLICIES.items()}
        self.ids, self.views, self.saved, self.events = [], {}, [], None

    def pick(self, seed, count=1):
        """Some ids, with repeats and dead ones, but mostly recent or keyed."""
        chance = random.Random(seed)
        living = [entity for entity in self.ids if self.world.is_alive(entity)]
        if seed % 2 and len(living) >= count:
            return chance.sample(living, count)
        keyed = [entity for entity in map(self.world.by_key, "ab") if entity]
        return chance.choices(self.ids[-max(count, 6) :] + keyed, k=count) if self.ids else []

    def value(self, kind, seed):
        return "ab"[seed % 2] if kind is EntityKey else seed if kind in FIELD else None

    def component(self, kind, value):
        return kind(value) if kind in FIELD else self.tags.get(kind, kind)

    def born(self, ids, components, state):
        for position, entity in enumerate(ids):
            assert entity not in self.ids
            self.ids.append(entity)
            self.model.spawn(entity, {kind: values[position] for kind, values in components.items()}, state)
            assert self.read(entity) == self.model.entities[entity]
            if Position in components:
                self.views[entity] = self.world.get(entity, Position)

    def read(self, entity):
        found = {kind: self.world.get(entity, self.tags.get(kind, kind)) for kind in (*FIELD, *TAGS, *POLICIES)}
        return {k: getattr(c, FIELD[k]) if k in FIELD else None for k, c in found.items() if c is not None}

    @initialize(observed=st.booleans())
    def observe(self, observed):
        if observed:
            self.events = []
            self.world.observe(0, tecs.OnDespawn, self.hear)

    def hear(self, event):
        parent = self.model.parents.get(event.entity)
        assert self.world.parent(event.entity) == parent
        assert parent is None or self.world.is_alive(parent)
        assert parent not in [each.entity for each in self.events]
        self.events.append(event)

    @rule(count=counts, seed=seeds, bulk=st.booleans(), state=states | st.just("parent's"))
    def spawn_children(self, count, seed, bulk, state):
        options = {} if state == "parent's" else {"state": state}
        for parent in filter(self.world.is_alive, self.pick(seed)):
            if bulk:
                ids = self.world.spawn_many(count, parent=parent, **options).tolist()
            else:
                ids = [self.world.spawn(parent=parent, **options) for _ in range(count)]
            inherited = {name: None for name in self.model.entities.get(parent, ()) if name in POLICIES and not options}
            for entity in ids:
                self.ids.append(entity)
                self.model.spawn(entity, inherited, options.get("state"))
                self.model.set_parent(entity, parent)

    @rule(count=counts, seed=seeds)
    def set_parent(self, count, seed):
        ids = list(filter(self.world.is_alive, self.pick(seed, count + 1)))
        for child, parent in itertools.pairwise(ids if seed % 5 else [*ids, None]):
            if child in self.model.lineage(parent):
                with pytest.raises(tecs.HierarchyError):
                    self.world.set_parent(child, parent)
            else:
                self.world.set_parent(child, parent)
                self.model.set_parent(child, parent)
            assert self.world.parent(child) == self.model.parents.get(child)
            assert self.world.children(child) == self.model.children(child)

    @rule(shape=st.lists(kinds, unique=True, max_size=4), state=states | st.just("top"), count=counts, seed=seeds)
    def spawn(self, shape, state, count, seed):
        options = {} if state == "top" else {"state": state}
        for number in range(seed, seed + max(count, 1)):
            values = {kind: self.value(kind, number) for kind in shape}
            components = [self.component(kind, value) for kind, value in values.items()]
            if EntityKey in values and self.model.holder(values[EntityKey]):
                with pytest.raises(tecs.DuplicateKeyError):
                    self.world.spawn(*components, **options)
                break
            self.born([self.world.spawn(*components, **options)], {k: [v] for k, v in values.items()}, state)

    @rule(shape=st.sets(st.sampled_from(["packed", "object", "tag"])), count=counts, seed=seeds)
    def spawn_many(self, shape, count, seed):
        values = list(range(seed, seed + count))
        options = {
            "packed": (Position, values, Position(np.array(values))),
            "object": (Health, values, [Health(value) for value in values]),
            "tag": (Enemy, [None] * count, Enemy),
        }
        chosen = [options[name] for name in sorted(shape)]
        ids = self.world.spawn_many(count, *[argument for _, _, argument in chosen])
        self.born(ids.tolist(), {kind: each for kind, each, _ in chosen}, "top")

    @rule(count=counts, seed=seeds, bulk=st.booleans())
    def despawn(self, count, seed, bulk):
        ids = self.pick(seed, count)
        if bulk:
            self.world.despawn_many(np.array(ids, np.int64) if seed % 3 else ids)
        for entity in ids:
            if not bulk and entity in self.model.entities:
                assert self.world.despawn(entity)
            elif not bulk:
                self.world.despawn(entity)
            assert not self.world.despawn(entity)
            self.model.despawn(entity)

    @rule(kind=kinds, count=counts, seed=seeds)
    def set(self, kind, count, seed):
        for entity in filter(self.world.is_alive, self.pick(seed, count)):
            value = self.value(kind, seed + entity)
            if kind is EntityKey and entity in self.model.entities and self.model.holder(value) not in (None, entity):
                with pytest.raises(tecs.DuplicateKeyError):
                    self.world.set(entity, EntityKey(value))
            else:
                self.world.set(entity, self.component(kind, value))
                self.model.set(entity, kind, value)

    @rule(kind=kinds, count=counts, seed=seeds)
    def remove(self, kind, count, seed):
        for entity in self.pick(seed, count):
            self.world.remove(entity, self.tags.get(kind, kind))
            self.model.remove(entity, kind)

    @rule(kind=st.sampled_from([Position, Health, Enemy, "game"]), seed=seeds)
    def toggle_a_few_at_each_barrier(self, kind, seed):
        """Which takes the short barrier, and empties and refills tables."""
        world, chance, real = self.world, random.Random(seed), self.tags.get(kind, kind)
        self.commit()
        tables = self.tables()
        living = list(self.model.entities)
        few = chance.sample(living, min(3, len(living)))
        for number in range(6 if few else 0):
            for entity in chance.sample(few, min(len(few), 1 + number % 2)):
                move_row(tables, entity, real)
                if world.has(entity, real):
                    world.remove(entity, real)
                    self.model.remove(entity, kind)
                else:
                    world.set(entity, self.component(kind, value := self.value(kind, number)))
                    self.model.set(entity, kind, value)
            self.commit()
            assert list(self.tables().items()) == list(tables.items())

    def tables(self):
        return {table.types: table.ids.tolist() for table in View(self.world).tables()}

    @rule(count=counts, seed=seeds)
    def replace_in_ready_rows(self, count, seed):
        self.commit()
        for _ in range(9):
            list(self.world.query(Health))
        self.set(Health, count, seed)
        self.commit()

    @rule(state=states, count=counts, seed=seeds)
    def set_state(self, state, count, seed):
        for entity in filter(self.world.is_alive, self.pick(seed, count)):
            self.world.set_state(entity, state)
            self.model.set_state(entity, state)

    @rule(seed=seeds)
    def write_through_old_views(self, seed):
        for entity, view in self.views.items():
            if self.world.has(entity, Position) and Position in self.model.entities.get(entity, ()):
                view.x += seed
                self.model.entities[entity][Position] += seed

    @rule(
        moves=st.lists(st.tuples(st.sampled_from(["push", "pop", "switch"]), st.sampled_from([*POLICIES])), max_size=3)
    )
    def transition(self, moves):
        for kind, state in moves:
            if kind != "pop" or self.model.stack:
                getattr(self.world, f"{kind}_state")(*([] if kind == "pop" else [state]))
                self.model.transition(kind, state)
        assert self.world.list_states() == self.model.stack

    @rule(seed=seeds)
    def burst(self, seed):
        """Many calls on the same few entities with no barrier, which single rules seldom line up."""
        chance = random.Random(seed)
        for _ in range(40):
            kind, state = chance.choice(KINDS), chance.choice([*POLICIES])
            count, number = chance.choice([1, 3, 6]), chance.randrange(999)
            call, *arguments = chance.choice(
                [
                    (self.set, kind, count, number),
                    (self.set, kind, count, number),
                    (self.remove, kind, count, number),
                    (self.set_state, state, 1, number),
                    (self.spawn, chance.sample(KINDS, 3), "top", 1, number),
                    (self.spawn_children, count, number, number % 2, chance.choice([state, None, "parent's"])),
                    (self.set_parent, count, number),
                    (self.despawn, 1, number, False),
                    (self.transition, [(chance.choice(["push", "pop", "switch"]), state)]),
                    (self.write_through_old_views, number),
                ]
            )
            call(*arguments)
        self.commit()

    @rule(in_memory=st.booleans())
    def save(self, in_memory):
        saved = self.world.checkpoint() if in_memory else self.world.save_snapshot()
        self.commit()
        self.saved.append((saved, copy.deepcopy(self.model), self.ids.copy(), self.world.query().entities()))

    @precondition(lambda self: self.saved)
    @rule(seed=seeds)
    def load(self, seed):
        saved, model, ids, order = self.saved[seed % len(self.saved)]
        self.world.load_snapshot(saved) if isinstance(saved, bytes) else self.world.restore(saved)
        self.model, self.ids, self.views = copy.deepcopy(model), ids.copy(), {}
        assert (self.world.query().entities(), self.world.list_states()) == (order, model.stack)
        self.commit()

    @rule()
    def commit(self):
        world, entities = self.world, self.model.entities
        world.commit()
        assert {entity: self.read(entity) for entity in self.ids if world.is_alive(entity)} == entities
        assert sorted(world.query().entities()) == sorted(entities)
        assert [world.by_key(key) for key in "ab"] == [self.model.holder(key) for key in "ab"]
        rows = {e: (p.x, h.hp) for e, p, h in world.query(Position, Health, exclude=tecs.INACTIVE)}
        active = {e: has for e, has in entities.items() if Paused not in has and Disabled not in has}
        assert rows == {e: (has[Position], has[Health]) for e, has in active.items() if {Position, Health} <= {*has}}
        assert {e: h.hp for e, h in world.query(Health)} == {e: h[Health] for e, h in entities.items() if Health in h}
        chunked = {e: x for ids, p in world.query(Position).chunks() for e, x in zip(ids, p.x, strict=True)}
        assert chunked == {e: has[Position] for e, has in entities.items() if Position in has}
        tables = self.tables()
        for kind in (Health, Enemy, Paused):
            in_order = [entity for types, ids in tables.items() if kind in types for entity in ids]
            assert [entity for entity, _ in world.query(kind)] == in_order
        assert len(tables) == len({frozenset(has) for has in entities.values()})
        if self.events is not None:
            assert sorted((event.entity, event.state) for event in self.events) == sorted(self.model.dead.items())
            self.events.clear()
        self.model.commit()
        families = {entity: [] for entity in entities}
        for child, parent in self.model.parents.items():
            families[parent].append(child)
        assert {entity: world.children(entity) for entity in entities} == families
        assert {entity: world.parent(entity) for entity in entities if world.parent(entity)} == self.model.parents
        assert View(world).has_children == bool(self.model.parents)

    def teardown(self):
        self.commit()


def test_a_barrier_gives_what_each_call_would_have_given_at_once():
    quick = settings(
        max_examples=60,
        stateful_step_count=40,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Machine, settings=quick)
