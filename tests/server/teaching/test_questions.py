"""The lessons' questions: each right choice is what the recording shows, and nothing else gives it away."""

import re
from collections import Counter

import pytest

from ecstep import EcsError
from ecstep import events as ev
from ecstep.analysis.traffic import ALL
from ecstep.server.teaching.library import LESSON_ORDER, Library
from support.lessons import Played, module_of, without_glossary_links

QUESTIONS = {
    (lesson, number): stop
    for lesson in LESSON_ORDER
    for number, stop in enumerate(module_of(lesson).TOUR, 1)
    if stop.ask
}
each_question = pytest.mark.parametrize(("lesson", "number"), QUESTIONS)


def times(count):
    return {0: "Never", 1: "Once", 2: "Twice"}.get(count, f"{count:,} times")


def calls(system, frame=1):
    return lambda run: times(len(run.callbacks(frame, system)))


def moves(run, name):
    return run.who(1, ev.RowMoved).count(name)


def changed(run, component, frame=1):
    before, after = (run.values(one, component) for one in (frame - 1, frame))
    return [name for name in before if before[name] != after[name]]


def changes_tables_before_the_merge(run):
    kinds = [type(event) for event in run.events(1, ev.SyncPoint | ev.RowMoved | ev.TableCreated)]
    return kinds[0] is not ev.SyncPoint


def comes_after_the_sync_point(run, kind):
    return isinstance(run.events(1, ev.SyncPoint | kind)[0], ev.SyncPoint)


def runs_of(run, observer, frame):
    return [entity for name, entity in run.observed(frame) if name == observer]


def commanders_of(run, tag):
    commands = [event.command for event in run.events(1, ev.Enqueued)]
    return [run.names.system(one.system) for one in commands if run.names.id(one.id) == tag]


def workers(run):
    return sorted({worker for worker, _ in run.slices(1, "March")})


def raced_by(run):
    write = run.events(1, ev.CellWritten)[0]
    assert run.names.entity(write.entity) == "U3"
    return write.new - write.old


# For each question, its right choice as the recording has it. A false value matches no choice.
RIGHT = {
    ("basics", 5): lambda run: " and ".join(changed(run, "Position")),
    ("basics", 7): lambda run: f"At {run.values(2, 'Position')['Ship']}",
    ("tables", 2): calls("Fall"),
    ("tables", 4): lambda run: run.events(1, ev.RowSwapped)[0].source_row == 3 and "The last row fills it",
    ("tables", 5): calls("Fall", frame=2),
    ("commands", 2): lambda run: not changes_tables_before_the_merge(run) and "Nothing changes",
    ("commands", 3): lambda run: times(moves(run, "Ship")),
    ("commands", 4): lambda run: f"An old copy of {run.who(1, ev.StaleRowReached)[0]}",
    ("stale-rows", 2): lambda run: " ".join({"Ann", "Bob", "Cat"} - set(changed(run, "Health"))),
    ("stale-rows", 4): lambda run: times(run.who(2, ev.RowReached).count("Cat")),
    ("stale-rows", 5): lambda run: max(run.values(3, "Health").values()) < 100 and "No, they are lost",
    ("sync-points", 2): lambda run: f"Only {' '.join(changed(run, 'Position'))}",
    ("sync-points", 3): lambda run: (
        f"Only `{run.names.system(run.events(1, ev.SyncPoint)[0].reader)}` needs the merge"
    ),
    ("batching", 3): lambda run: moves(run, "Bob") == 0 and "No",
    ("batching", 4): lambda run: f"They become {run.values(1, 'Health')['Cat']}",
    ("batching", 5): lambda run: list(run.values(1, "Shield")) == ["Ann"] and "It is dropped",
    ("factions", 2): calls("Render"),
    ("factions", 5): calls("RedTeam"),
    ("hierarchy", 1): calls("Render"),
    ("hierarchy", 5): lambda run: moves(run, "U2") == 0 and "No, it stays put",
    ("fragmentation", 1): calls("Render"),
    ("fragmentation", 4): calls("Squad"),
    ("presence", 1): lambda run: str(run.traffic(1, "Drive").tally(ALL).visited),
    ("presence", 4): lambda run: str(run.traffic(1, "Drive").tally(ALL).lines),
    ("dispatch", 3): lambda run: str(len(run.values(1, "Hungry"))),
    ("observers", 1): lambda run: comes_after_the_sync_point(run, ev.ObserverStarted) and "No, later",
    ("observers", 2): lambda run: f"Only {' '.join(runs_of(run, 'Refuel', 1))}",
    ("observers", 4): lambda run: str(run.values(1, "Dial")["Ship"]),
    ("observers", 5): lambda run: f"{runs_of(run, 'Unplug', 2)[0]}, as it is the child",
    ("observer-traps", 1): lambda run: f"At {run.values(1, 'Sprite')['Ship']}",
    ("observer-traps", 4): lambda run: str(run.values(1, "Bar")["Ship"]),
    ("order", 2): lambda run: "Blue" not in Played("order").values(3, "Smoke") and "Never",
    ("order", 3): lambda run: f"After `{commanders_of(run, 'New')[0]}`",
    ("order", 4): lambda run: f"At {run.values(1, 'Smoke')['Blue']}",
    ("threads", 1): lambda run: "{}, {} and {}".format(*run.callbacks(1, "March")),
    ("threads", 2): lambda run: comes_after_the_sync_point(run, ev.ValueSet) and "No, it is queued",
    ("threads", 4): lambda run: f"Only worker {' '.join(map(str, workers(run)))}",
    ("threads", 6): lambda run: f"By {raced_by(run)}",
}
ENDLESS = ("observer-traps", 7)


