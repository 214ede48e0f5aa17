"""The names that a field offers while one types. static/tools/completion.js shows them."""

from itertools import islice

import msgspec

from ecstep.events.fields import Field
from ecstep.query.spelling import escaped

from ...viewer.moment import Moment
from ..colour import hue

MOST_ENTITIES, MOST_FIELDS = 2_000, 4_000
_MOST_PARTS = 16


def _constants(field: Field) -> list[str]:
    if field.constants:
        return [name for name, _ in field.constants.constants]
    return ["true", "false"] if field.native is bool else []


def _type(field: Field) -> str:
    if field.holds_entity or field.constants:
        return "entity" if field.holds_entity else "enum"
    return "" if field.native is bytes else field.dtype.name


def _names(moment: Moment) -> str:
    catalog = moment.catalog
    kinds = [one for one in catalog.registry.by_name.values() if one.index != catalog.registry.depth]
    kinds.sort(key=lambda kind: kind.spec.of_engine)
    resources = {one.name for one in kinds if one.spec.is_resource and one.spec.of_engine}
    fields = (
        [part.label, _type(part), hue(kind), _constants(part)]
        for kind in kinds
        for field in kind.fields.values()
        if (field.layout or field.native is not bytes) and not field.may_be_padding
        for part in kind.parts_of(field, _MOST_PARTS)
    )
    names = {
        "ids": [
            [escaped(one.name) if one.spec.path and one.name[0] != "(" else one.name, one.spec.role, hue(one)]
            for one in kinds
        ],
        "fields": [*islice(fields, MOST_FIELDS)],
        "entities": sorted(islice(catalog.bearers, MOST_ENTITIES), key=resources.__contains__),
    }
    return msgspec.json.encode(names).decode()


def known_names(moment: Moment) -> str:
    version = len(moment.catalog.registry.kinds), min(len(moment.catalog.bearers), MOST_ENTITIES)
    return moment.remember("known names", version, lambda: _names(moment))
