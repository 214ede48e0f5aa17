"""The words of the fragmentation report, which the page and the terminal share."""

from ecstep.adapters.flecs.ranking import Splitter
from ecstep.adapters.flecs.report import MOST_CURES, Outcome, Report
from ecstep.narration.wording import counted, listed
from ecstep.query.cost import Cost

from ..queue.step_log import ratio

MOST_ITEMS = 12


def extent(report: Report) -> str:
    root = ", flecs's root table included" if report.without_ids else ""
    return f"{counted(report.entities, 'entity', 'entities')} in {counted(report.now.tables, 'table')}{root}."


def switched(report: Report) -> str:
    now = report.now
    changes = ["ChildOf stored as Parent"] if now.switches.hierarchy == "parent" else []
    if now.sparse_names:
        changes.append(f"DontFragment on {listed(now.sparse_names)}")
    return f"That is with {', and '.join(changes)}." if changes else ""


def best_cure(report: Report) -> Outcome | None:
    """The single change that saves the query most callbacks."""
    now = report.now.cost.callbacks
    gains = [one for one in report.cures if one.relationship and one.is_possible and one.cost.callbacks < now]
    return min(gains, key=lambda cure: cure.cost.callbacks, default=None)


def verdict(report: Report) -> str:
    cost = report.now.cost
    if not cost.rows:
        return f"{report.query} matches no entity." if report.query else ""
    now = f"{report.query} takes {counted(cost.callbacks, 'callback')} for {counted(cost.rows, 'row')}."
    if best := best_cure(report):
        return f"{now} {best.label} would make that {best.cost.callbacks:,}."
    together = report.cures[-1] if report.cures and not report.cures[-1].relationship else None
    if together and together.cost.callbacks < cost.callbacks:
        return f"{now} No cure helps alone, but all together would make that {together.cost.callbacks:,}."
    return f"{now} No cure would make that fewer."


def changes(now: Outcome, cure: Outcome) -> dict[str, str]:
    """The settings that lead from one to the other."""
    old, new = (
        {"hierarchy": one.switches.hierarchy, "dont_fragment": ",".join(one.sparse_names)}
        for one in (now, cure)
    )
    return {name: value for name, value in new.items() if value != old[name]}


def splitter_name(splitter: Splitter) -> str:
    return splitter.kind.name if splitter.kind.is_relationship else "Having a name"


def targets(splitter: Splitter) -> str:
    return f"{splitter.targets:,}" if splitter.targets else ""


def calls(cost: Cost) -> tuple[str, str]:
    """The callbacks, and the rows in each."""
    return f"{cost.callbacks:,}", ratio(cost.rows, cost.callbacks)


def remarks(report: Report) -> list[str]:
    found = []
    if fixed := [cure.relationship for cure in report.cures if not cure.is_possible]:
        found.append(
            f"* Only a what-if: the traits of {listed(fixed)} are flecs's own."
            + (" “All together” leaves it out." if not report.cures[-1].relationship else "")
        )
    if report.untried:
        found.append(
            f"Only the first {MOST_CURES} relationships get a cure. "
            f"Try {listed(report.untried)} with the dont_fragment switch."
        )
    return found


def prices(report: Report) -> list[str]:
    names = {cure.relationship for cure in report.cures} - {""}
    found = []
    if "ChildOf" in names:
        found.append(
            "Under Parent, a parent's children no longer fill a table, so a query gets them one by one."
        )
    if names - {"ChildOf"}:
        found.append(
            "Under DontFragment, the type no longer tells who has a pair, so a query checks each entity."
        )
    return found


def omissions(report: Report) -> list[tuple[str, str]]:
    """Each kind of loss, and what it befalls."""
    found = [(loss.value, listed(items, MOST_ITEMS)) for loss, items in report.omissions]
    if count := report.without_ids:
        what = "Entities without ids are in no table here, so only this report counts flecs's root table"
        found.append((what, counted(count, "entity", "entities")))
    return [*found, ("The report does not know the empty tables, the capacities or the order of rows", "")]
