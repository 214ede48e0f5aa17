"""What the source of a system or an observer shows about its use of one component."""

import ast
from functools import partial
from typing import NamedTuple

from ... import events as ev
from ...events.ids import Id
from ...query.terms_on_ids import mentions
from ...recording.catalog import Catalog
from .source.component_use import Named
from .source.sources import Sources


class Access(NamedTuple):
    reads: set[str]
    writes: set[str]  # in its own rows
    is_complete: bool  # else it may use other fields too, in code that cannot be seen

    def may_read(self, field: str) -> bool:
        return field in self.reads or not self.is_complete


def is_meant(names: Catalog, system: ev.SystemDeclared, named: Named, id_: Id) -> bool:
    """A name that is no component's may stand for any."""
    if isinstance(named.component, int):
        return any(mentions(term, id_) for term in system.terms[named.component :][:1])
    kind = names.registry.by_name.get(named.component)
    return kind is None or kind.index == id_[0]


def access_of(names: Catalog, sources: Sources, system: ev.SystemDeclared, id_: Id) -> Access:
    if (use := sources.component_use(system.site)) is None:
        return Access(set(), set(), False)
    fields = names.registry.fields_of(id_)
    means = partial(is_meant, names, system, id_=id_)
    return Access(
        {field for named, field in use.reads if field in fields and means(named)},
        {field for named, field in use.writes if field in fields and named.is_own and means(named)},
        not any(map(means, use.handed_on)),
    )


def reads_after(names: Catalog, sources: Sources, system: int, id_: Id, field: str, site: int) -> bool:
    """Say whether a later line of the callback reads the field, also under a name that was given to it."""
    declared, line = names.systems[system], ev.split_site(site)[1]
    if (use := sources.component_use(declared.site)) is None:
        return False
    reading = {
        node
        for node in use.reading
        for named, name in use.columns_at[node]
        if name == field and is_meant(names, declared, named, id_)
    }
    assigned = (node for node in use.nodes if isinstance(node, ast.Assign))
    aliases = {
        target.id
        for node in assigned
        if not reading.isdisjoint([node.value, *getattr(node.value, "elts", ())])
        for whole in node.targets
        for target in ast.walk(whole)
        if isinstance(target, ast.Name) and isinstance(target.ctx, ast.Store)
    }
    reading |= {node for node in use.nodes if isinstance(node, ast.Name) and node.id in aliases}
    return any(getattr(node, "lineno", 0) > line for node in reading)
