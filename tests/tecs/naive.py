"""A naive world in which every call applies at once: what a barrier's result must equal."""

from tecs import Disabled, EntityKey, Paused

POLICIES = {
    "game": {"on_blur": "pause", "on_focus": "resume", "on_exit": "despawn"},
    "scene": {"on_blur": "disable", "on_focus": "enable", "on_exit": None},
    "menu": {"on_blur": "despawn", "on_focus": None, "on_exit": "pause"},
}


def move_row(tables, entity, kind):
    """Add or remove a kind, in lists of ids by set of kinds. The last row fills the hole, and an empty table goes."""
    [kinds] = [kinds for kinds, ids in tables.items() if entity in ids]
    ids = tables[kinds]
    ids[ids.index(entity)] = ids[-1]
    ids.pop()
    tables.setdefault(kinds ^ {kind}, []).append(entity)
    if not ids:
        del tables[kinds]


class Naive:
    """An entity is a dict from a component's class, or a state's name, to one plain value."""

    def __init__(self):
        self.entities = {}
        self.parents = {}
        """In the order of attaching."""
        self.dead = {}
        """Those that died since the last barrier, and so can still be named, with the state that did it."""
        self.stack = []

    def holder(self, key):
        return next((entity for entity, has in self.entities.items() if has.get(EntityKey) == key), None)

    def spawn(self, entity, components, state):
        state = (self.stack[-1] if self.stack else None) if state == "top" else state
        self.entities[entity] = {**components, **({state: None} if state else {})}

    def despawn(self, entity, state=None):
        if self.entities.pop(entity, None) is not None:
            self.dead[entity] = state
            for child in self.children(entity):
                self.despawn(child, state)

    def children(self, entity):
        return [child for child, parent in self.parents.items() if parent == entity]

    def lineage(self, entity):
        return [] if entity is None else [entity, *self.lineage(self.parents.get(entity))]

    def set_parent(self, child, parent):
        self.parents.pop(child, None)
        if parent is not None:
            self.parents[child] = parent
            if parent in self.dead:
                self.despawn(child, self.dead[parent])

    def commit(self):
        self.parents = {child: parent for child, parent in self.parents.items() if child not in self.dead}
        self.dead = {}

    def set(self, entity, kind, value):
        self.entities.get(entity, {})[kind] = value

    def remove(self, entity, kind):
        self.entities.get(entity, {}).pop(kind, None)

    def set_state(self, entity, state):
        for name in POLICIES:
            self.remove(entity, name)
        if state:
            self.set(entity, state, None)

    def transition(self, kind, state):
        if self.stack:
            self.act("on_blur" if kind == "push" else "on_exit")
            if kind != "push":
                self.stack.pop()
        if kind != "pop":
            self.stack.append(state)
        elif self.stack:
            self.act("on_focus")

    def act(self, hook):
        state = self.stack[-1]
        action = POLICIES[state][hook]
        for entity in [entity for entity, has in self.entities.items() if state in has]:
            if action == "despawn":
                self.despawn(entity, state)
            elif action in ("pause", "disable"):
                self.set(entity, Paused if action == "pause" else Disabled, None)
            elif action:
                self.remove(entity, Paused if action == "resume" else Disabled)
