"""Holds Why's words against what a recording shows. What happened is read from the events alone."""

import re
from collections import Counter, defaultdict
from itertools import product
from typing import NamedTuple

from ecstep import events as ev
from ecstep.analysis.why import why_entity
from ecstep.analysis.why_observer import why_observer
from ecstep.recording.replay import apply


class Frame(NamedTuple):
    steps: list  # at which systems and merges start, with the first and the last
    entities: set  # that are alive at any of those
    given: set  # a system, and an entity in the rows of one of its callbacks
    runs: dict  # for an observer and an entity, the steps at which it starts
    unwatched: set  # the systems that run with no callback that was seen
    turns: dict  # for a system, the step at which it starts or is skipped


def frames_of(recording):
    """Frame 0 is the set-up, and what follows a frame belongs to it."""
    frames = defaultdict(lambda: Frame([], set(), set(), defaultdict(list), set(), {}))
    state = recording.state_at(0).fork()
    frame = frames[0]
    for step, event in enumerate(recording.events(0, len(recording))):
        if step:
            apply(state, event)
        if isinstance(event, ev.FrameStarted):
            frame = frames[event.frame]
        if isinstance(event, ev.CallbackStarted):
            rows = state.storage.tables[event.table].entities[event.start : event.start + event.count]
            frame.given.update((event.system, entity) for entity in rows.tolist())
            frame.entities.update(rows.tolist())
            if not event.is_matched:
                frame.unwatched.discard(event.system)
        elif isinstance(event, ev.ObserverStarted):
            frame.runs[event.system, event.entity].append(step)
            frame.entities.add(event.entity)
        elif isinstance(event, ev.SystemStarted | ev.SystemSkipped):
            frame.turns[event.system] = step
            if isinstance(event, ev.SystemStarted):
                frame.unwatched.add(event.system)
        if isinstance(event, ev.Snapshot | ev.FrameStarted | ev.SystemStarted | ev.SyncPoint | ev.FrameEnded):
            frame.steps.append(step)
            frame.entities.update(state.storage.index.living().tolist())
    return frames


class Tally:
    def __init__(self):
        self.counts = Counter()
        self.wrong = []  # verdicts that the recording contradicts
        self.without_reason = []  # true verdicts, where Why's rules say otherwise

    def check(self, recording, pick_steps, pick_entities=list, numbers=None, label=""):
        """`pick_steps` takes a Frame and a system's number, and returns the steps at which to ask."""
        for number, frame in frames_of(recording).items():
            entities = pick_entities(sorted(frame.entities))
            for system in recording.catalog.systems if numbers is None or number in numbers else ():
                if system.role != "system":
                    for entity in entities:
                        self._observer(recording, frame, system, entity, label)
                elif number:
                    for step, entity in product(pick_steps(frame, system.system), entities):
                        self._system(recording, frame, step, system, entity, label)

    def _system(self, recording, frame, step, system, entity, label):
        texts = [reason.text for reason in why_entity(recording, step, system, entity)]
        says_yes = texts[0].startswith(f"{system.name} gets ")
        says_no = texts[0].startswith(f"{system.name} does not get ") or texts[0].endswith("it gets none.")
        was_given = (system.system, entity) in frame.given
        if system.beyond and system.system in frame.unwatched:
            self._note("not shown", texts[0].startswith("ecstep cannot say"), texts, label, step)
            return
        self._note(
            "given" if was_given else "not given", says_yes if was_given else says_no, texts, label, step
        )

    def _observer(self, recording, frame, observer, entity, label):
        reasons = why_observer(recording, frame.steps[0], observer, entity)
        texts, runs = [reason.text for reason in reasons], frame.runs.get((observer.system, entity), [])
        if texts[0].startswith("Nothing in "):  # the rest is about an earlier frame
            reasons, texts = [], texts[:1]
        claimed = [one.step for one in reasons if one.text.startswith(f"{observer.name} runs for ")]
        is_cut = " more follow in " in texts[-1]
        is_right = claimed == ([one for one in runs if one <= reasons[-2].step] if is_cut else runs)
        is_right &= not any(_is_refuted(recording, one, runs) for one in reasons)
        self._note("run" if runs else "not run", is_right, texts, label, frame.steps[0])

    def _note(self, kind, is_right, texts, *where):
        self.counts[kind] += 1
        if not is_right:
            self.wrong.append((*where, kind, texts))
        elif any("by its own rules" in text for text in texts):
            self.without_reason.append((*where, texts))


def _is_refuted(recording, reason, runs):
    """Say whether the observer ran for the very step and id of which Why says that it did not."""
    for step in runs:
        run = recording.event(step)
        id_ = re.escape(recording.catalog.id(run.id))
        if (
            re.search(f"writes .*'s {id_} as a column", reason.text)
            and run.why == "OnSet"
            and step > reason.step
        ):
            return True
        change = {"OnAdd": f"gains {id_}", "OnRemove": f"loses {id_}", "OnSet": f"'s {id_} is set"}.get(
            run.why
        )
        if recording.cause_of(step) == reason.step and re.search(
            f"not run when [^:]*{change}[:.]", reason.text
        ):
            return True
    return False
