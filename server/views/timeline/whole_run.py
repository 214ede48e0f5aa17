"""What the panels need to know of the whole run: its findings and its strip."""

from typing import Any

from ...viewer.findings import run_findings
from ...viewer.horizon import horizon
from ...viewer.moment import Moment
from ...viewer.viewer import Viewer
from ..tools.findings import findings_tab
from ..withholding import is_asking
from .strip import strip


def whole_run(viewer: Viewer, moment: Moment, is_export: bool = False) -> dict[str, Any]:
    surveyed = run_findings(moment, horizon(viewer, moment))
    if is_asking(viewer):
        return {
            "strip": None,
            "run_findings": findings_tab(moment, surveyed._replace(found=[])),
            "unchecked": [],
        }
    return {
        "strip": strip(viewer, moment, surveyed, is_export),
        "run_findings": findings_tab(moment, surveyed),
        "unchecked": surveyed.remarks,
    }
