"""The view options of the world view, in the forms of view_options.py."""

_FIELD = ("a field, such as Position.x", r".{1,500}")
_NUMBER = r"-?[0-9]{1,30}(\.[0-9]{1,30})?(e[-+]?[0-9]{1,3})?"

WORLD_FORMS = {
    "show-world": ["true", "false"],
    "world-x": _FIELD,
    "world-y": _FIELD,
    "world-positions": ("stored or added", "stored|added"),
    "world-y-axis": ["up", "down"],
    "world-colour": (
        "name, parent, table, a tag such as has:Moving, or a field such as Health.hp",
        r".{1,500}",
    ),
    "world-trails": ("a number of frames from 0 to 999", r"[0-9]{1,3}"),
    "world-lines": ("none, or names with commas between them, such as ChildOf,Targets", r".{1,4000}"),
    "world-area": ("left, bottom, right and top, such as 0,0,16,9", ",".join([_NUMBER] * 4)),
}
