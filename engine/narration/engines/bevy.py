"""The nouns and captions for a Bevy game."""

from ..dialect import DIALECTS, Dialect, phrasebook
from .bevy_cures import CURES

CAPTIONS = phrasebook()
DIALECTS["bevy"] = Dialect(
    (CAPTIONS, CURES),
    engine="Bevy",
    program="the app",
    unplaced="the app",
    table="archetype",
    phase="schedule",
    singleton="resource",
    deleted="despawned",
    immediate="exclusive",
    staged="ordinary",
    sparse="SparseSet",
    verbs={"delete": "despawn", "add": "insert", "set": "insert", "create": "spawn"},
)
