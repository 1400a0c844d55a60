"""What clients have asked to trace: entities by id or key, resources, and filters."""

from collections.abc import Callable
from typing import Any

from msgspec import UNSET

from debugserver.inspection.query import variables
from debugserver.inspection.query.filters import WORLD
from debugserver.inspection.query.names import resource_types
from debugserver.live.ring import Ring
from debugserver.live.traces.filters import TraceFilter
from debugserver.live.traces.log import PacedCheck, Trace
from debugserver.live.traces.tracer import CAPACITY, MAX_TRACES, Tracer
from debugserver.protocol.errors import CommandError
from debugserver.protocol.paths import Path

Reference = int | str


class Traces(Tracer):
    def hand_over(self) -> Any:
        settings = self._ids, self._keys, self._resources, list(self._filters), self.changes
        self.changes = Ring(CAPACITY)
        self.close()
        return settings

    def take_over(self, settings: Any) -> None:
        self.close()
        self._ids, self._keys, self._resources, filters, self.changes = settings
        for entity in (*self._ids, *map(self._world.by_key, self._keys)):
            self._adopt(entity or WORLD)
        for text in filters:
            self.add_filter(text)
        self._settle()

    def listed(self) -> list[Trace]:
        holders = {key: self._world.by_key(key) for key in self._keys}
        traces = [Trace(holder, key, holder is not None) for key, holder in holders.items()]
        traces += [Trace(entity, None, entity in self._traced) for entity in self._ids]
        present = {
            *resource_types(self._view),
            *(name for name in self._resources if name.rpartition(".")[2] in variables.holders()),
        }
        traces += [Trace(WORLD, None, name in present, resource=name) for name in self._resources]
        for text, each in self._filters.items():
            pace = each.sampler.pacer.pace()
            traces.append(Trace(None, None, True, where=text, untraced=each.untraced or UNSET, pace=pace))
            traces += [Trace(entity, None, True, where=text) for entity in each.entities]
        small, large = self._small_sampler.pacer.pace(), self._large_sampler.pacer.pace()
        for trace in traces:
            if trace.entity is not None and (traced := self._traced.get(trace.entity)):
                names = [name for name in traced.apart if trace.resource in (UNSET, name)] if large else []
                trace.large = [str(Path(name, steps)) for name in names for steps in traced.apart[name]] or UNSET
                trace.pace = small or (large if names else UNSET)
        return traces

    def knows(self, key: str) -> bool:
        """Whether a key is traced, or was when a change was noted."""
        return key in self._keys or bool(self.changes.read(None, 1, lambda change: change.key == key))

    def is_traced(self, resource: str) -> bool:
        return resource in self._resources

    def catch_up(self) -> None:
        """Note what the game has done since the last check, unless looking would stall it."""
        self._blame.check()
        if self._small_sampler.is_behind:
            self._small_sampler.run(self._check_small, "")
        if self._has_large and self._large_sampler.is_behind and not self._large.sweep.is_long:
            self._large_sampler.run(self._check_large, "")

    def catching_up(self) -> Callable[[], bool]:
        """As `catch_up`. What it gives does a slice of what was left for being long, and says whether all is done."""
        sweep = self._large.sweep
        wanted = sweep.begun + 1
        self.catch_up()

        def is_done() -> bool:
            return not self._has_large or sweep is not self._large.sweep or sweep.ended >= wanted

        def go_on() -> bool:
            if not is_done():
                self._check_large(self._large_sampler.cause(self._blame.actor.cause))
            return is_done()

        return go_on

    def get_ready(self) -> bool:
        """Work on the first baseline of what is large and newly traced, and say whether it has one."""
        if not self._large.has_baselines():
            self._check_large(self._large_sampler.cause(self._blame.actor.cause))
        return self._large.has_baselines()

    def add(self, reference: Reference, entity: int) -> None:
        """Trace a living entity, by the reference that names it."""
        self.catch_up()
        if reference not in (*self._ids, *self._keys):
            self._make_room()
            chosen: list[Any] = self._keys if isinstance(reference, str) else self._ids
            chosen.append(reference)
        self._adopt(entity)
        self._settle()

    def add_resource(self, name: str) -> None:
        self.catch_up()
        if name not in self._resources:
            self._make_room()
            self._resources.append(name)
        self._settle()

    def add_filter(self, text: str) -> None:
        self.catch_up()
        if text not in self._filters:
            self._make_room()
            self._filters[text] = added = TraceFilter(self._view, text, PacedCheck(self._pacing.pacer()))
            for entity, _ in added.newcomers(self._room()):
                self._adopt(entity)
        self._settle()

    def remove(self, reference: Reference) -> bool:
        """End the traces on an entity, however they name it. Say whether there was one."""
        self.catch_up()
        entity = self._world.by_key(reference) if isinstance(reference, str) else reference
        room = self._room()
        self._ids = [each for each in self._ids if each != entity]
        held = {key for key in self._keys if entity is not None and self._world.by_key(key) == entity}
        self._keys = [key for key in self._keys if key != reference and key not in held]
        for each in self._filters.values():
            if entity in each.entities:
                del each.entities[entity]
                each.dismissed.add(entity)
        was_traced = self._room() > room
        self._settle()
        return was_traced

    def remove_resource(self, name: str) -> bool:
        self.catch_up()
        was_traced, self._resources = name in self._resources, [each for each in self._resources if each != name]
        self._settle()
        return was_traced

    def remove_filter(self, text: str) -> bool:
        self.catch_up()
        was_traced = self._filters.pop(text, None) is not None
        self._settle()
        return was_traced

    def _settle(self) -> None:
        """Make what is watched agree with what has been asked for."""
        if self._room() == MAX_TRACES:
            self.close()
            return
        self._release_unwanted()
        self._follow_resources()
        self._rewire()
        if not self._large.has_baselines():
            self._check_large_anew(self._large_sampler.cause(self._blame.actor.cause))
        self._blame.add(self._check)
        self._world.add_monitor(self)

    def _make_room(self) -> None:
        if self._room() > 0:
            return
        dead = next((entity for entity in self._ids if entity not in self._traced), None)
        if dead is None:
            raise CommandError("limit", f"At most {MAX_TRACES} entities can be traced. End some with trace.remove.")
        self._ids.remove(dead)
