"""The report tab of a run that can report on any of its frames."""

from typing import Any

from ...viewer.viewer import Viewer
from .report_tab import report_tab


def frame_report(viewer: Viewer) -> dict[str, Any]:
    frame, query = viewer.anchor.frame, viewer.options["ask-query"]
    found = viewer.run.report_on(frame, query)
    report = None if found is None or isinstance(found, str) else report_tab(found)
    return {
        "report": report,
        "report_frame": frame,
        "report_query": query or (report.query if report else ""),
        "report_problem": found if isinstance(found, str) else "",
        "query_problem": "",
    }
