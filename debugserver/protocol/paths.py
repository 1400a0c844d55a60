"""How the steps of a path are written. The server reads paths, and a client that shows values writes them."""

from keyword import iskeyword


def format_step(step: str | int) -> str:
    """A field, key or index as it is written in a path: `.hp`, `['left hand']` or `[0]`."""
    if isinstance(step, str) and step.isidentifier() and not step.startswith("_") and not iskeyword(step):
        return f".{step}"
    return f"[{step!r}]"
