"""An esper game. The sample recording was made of it, so it must never change."""

import random
from dataclasses import dataclass, field

import esper


@dataclass
class Bee:
    name: str
    height: float = 0.0
    visited: list = field(default_factory=list)


class Flight(esper.Processor):
    def process(self):
        esper.create_entity(Bee(f"bee {random.randrange(100)}"), random.randrange(5))
        for entity, bee in esper.get_component(Bee):
            bee.height += random.random()
            bee.visited.append(random.randrange(9))
            if bee.height > 20:
                esper.delete_entity(entity)


esper.add_processor(Flight())
for _ in range(60):
    esper.process()
