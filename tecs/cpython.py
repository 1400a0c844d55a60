"""All that the world asks of CPython's insides: counts of references, which tell whether an object is shared.

They are checked as this module loads. Where they do not behave, everything counts as shared, which is only slower.
"""

import sys
from collections.abc import Callable


def _counts_behave() -> bool:
    if not hasattr(sys, "getrefcount"):
        return False
    held = [object()]
    [alone] = map(sys.getrefcount, held)
    held *= 2
    return [*map(sys.getrefcount, held)] == [alone + 1] * 2


_BEHAVE = _counts_behave()
getrefcount: Callable[[object], int] = sys.getrefcount if _BEHAVE else lambda value: sys.maxsize
OWN_REFERENCES = max(map(getrefcount, [object()])) - 1 if _BEHAVE else 0
"""What asking for the count, through `map`, adds to it."""