def played(lesson, number):
    """Under the settings that the tour has at this stop."""
    stops = module_of(lesson).TOUR[:number]
    settings = {name: value for stop in stops for name, value in stop.settings.items()}
    return Played(lesson, stops[-1].frame, **settings)


def right_choice(stop):
    return stop.choices[stop.answer]


@pytest.mark.parametrize(("lesson", "number"), [one for one in QUESTIONS if one[0] in dict(list(RIGHT))])
def test_the_right_choice_is_what_the_recording_shows(lesson, number):
    right = right_choice(QUESTIONS[lesson, number])
    if (lesson, number) == ENDLESS:
        with pytest.raises(EcsError, match="ToWidth → ToRadius → ToWidth"):
            played(lesson, number)
        assert right == "Never"
    else:
        assert right == RIGHT[lesson, number](played(lesson, number))


def test_neither_place_nor_length_tells_the_right_choice():
    stops = QUESTIONS.values()
    assert all(2 <= len(stop.choices) <= 4 for stop in stops)
    assert max(Counter(stop.answer for stop in stops).values()) <= len(stops) / 2
    leads = [
        len(right_choice(stop)) - max(len(one) for one in stop.choices if one != right_choice(stop))
        for stop in stops
    ]
    assert max(leads) <= 5
    assert sum(lead > 0 for lead in leads) <= len(stops) / 3


SMALL_WORDS = {"a", "an", "and", "are", "as", "at", "by", "is", "it", "no", "of", "only", "the", "they", "to"}


def words(markdown):
    return set(re.findall(r"\w+", without_glossary_links(markdown).lower())) - SMALL_WORDS


def given_away(stop, text):
    """Whether a paragraph has every word that sets the right choice apart from the question and the rest."""
    wrong = " ".join(one for one in stop.choices if one != right_choice(stop))
    telling = words(right_choice(stop)) - words(f"{stop.ask} {wrong}")
    paragraphs = [one for one in text.split("\n\n") if not one.startswith("**Predict:**")]
    return bool(telling) and any(telling <= words(one) for one in paragraphs)


@each_question
def test_the_open_part_of_the_notes_does_not_answer_a_question(lesson, number):
    assert not given_away(QUESTIONS[lesson, number], Library().find(lesson).notes().parts[0])


@each_question
def test_no_earlier_stop_shows_the_plots_which_hold_the_counts_of_every_system(lesson, number):
    assert "plots" not in [stop.look for stop in module_of(lesson).TOUR[: number - 1]]


def test_a_note_that_answers_a_question_is_noticed():
    assert given_away(QUESTIONS["tables", 2], "Press a key. In frame 1, `Fall` is called once for the table.")
