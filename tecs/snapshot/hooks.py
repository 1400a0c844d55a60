"""Copying an object in its class's own way: `__deepcopy__`, the pickle protocol or a codec.

If a hook fails while a checkpoint is taken, the object stays by reference. A copy is whole, or is not made.
"""

import copyreg
from functools import partial
from typing import TYPE_CHECKING, Any

from tecs.snapshot.origins import parts_of
from tecs.snapshot.overwriting import can_overwrite, overwrite
from tecs.values.attributes import (
    attributes_of,
    clear_attributes,
    has_dict,
    is_plain_class,
    key_name,
    own_dict,
    set_attributes,
)

if TYPE_CHECKING:
    from tecs.snapshot.copying import Copier

_NEW: Any = vars(copyreg)["__newobj__"]


class _Redirected(dict[int, Any]):
    """A memo in which what is already there stays, though `__deepcopy__` enters the new object that it makes."""

    __setitem__ = dict.setdefault


def by_codec(copier: "Copier", value: Any) -> Any:
    codec = copier.models.of(type(value)).codec
    assert codec
    target = _redirect(copier, value)
    return copier.made(_into(target, codec.decode(copier.whole(codec.encode(value)))), value)


def by_deepcopy(copier: "Copier", value: Any) -> Any:
    memo = copier.memo
    if (target := _redirect(copier, value)) is not None:
        # `copy.deepcopy` knows nothing of targets, but does leave alone what is in the memo.
        copier.whole([part for part in parts_of(copier.models, value) if id(part) in copier.targets])
        memo = _Redirected(memo)
    try:
        twin = value.__deepcopy__(memo)
    except (ArithmeticError, LookupError, NameError):  # These are not refusals but bugs, which the game must hear of.
        raise
    except Exception as error:
        return copier.fail(value, error)
    if target is not None:
        copier.memo.update(memo)
    elif twin is value:
        return copier.keep(value)
    return copier.made(_into(target, twin), value)


def by_reduce(copier: "Copier", value: Any) -> Any:
    cls = type(value)
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:
        return copier.refuse(value)
    if isinstance(reduced, str):  # It is a global, such as a singleton.
        return value
    make, arguments, *rest = reduced
    target = copier.targets.get(id(value))
    if make is _NEW and len(arguments) == 1 and is_plain_class(cls):
        twin = object.__new__(cls) if target is None else target
        set_attributes(twin, attributes_of(value).items())  # Until its state is ready, it may have to be hashed.
        return copier.made(twin, value, partial(_fill, copier, True, *rest))
    if id(value) in copier.unfinished:  # Its constructor would need the object itself.
        return copier.fail(value, RecursionError())
    copier.unfinished.add(id(value))
    try:
        twin = make(*copier.whole(list(arguments)))
    except Exception as error:
        return copier.fail(value, error)
    finally:
        copier.unfinished.discard(id(value))
    if twin is value:
        return copier.keep(value)
    return copier.made(_into(target, twin), value, partial(_fill, copier, False, *rest))


def _fill(copier: "Copier", is_blank: bool, *arguments: Any) -> None:
    *rest, twin, value = arguments
    state, items, pairs, setter = (*rest, None, None, None, None)[:4]
    if has_dict(type(value)) and state is own_dict(value):
        state = dict(state)
    parts = [state, list(items or ()), list(pairs or ())]
    copier.temporaries.append(parts)
    blanked = {name for name, part in state.items() if part is None} if type(state) is dict else set()

    def finish() -> None:
        try:
            if is_blank:
                clear_attributes(twin)
            _set_state(twin, setter, *copies)
        except Exception as error:
            copier.fail(value, error)
        else:
            _carry_over(copier, twin, value, blanked)

    mark = copier.mark()
    copies = copier.column(parts)
    copier.after(mark, finish)


def _set_state(twin: Any, setter: Any, state: Any, items: list[Any], pairs: list[Any]) -> None:
    if state is not None and setter is not None:
        setter(twin, state)
    elif state is not None and hasattr(type(twin), "__setstate__"):
        twin.__setstate__(state)
    elif state is not None:
        attributes, slots = state if type(state) is tuple else (state, None)
        if attributes:
            own_dict(twin).update(attributes)
        for name, part in (slots or {}).items():
            object.__setattr__(twin, name, part)
    for item in items:
        twin.append(item)
    for key, item in pairs:
        twin[key] = item


def _carry_over(copier: "Copier", twin: Any, value: Any, blanked: set[Any]) -> None:
    """Keep what the state left out, or gave as None, and nothing rebuilt: an image that pickle would refuse."""
    present = attributes_of(twin)
    left_out = {
        key: part
        for key, part in attributes_of(value).items()
        if key not in present or (present[key] is None and key_name(key) in blanked)
    }
    if any(copier.models.of(type(part)).is_pointer for part in left_out.values()):
        copier.fail(value, TypeError("nothing rebuilds its pointer"))
    else:
        set_attributes(twin, zip(left_out, copier.column(list(left_out.values()), holders=3), strict=True))


def _redirect(copier: "Copier", value: Any) -> Any:
    """The target of a value, if it can take a copy's contents. Cycles through the value then reach it."""
    target = copier.targets.get(id(value))
    if target is None or not can_overwrite(target, value):
        return None
    copier.memo[id(value)] = target
    return target


def _into(target: Any, twin: Any) -> Any:
    return target if target is not None and target is not twin and overwrite(target, twin) else twin
