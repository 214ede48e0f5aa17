"""Take a link that an earlier release gave out to today's form. No other module knows the old forms."""

import re
from dataclasses import replace
from urllib.parse import parse_qsl, urlencode

from ecstep.events.registry import Registry

from ..sources.scene import Scene
from ..teaching.library import LESSON_ORDER, Library
from .address import Address, sparse_set_name
from .view_options import ViewOptions

# By a lesson's file and parameter: the old choices in lower case, each with today's.
_RENAMED_CHOICES = {("dispatch.py", "dispatch"): {"tables": "arrays"}}


def migrated_name(name: str, library: Library) -> str:
    """A file that was served by itself, and had the stem of a lesson, went by its whole name."""
    namesakes = [] if library.course else [one for one in library.own if one.name in LESSON_ORDER]
    return next((one.name for one in namesakes if name == one.name + one.path.suffix), name)


def migrated(address: Address, library: Library) -> Address:
    """All that can be done before the scene runs. Raises UnknownScene if there is no such scene."""
    scene = library.find(migrated_name(address.scene, library))
    options, compared = address.options, dict(parse_qsl(address.options["compare"], keep_blank_values=True))
    if (renamed := _with_new_choices(scene, compared)) != compared:
        options = options.with_text("compare", urlencode(renamed))
    settings = _with_new_choices(scene, address.settings)
    return replace(address, scene=scene.name, settings=settings, options=options)


def migrated_options(options: ViewOptions, registry: Registry) -> ViewOptions:
    """The rest needs the run. In `open-row`, a sparse set went by the negative of its kind's number."""
    if not (old := re.fullmatch(r"-([0-9]+):([0-9]+)", options["open-row"])):
        return options
    uncounted = (registry.is_a, registry.prefab, registry.disabled)
    kinds = dict(enumerate(kind for kind in registry.kinds if kind.index not in uncounted))
    kind = kinds.get(int(old[1]))
    return options.with_text("open-row", f"{sparse_set_name(kind)}:{old[2]}" if kind and kind.sparse else "")


def renamed_choices(scene: Scene, parameter: str) -> dict[str, str]:
    """An exported file runs no Python, so it takes these along."""
    return _RENAMED_CHOICES.get((scene.path.name, parameter), {}) if scene.is_lesson else {}


def _with_new_choices(scene: Scene, texts: dict[str, str]) -> dict[str, str]:
    return {
        name: renamed_choices(scene, name).get(text.strip().lower(), text) for name, text in texts.items()
    }
