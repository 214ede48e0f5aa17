"""Marks the controls that a lesson has not introduced. static/shell/extras.css hides them."""

from markupsafe import Markup

from ...sources.run import Run
from ...teaching.introductions import introduces, teaches


def extra(run: Run, name: str, label: str = "", used: object = False) -> Markup:
    """The attributes for a control's tag. One that is `used`, such as an open tool, shows all the same."""
    if not teaches(run) or introduces(run, name, label):
        return Markup()
    return Markup(' data-extra="{}"{}').format(name, " data-used" if used else "")
