"""The layout of a save file. docs/reference/saves.md describes it for other readers.

Values are stored by *column*: all the values of one field, as a flat list of *nodes*, each followed by the
nodes of its child columns. Nothing nests to a depth that the file chooses, and no count is taken on trust,
so a crafted file can neither overflow the stack nor make the loader allocate much.
"""

import struct
import zlib
from typing import Annotated, Literal

import msgspec

from tecs.errors import SnapshotError

VERSION = 2
MAX_DEPTH = 150

# MessagePack with fixed widths: an array of four, holding "tecs", the version, a CRC-32 and the body.
_MAGIC = b"\x94\xa4tecs"
_HEADER = struct.Struct(">6sBHBI")

Count = Annotated[int, msgspec.Meta(ge=0)]


class _Part(msgspec.Struct, array_like=True, forbid_unknown_fields=True, gc=False):
    pass


class Plain(_Part, tag="plain"):
    values: list[bool | int | float | str | None]


class Numbers(_Part, tag="numbers"):
    """A packed field, as raw little-endian bytes."""

    dtype: Annotated[str, msgspec.Meta(pattern=r"^[<|][biufc][0-9]{1,2}$")]
    data: memoryview


class Blobs(_Part, tag="blobs"):
    """Bytes, and what MessagePack cannot hold: integers beyond 64 bits, and strings with lone surrogates."""

    kind: Literal["bytes", "int", "str"]
    values: list[bytes]


class Containers(_Part, tag="containers"):
    """Children: every item, end to end; for dicts, every key and then every value."""

    kind: Literal["list", "tuple", "set", "frozenset", "dict"]
    lengths: list[Count]


class Mixed(_Part, tag="mixed"):
    """Children: a column per type. Each value is the next one of the child that `picks` gives."""

    parts: Count
    picks: list[Count]


class Shared(_Part, tag="shared"):
    """Child: the distinct objects, which `picks` indexes."""

    picks: list[Count]


class Records(_Part, tag="records"):
    """Children: a column per field, then one per extra. With neither, one of None, which gives the count."""

    name: str
    declared: bool
    """Whether the annotation named this class alone, so that it may be renamed."""
    fields: list[str]
    extras: list[str] = []
    """Attributes that the class does not declare."""
    derived: list[str] = []
    """Extras that could not be saved, and that `__post_init__` makes."""


class Members(_Part, tag="members"):
    """Child: the names of an enum's members, or the numbers of a flag's."""

    name: str
    declared: bool


class CodedColumn(_Part, tag="coded"):
    """Child: what a codec made of the values."""

    name: str


class Standard(_Part, tag="standard"):
    """Child: a tuple per value, of a standard library or NumPy type."""

    name: str


Node = Plain | Numbers | Blobs | Containers | Mixed | Shared | Records | Members | CodedColumn | Standard


def child_count(node: Node) -> int:
    if isinstance(node, Plain | Numbers | Blobs):
        return 0
    if isinstance(node, Records):
        return max(1, len(node.fields) + len(node.extras))
    if isinstance(node, Mixed):
        return node.parts
    return 2 if isinstance(node, Containers) and node.kind == "dict" else 1


class SavedTable(msgspec.Struct, forbid_unknown_fields=True):
    ids: memoryview
    states: list[str]
    components: dict[str, list[Node]]
    """A tag has no nodes."""


class _BodyOfVersion1(msgspec.Struct, forbid_unknown_fields=True):
    frame: Count
    started: bool
    remainder: Annotated[float, msgspec.Meta(ge=0, le=1e300)]
    timers: dict[str, float]
    random: tuple[int, tuple[int, ...], float | None]
    stack: tuple[str, ...]
    free: memoryview
    retired: memoryview
    resources: dict[str, list[Node]]
    tables: list[SavedTable]


class Body(_BodyOfVersion1):
    children: memoryview
    """In the order of attaching."""
    parents: memoryview
    state_data: list[Node]
    """A column of one tuple, with an item for each entry of the stack. No nodes if all are None."""


def pack(body: Body) -> bytes:
    encoded = msgspec.msgpack.encode(body)
    return _HEADER.pack(_MAGIC, 0xCD, VERSION, 0xCE, zlib.crc32(encoded)) + encoded


def unpack(data: bytes) -> Body:
    if not data:
        raise SnapshotError("cannot load: the save is empty.")
    if not _MAGIC.startswith(data[: len(_MAGIC)]):
        raise SnapshotError("cannot load: this is not a tecs save.")
    damaged = "cannot load: the save is damaged"
    if len(data) < _HEADER.size:
        raise SnapshotError(f"{damaged}: it ends inside its header.")
    _, before_version, version, before_checksum, checksum = _HEADER.unpack_from(data)
    if version > VERSION:
        raise SnapshotError(
            f"cannot load: the save has format version {version}, newer than the {VERSION} that this release of"
            " tecs reads. Upgrade tecs."
        )
    encoded = memoryview(data)[_HEADER.size :]
    if not version or (before_version, before_checksum, checksum) != (0xCD, 0xCE, zlib.crc32(encoded)):
        raise SnapshotError(f"{damaged}: its checksum is wrong, so it was cut short or altered.")
    try:
        if version == 1:
            old = msgspec.structs.asdict(msgspec.msgpack.decode(encoded, type=_BodyOfVersion1))
            return Body(**old, children=memoryview(b""), parents=memoryview(b""), state_data=[])
        return msgspec.msgpack.decode(encoded, type=Body)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise SnapshotError(f"{damaged}: {error}.") from None
