"""The nouns for a Bevy game."""

from ..dialect import DIALECTS, Dialect
from .bevy_answers import ANSWERS, BREAKS
from .bevy_captions import CAPTIONS, CODE
from .bevy_cures import CURES
from .bevy_values import VALUES

DIALECTS["bevy"] = Dialect(
    (CAPTIONS, VALUES, CURES, ANSWERS),
    engine="Bevy",
    program="the app",
    unplaced="the app",
    table="archetype",
    id="component",
    tag="marker",
    name_id="Name",
    query_example="&Transform, Without<Turret>, Health.0 < 5",
    breaks=BREAKS,
    phase="schedule",
    singleton="resource",
    created="spawned",
    deleted="despawned",
    merge="sync point",
    merging="applying",
    callback="match",
    visited="matched",
    immediate="exclusive",
    staged="ordinary",
    sparse="SparseSet",
    dormant=("disabled entity", "disabled entities"),
    recorded="Recorded on one thread, in one legal order. Entity ids do not shift.",
    without_source=(
        "The plugin did not find the game's source files. It looks where Cargo usually keeps them, "
        "so record from the project's folder."
    ),
    one_off_phases=r"(Pre|Post)?Startup|On(Enter|Exit|Transition)\b.*",
    set_verbs={path: verb for path, (_, verb, _) in CODE.items()},
    verbs={"delete": "despawn", "add": "insert", "create": "spawn"},
)
