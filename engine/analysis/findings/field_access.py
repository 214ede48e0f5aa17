"""What the source of a system or an observer shows about its use of one component."""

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


def access_of(names: Catalog, sources: Sources, system: ev.SystemDeclared, id_: Id) -> Access:
    if (use := sources.component_use(system.site)) is None:
        return Access(set(), set(), False)
    fields = names.registry.fields_of(id_)

    def is_meant(named: Named) -> bool:
        if isinstance(named.component, int):
            return any(mentions(term, id_) for term in system.terms[named.component :][:1])
        kind = names.registry.by_name.get(named.component)
        return kind is None or kind.index == id_[0]

    return Access(
        {field for named, field in use.reads if field in fields and is_meant(named)},
        {field for named, field in use.writes if field in fields and named.is_own and is_meant(named)},
        not any(map(is_meant, use.handed_on)),
    )
