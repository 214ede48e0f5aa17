"""What a run depends on besides its scene: the switches, edits and time step, and its own parameters."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Literal, TypeAlias

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import astuple

from ecstep.ecs.edits import Edit

from ..problems import Problem, quoted
from .time_step import TIME_STEP, seconds_in, spelled

Value: TypeAlias = bool | int | float | str | None
MOST_EDITS = 50
MOST_CHARACTERS = 500
RESERVED = ("at", "commands", "hierarchy", "dont_fragment", "compare", "edits")
# What mail, chat and advertising programs add to a link. A scene's own parameter of such a name wins.
_TRACKING = re.compile(
    r"(utm|mtm|pk|mc|hsa|vero|oly|gad)_\w+|_+(hs\w+|ga|gl)|\w+clid|[gw]braid|igsh(id)?|mibextid"
    r"|mkt_tok|srsltid|li_fat_id|ck_subscriber_id|ref|ref_src|trk|isappinstalled",
    re.IGNORECASE,
)
_BOOLS = {
    "true": True,
    "1": True,
    "on": True,
    "yes": True,
    "false": False,
    "0": False,
    "off": False,
    "no": False,
}


def as_text(value: Value) -> str:
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value).lower() if isinstance(value, bool) else str(value)


def parse_edits(text: str) -> list[Edit]:
    try:
        return msgspec.json.decode(text or "[]", type=Annotated[list[Edit], Meta(max_length=MOST_EDITS)])
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Problem(f"edits must be a list of at most {MOST_EDITS} edits: {error}.") from None


def edits_text(edits: list[Edit]) -> str:
    return msgspec.json.encode(list(map(_row, edits))).decode() if edits else ""


def _row(edit: Edit) -> tuple[object, ...]:
    """An edit takes no place for identities that it lacks, or for a second system."""
    if edit.is_of_schedule and edit.verb != "move":
        return astuple(edit)[:3]
    return astuple(edit) if edit.meant else astuple(edit)[:-1]


def edits_in(settings: "Settings") -> list[Edit]:
    return parse_edits(str(settings.by_name()["edits"]))


class Parameter(Struct, frozen=True):
    name: str
    kind: Literal["bool", "choice", "int", "float", "names", "edits", "text", "seconds"]
    default: Value
    choices: tuple[Value, ...] = ()
    least: float = -math.inf  # the bounds of a number
    most: float = math.inf

    def parse(self, text: str) -> Value:
        typed = text.strip()
        if self.kind == "edits":
            return edits_text(parse_edits(typed))
        if self.kind == "seconds":
            return spelled(seconds_in(text))
        if self.kind == "text":
            if len(typed) > MOST_CHARACTERS:
                raise self._refusal(f"at most {MOST_CHARACTERS} characters long", text)
            return typed
        if self.kind == "names":
            return ",".join(sorted({name.strip() for name in typed.split(",")} - {""}))
        if self.kind in ("int", "float"):
            return self._parse_number(typed)
        spellings = self.spellings()
        for spelling in (text, typed.lower()):
            if spelling in spellings:
                return spellings[spelling]
        wanted = ("true", "false") if self.kind == "bool" else map(as_text, self.choices)
        raise self._refusal(" or ".join(wanted), text)

    def spellings(self) -> Mapping[str, Value]:
        """The texts that a toggle or a choice accepts, as they are declared and in lower case."""
        if self.kind == "bool":
            return _BOOLS
        exact = {as_text(choice): choice for choice in self.choices}
        return {text.lower(): choice for text, choice in exact.items()} | exact

    def _parse_number(self, text: str) -> int | float:
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if value < self.least or value > self.most:
            raise self._refusal(self._range(), text)
        if self.kind == "float" and math.isfinite(value):
            return value
        if self.kind == "int" and value.is_integer() and abs(value) < 2**53:
            return int(value)
        raise self._refusal(
            "a whole number, such as 1000" if self.kind == "int" else "a number, such as 0.5", text
        )

    def _range(self) -> str:
        least, most = as_text(self.least), as_text(self.most)
        if math.isfinite(self.least) and math.isfinite(self.most):
            return f"from {least} to {most}"
        return f"at least {least}" if math.isfinite(self.least) else f"at most {most}"

    def _refusal(self, wanted: str, text: str) -> Problem:
        return Problem(f"{self.name} must be {wanted}, not {quoted(text)}.")


SWITCHES = (
    Parameter("commands", "choice", "staged", ("staged", "immediate")),
    Parameter("hierarchy", "choice", "childof", ("childof", "parent")),
    Parameter("dont_fragment", "names", ""),
    Parameter("edits", "edits", ""),
    Parameter(TIME_STEP, "seconds", ""),
)


class Settings(Struct, frozen=True):
    parameters: tuple[Parameter, ...]  # the switches, then the scene's own
    values: tuple[Value, ...]

    @classmethod
    def parse(
        cls, own: tuple[Parameter, ...], texts: Mapping[str, str], has_switches: bool = True
    ) -> "Settings":
        """Switches that have no effect are still parsed, since an address may spell out their defaults."""
        parameters = SWITCHES + own
        names = [parameter.name for parameter in parameters]
        for name in texts:
            if name not in names and not _TRACKING.fullmatch(name):
                offered = ", ".join(one.name for one in (parameters if has_switches else own)) or "none"
                raise Problem(f"This scene has no setting called {quoted(name)}. It has {offered}.")
        return cls(
            parameters, tuple(p.parse(texts[p.name]) if p.name in texts else p.default for p in parameters)
        )

    def accepts(self, name: str, text: str) -> bool:
        """Whether the scene has this setting, and it can take this value."""
        try:
            Settings.parse(self.own, {name: text})
        except Problem:
            return False
        return True

    @property
    def own(self) -> tuple[Parameter, ...]:
        return self.parameters[len(SWITCHES) :]

    def sizes(self) -> dict[str, int]:
        """The scene's positive whole numbers, which costs can be plotted against."""
        numbers = [
            (p.name, value) for p, value in zip(self.parameters, self.values, strict=True) if p.kind == "int"
        ]
        return {name: value for name, value in numbers if isinstance(value, int) and value > 0}

    def by_name(self) -> dict[str, Value]:
        return {parameter.name: value for parameter, value in zip(self.parameters, self.values, strict=True)}

    def with_time_step(self, default: str) -> dict[str, Value]:
        """The values for a worker. `default` is the time step unless these settings have one."""
        values = self.by_name()
        return values | {TIME_STEP: values[TIME_STEP] or default}

    def texts(self) -> dict[str, str]:
        """What an address must say: both switches, and whatever else is not at its default."""
        return {
            parameter.name: as_text(value)
            for parameter, value in zip(self.parameters, self.values, strict=True)
            if value != parameter.default or parameter in SWITCHES[:2]
        }
