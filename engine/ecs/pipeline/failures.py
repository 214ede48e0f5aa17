"""Turn an exception inside a system into an error that names the system, the line and a remedy."""

import linecache
import re
from collections.abc import Sequence

from ...callsite import user_lines
from ...errors import EcsError, Origin, suggestion
from ...events.ids import Kind, Parent
from ...events.terms import Term
from ..core import Core
from ..handles.columns import read_only_message
from ..unsupported import members_of


def explain(error: Exception, start: Origin, terms: Sequence[Term], core: Core, role: str) -> EcsError:
    """`start` is where the system, observer or hook begins, and `role` says which it is."""
    file, line = next(iter(user_lines(error)), start[1:])
    origin, registry = Origin(start.system, file, line), core.registry
    read_only = {
        registry.kinds[id_[0]]: term.access != "in"  # and if so, because it is shared
        for term in terms
        for id_ in term.ids
        if (term.on_entity or term.source) and registry.kinds[id_[0]].fields
        if term.access == "in" or id_ == Parent.id or ((term.source or term.up) and term.access == "default")
    }
    if isinstance(error, ValueError) and "read-only" in str(error) and read_only:
        return EcsError(_blame(read_only, linecache.getline(file, line)), origin)
    shared = [registry.kinds[term.ids[0][0]] for term in terms if term.source or term.up]
    if (
        isinstance(error, IndexError)
        and str(error).endswith("size 1")
        and (names := [kind.name for kind in shared if kind.fields])
    ):
        return EcsError(
            f"The {role} raised IndexError: {error}. A view of {' or '.join(dict.fromkeys(names))} "
            "has length 1 where the rows share another entity's value. Index it with 0 if it.src() of "
            "its term is not None.",
            origin,
        )
    if isinstance(error, AttributeError) and (why := _why_none(error, core)):
        return EcsError(f"The {role} raised AttributeError: {error}. {why}", origin)
    is_misspelt = isinstance(error, NameError | AttributeError)
    cure = "Fix that line" if is_misspelt else f"Fix that line, or catch the exception in the {role}"
    hint = _close_member(error) if isinstance(error, AttributeError) else ""
    rest = " The rest of this frame did not run." if role == "system" else ""
    return EcsError(f"The {role} raised {type(error).__name__}: {error}.{hint} {cure}.{rest}", origin)


def _why_none(error: AttributeError, core: Core) -> str:
    """Explain a field that was asked of the None which get() has returned."""
    if error.obj is not None or not core.last_miss:
        return ""
    entity, id_ = core.last_miss
    if error.name not in core.registry.fields_of(id_):
        return ""
    start, label = f"get({core.label(id_)}) returned None, because", core.names.label(entity)
    if not core.index.is_alive(entity):
        return f"{start} {core.obituary(entity)}. Check is_alive() before you use it."
    if core.will_add(entity, id_):
        return f"{start} the command that gives it to {label} is still in the queue."
    return f"{start} {label} does not have it. Check the result for None."


def _close_member(error: AttributeError) -> str:
    return suggestion(error.name, members_of(error.obj)) if error.name else ""


def _blame(read_only: dict[Kind, bool], code: str) -> str:
    """numpy does not say which array it refused to write, but the line of code usually does."""
    written = code.partition("=")[0]
    named = [kind for kind in read_only if re.search(rf"\b{re.escape(kind.name)}\b", written)] or [*read_only]
    fields = [
        field for kind in named for field in kind.fields.values() if re.search(rf"\.{field.name}\b", written)
    ]
    if len(fields) == 1:
        kind = next(kind for kind in named if kind.id == fields[0].id)
        return read_only_message(kind, fields[0].label, read_only[kind])
    if len(named) == 1:
        return read_only_message(named[0], "that column", read_only[named[0]])
    names = " and ".join(kind.name for kind in named)
    return f"Cannot write that column, because the query only reads {names}. Give it [inout]."
