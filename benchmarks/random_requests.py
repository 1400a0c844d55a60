"""Random requests, built from a game's own `rpc.discover`: most are plausible, and some are nonsense."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

ODD_VALUES: list[Any] = [
    *(None, True, False, 0, -1, 1, 2**31, 2**53, 2**64, -(2**63), 0.5, -1e308, 5e-324),
    *("", " ", "0", "é\0\x1b[2J", "[/]", "../x", "__class__", "a.b.c", "x" * 3000, "(" * 500, "1 +"),
    *({"$float": "nan"}, {"$float": "inf"}, {"$int": "9" * 30}, {"$more": 1}),
    *([], [[]], [None, 1], {}, {"": {}}, {"x": [1.5]}),
]


class RandomRequests:
    def __init__(self, document: Mapping[str, Any], words: Mapping[str, Sequence[Any]], seed: int) -> None:
        """`words` holds likely values for params, by a param's role or its name."""
        self._methods = document["methods"]
        self._schemas = document["components"]["schemas"]
        self._words = {"command": [method["name"] for method in self._methods], **words}
        self._random = random.Random(seed)

    def next(self) -> tuple[str, dict[str, Any] | list[Any]]:
        """A command's name, and its params."""
        chance = self._random.random
        method = self._random.choice(self._methods)
        params = {
            param["name"]: self._value(param["name"], param["schema"])
            for param in method["params"]
            if chance() < (0.97 if param["required"] else 0.5)
        }
        if chance() < 0.02:
            params["unheard_of"] = 1
        return method["name"], list(params.values()) if chance() < 0.1 else params

    def _value(self, name: str, schema: Mapping[str, Any]) -> Any:
        pick = self._random.choice
        if self._random.random() < 0.12:
            return pick(ODD_VALUES)
        if words := self._words.get(name) or self._words.get(schema.get("x-role", "")):
            return pick(words)
        if "$ref" in schema:
            return self._value("", self._schemas[schema["$ref"].rpartition("/")[2]])
        if "anyOf" in schema:
            return self._value("", pick(schema["anyOf"]))
        if "enum" in schema:
            return pick(schema["enum"])
        match schema.get("type"):
            case "integer":
                return self._random.randint(0, 12)
            case "number":
                return self._random.uniform(0, 2)
            case "array":
                return [self._value("", schema.get("items", {})) for _ in range(self._random.randint(0, 2))]
            case "null":
                return None
        return pick(ODD_VALUES)
