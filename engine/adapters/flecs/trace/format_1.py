"""Format 1 has no layouts. An id's record lists the numbers that reflection names, and that is all."""

from ....events.layouts import Layout, Member, Members, Scalar
from ....recording.checks import require
from .records import SCALAR_TYPES, IdRecord, Trait

_MOST_FIELDS = 64


def layout_of(id_: IdRecord) -> Layout | None:
    """Its other bytes stay out, because stored links count its steps."""
    require(len(id_.fields) <= _MOST_FIELDS, f"{id_.path} has too many fields")
    members = []
    for field in id_.fields:
        type_ = SCALAR_TYPES.get((field.type, field.size))
        require(type_ and field.name, f"a field of {id_.path} has no name or no known type")
        if field.offset + field.size <= id_.size:
            members.append(Member(field.name, field.offset, Scalar(str(type_))))
    return Members(id_.size, tuple(members), True) if members or id_.traits & Trait.HAS_REFLECTION else None


def leaves_bytes_out(id_: IdRecord) -> bool:
    """Say whether it is the game's, and has more than its listed fields, or no value at all."""
    if id_.traits & (Trait.BUILT_IN | Trait.HAS_DATA) != Trait.HAS_DATA:
        return False
    named, widest = sum(one.size for one in id_.fields), max((one.size for one in id_.fields), default=1)
    return not id_.size or (bool(id_.traits & Trait.HAS_REFLECTION) and id_.size - named >= widest)
