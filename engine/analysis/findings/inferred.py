"""What the findings can and cannot say about a recording that is partly inferred."""

from ...narration import wording
from ...recording.catalog import Catalog

# These need the commands themselves, each read, or tables that never got a row.
NOT_LOOKED_FOR = (
    "observer-loop",
    "lost-update",
    "data-race",
    "iterated-table-changed",
    "command-overridden",
    "command-lost",
    "unset-read",
    "acts-after-delete",
    "empty-tables",
)


def can_look_for(kind: str, names: Catalog) -> bool:
    return not (names.is_inferred and kind in NOT_LOOKED_FOR)


def remarks_on_inference(names: Catalog) -> list[str]:
    remarks = [
        "This recording holds what each system and merge changed, but no commands, reads or source lines. "
        f"So these cannot be looked for: {wording.listed(NOT_LOOKED_FOR, len(NOT_LOOKED_FOR))}. "
        "stale-read and late-value are looked for only in the systems' own queries, and unobserved-write "
        "only for observers whose query is known. A parent's value is checked only where the visit was seen."
    ]
    if beyond := [one.name for one in names.systems if one.beyond and one.role == "system"]:
        systems = wording.listed(beyond, 8)
        remarks.append(f"ecstep cannot evaluate the query of {systems}, so it is not checked.")
    return remarks
