"""Short names for Rust's paths, and whose a path is."""

import re
from collections import Counter
from collections.abc import Container, Sequence

# A path that goes on from `>` keeps its start, as in `in_state<Mode>::{{closure}}`.
_PATH = re.compile(r"(?<![\w:}])\w+(?:::(?:r#)?\w+)+")
# Besides its own, the crates whose types Bevy uses as generic arguments.
_OF_ENGINE = re.compile(
    r"bevy(_\w+)?|std|core|alloc|glam|winit|wgpu\w*|gilrs|accesskit\w*|rodio|taffy|parley"
)
_MOST_MODULES = 4
_OF_TRAIT = re.compile(r"<(.{1,1000}?) as ([\w:]+)(?:<.{1,1000}?>)?>::")
_STATE_SET = "bevy_state::state::state_set::StateSet"  # Bevy implements it for the game's types
_DERIVED_STATE = re.compile(r"register_\w+_state_systems_in_schedule(<.*>)::\{\{closure\}\}")
_MADE_CLOSURE = re.compile(r"(>|\bbevy_[\w:]{1,200}?)::\{\{closure\}\}")


def plain(path: str) -> str:
    """Spell a trait's method as one of the type whose code it is."""
    found = _OF_TRAIT.match(path)
    if found and found[2] == _STATE_SET and (state := _DERIVED_STATE.fullmatch(path, found.end())):
        return f"bevy_state::state::state_set::apply_state_transition{state[1]}"  # as Bevy's source calls it
    return f"{found[2 if found[2] == _STATE_SET else 1]}::{path[found.end() :]}" if found else path


def condition_name(path: str) -> str:
    """One such as in_state is called after the function that has made it."""
    return short(_MADE_CLOSURE.sub(r"\1", plain(path)))


def short(path: str, modules: int = 0) -> str:
    """Each path in it keeps that many modules. A method keeps its type."""

    def shortened(found: re.Match[str]) -> str:
        parts = found[0].split("::")
        first = next((at for at, part in enumerate(parts) if at and part[0].isupper()), len(parts) - 1)
        return "::".join(parts[max(first - modules, 0) :])

    return _PATH.sub(shortened, path)


def distinct(paths: Sequence[str], taken: Container[str]) -> dict[str, str]:
    """Name each path as shortly as tells it from the others, and from the names that are taken."""
    names, left = dict[str, str](), list(dict.fromkeys(paths))
    for modules in range(_MOST_MODULES):
        tried = {path: short(path, modules) for path in left}
        uses = Counter(tried.values())
        names |= {path: name for path, name in tried.items() if uses[name] == 1 and name not in taken}
        left = [path for path in left if path not in names]
    return names | {path: path for path in left}


def module_of(path: str) -> str:
    """That of the first function or type which it names."""
    found = _PATH.search(path)
    return found[0].removesuffix(short(found[0])).removesuffix("::") if found else ""


def crate_of(path: str) -> str:
    return module_of(path).partition("::")[0]


def is_of_engine(path: str, own_crates: Container[str]) -> bool:
    """A game may be called bevy_pong, so `own_crates` has those that are known to be the game's."""
    crates = {one.partition("::")[0] for one in _PATH.findall(path)}
    return bool(crates) and all(_OF_ENGINE.fullmatch(one) and one not in own_crates for one in crates)
