"""Values as Rust would print them, and archetypes cut down to what tells them apart."""

from typing import TypeAlias

from ...recording.catalog import Catalog
from .. import facts
from .. import wording as w
from ..dialect import phrasebook

VALUES = phrasebook()
UNREADABLE = "a value that cannot be read"
_MOST_COMPONENTS = 6
_FEW_COMPONENTS = 3
_MOST_CHARACTERS = 160
_AXES = (["x", "y"], ["x", "y", "z"], ["x", "y", "z", "w"])

_Tree: TypeAlias = "str | dict[str, _Tree]"


@VALUES.register
def _(fact: facts.TypeLabel, names: Catalog) -> str:
    """The game's own come first. Of Bevy's, short names such as Sprite and Node say the most."""
    kinds = [names.registry.kinds[kind] for kind, _ in names.types[fact.table]]
    own = [kind.name for kind in kinds if not kind.spec.of_engine or kind.index == names.registry.disabled]
    shown = own + sorted((kind.name for kind in kinds if kind.name not in own), key=len)
    room = min(max(len(own), _FEW_COMPONENTS), _MOST_COMPONENTS)
    return ", ".join(shown if len(shown) <= room + 1 else [*shown[:room], f"{len(shown) - room} more"])


@VALUES.register
def _(fact: facts.WholeValue, names: Catalog) -> str:
    tree: dict[str, _Tree] = {}
    for name, value in fact.fields.items():
        if name != names.spec(fact.id).counter:
            _put(tree, name, w.field_value(names, fact.id, name, value))
    if not tree:
        return UNREADABLE if fact.fields else ""
    text = _text(tree["value"] if [*tree] == ["value"] else tree)
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS].rpartition(' ')[0]} …"


def _put(tree: dict[str, _Tree], path: str, text: str) -> None:
    first, _, rest = path.partition(".")
    if rest and isinstance(inner := tree.setdefault(first, {}), dict):
        _put(inner, rest, text)
    else:
        tree[path] = text


def _text(tree: _Tree) -> str:
    if isinstance(tree, str):
        return tree
    keys, variant = [*tree], tree.get("variant")
    if isinstance(variant, str) and keys[1:] and all(key[:1].isupper() for key in keys[1:]):
        payload = tree.get(variant, "")  # the other variants have fields too, which hold zeros
        if isinstance(payload, dict) and "0" in payload:
            return f"{variant}({', '.join(map(_text, payload.values()))})"
        return f"{variant} {_text(payload)}".rstrip()
    if keys in (["0"], ["len", "items"]):
        return _text(tree[keys[-1]])
    if keys in _AXES or all(map(str.isdigit, keys)):
        return f"({', '.join(map(_text, tree.values()))})"
    return f"{{ {', '.join(f'{key}: {_text(part)}' for key, part in tree.items())} }}"
