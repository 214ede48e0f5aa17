"""Where the static files are, and which style sheets a scene's page needs."""

from importlib.resources import files
from pathlib import Path

FOLDER = Path(str(files("ecstep.static")))
# Served as the one file scene.css, in this order.
SCENE_SHEETS = (
    "debugger.css",
    "header.css",
    "timeline.css",
    "whole-run.css",
    "footer.css",
    "dialogs.css",
    "glossary.css",
    "stage.css",
    "sharing.css",
    "stores.css",
    "panels.css",
    "variables.css",
    "tools.css",
    "inspector.css",
    "exercise.css",
    "observers.css",
    "workers.css",
    "large-worlds.css",
    "report.css",
    "tour.css",
    "narrow.css",
    "world.css",
    "phone.css",
    "present.css",
    "room.css",
    "vendor/uPlot.min.css",
)
