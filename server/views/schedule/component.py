"""Who reads and writes one component: what each query declares, and what was really done."""

import re
from collections import Counter
from typing import NamedTuple

from ecstep import events as ev
from ecstep.analysis.activity import Deed, Use, declared_use, uses_in
from ecstep.analysis.breakpoints import kinds_named
from ecstep.narration.wording import counted

from ...viewer.moment import Moment
from .rows import Row


class Access(NamedTuple):
    declared: str
    done: str
    step: int | None  # the first at which it does so
    is_change: bool


def accesses(moment: Moment, rows: list[Row], name: str) -> list[Access | None]:
    """Return one for each row, or None where it has nothing to do with the component."""
    recording, kinds = moment.recording, kinds_named(moment.catalog, name)
    sections = {row.section.first: row.section for row in rows if row.section}
    uses = {first: uses_in(recording, section, kinds) for first, section in sections.items()}

    def access(row: Row) -> Access | None:
        author = row.system.system if row.system and row.kind == "observer" else ev.NO_SYSTEM
        use = uses[row.section.first].get(author) if row.section else None
        declared = declared_use(recording, row.system.system, kinds) if row.system else []
        is_unread = bool(row.system and row.system.beyond and name in re.findall(r"\w+", row.system.query))
        if not (use or declared or is_unread):
            return None
        says = ", ".join(declared) or ("in its query" if is_unread else "undeclared" if row.system else "")
        if use:
            return _done(says, use, moment.catalog.holds("commands"))
        may_change = not row.note and ("writes" in declared or "queues" in declared)
        return Access(says, "changed nothing" if may_change else "", None, False)

    return list(map(access, rows))


def _done(declared: str, use: Use, holds_commands: bool) -> Access:
    deeds = Counter(use.deeds)
    if deeds["changes"]:
        del deeds["rewrites"]
    words = ", ".join(_words(deed, count, holds_commands) for deed, count in deeds.items())
    return Access(declared, words, use.first, bool(deeds.keys() - {"rewrites", "looks up"}))


def _words(deed: Deed, count: int, holds_commands: bool) -> str:
    match deed:
        case "changes":
            return f"changed {counted(count, 'value')}"
        case "rewrites":
            return f"wrote {counted(count, 'value')} unchanged"
        case "loses":
            return f"lost {counted(count, 'write')}"
        case "adds or removes":
            return "added or removed it"
        case "looks up":
            return "looked it up"
    commands = counted(count, deed) if deed in ("add", "remove", "set") else counted(count, "command")
    return f"queued {commands}" if holds_commands else f"{commands} (inferred)"
