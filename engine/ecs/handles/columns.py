"""What `it[Component]` returns: one numpy view for each field."""

from typing import Any

from ...errors import EcsError
from ...events.fields import Array
from ...events.ids import Kind


class Columns:
    def __init__(self, component: Kind, views: dict[str, Array]) -> None:
        self.__dict__.update(views, _component=component)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._component.field(name)  # raises: the real fields are in __dict__

    def __setattr__(self, name: str, value: Any) -> None:
        if self.__dict__.get(name) is value and value is not None:
            return  # the end of `p.x += 1`, which has already written
        field = self._component.field(name)
        view = self.__dict__[name]
        if not view.flags.writeable:
            raise EcsError(read_only_message(self._component, field.label))
        view[:] = field.fit_many(value, len(view))

    def __repr__(self) -> str:
        views = ", ".join(f"{name}={self.__dict__[name].tolist()}" for name in self._component.fields)
        return f"{self._component}({views})"


def read_only_message(component: Kind, what: str) -> str:
    if component.spec.singleton:
        return f"Cannot write {what}, because all rows share it. Write [inout] {component} in the query."
    if component.spec.built_in:
        return "Cannot write Parent.value as a column. Use set(Parent, value=parent)."
    return f"Cannot write {what}, because the query has [in] {component}. Drop [in] to write it."
