"""What a viewer has chosen to look at. Unlike a setting, it does not change the run."""

from dataclasses import dataclass, replace

from .problems import Problem, quoted

# With a hyphen, these names in an address can never be a scene's own parameter.
_FIELDS = {"find-entity": "entity", "open-table": "table", "plot-by": "plot_by"}
_LONGEST = 200


@dataclass(frozen=True)
class Look:
    entity: str = ""
    table: str = ""
    plot_by: str = ""

    @staticmethod
    def has(name: str) -> bool:
        return name in _FIELDS

    def with_text(self, name: str, text: str) -> "Look":
        text = text.strip()
        if len(text) > _LONGEST:
            raise Problem(f"{name} can have {_LONGEST} characters at most, not {len(text):,}.")
        if name == "open-table" and text and not (text.isascii() and text.isdigit()):
            raise Problem(f"open-table must be a table's number, not {quoted(text)}.")
        return replace(self, **{_FIELDS[name]: text})

    def texts(self) -> dict[str, str]:
        return {name: text for name, field in _FIELDS.items() if (text := getattr(self, field))}
