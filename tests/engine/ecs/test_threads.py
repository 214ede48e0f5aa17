"""What the conformance cases do not cover: Selections, observers, the switches and misuse."""

import numpy as np
import pytest

from ecstep import EcsError, OnAdd, load
from ecstep import events as ev
from support.storage import dump, events, live, replayed


def test_selections_on_workers_give_the_result_of_the_loop(make, tmp_path):
    def play(by_row):
        w = make()
        w.world.set_threads(3)
        units = w.world.spawn(200, w.Position).set(w.Position, x=np.arange(200))

        @w.world.system("Position", multi_threaded=True)
        def Mark(it):
            even, others = it.select(it[w.Position].x % 2 == 0), units[it.thread * 20 : 60 + it.thread * 20]
            for part in even if by_row else [even]:
                part.set(w.Position, y=it.thread).add(w.Likes, w.probe)
            for part in others if by_row else [others]:
                part.delete() if it.thread == 1 else part.add(w.Moving)
            if it.thread == 1:
                w.probe.delete()

        w.world.progress()
        return w

    loop, selected = play(True), play(False)
    selected.recording.save(tmp_path / "run.ecstep")
    assert (
        dump(live(selected.world)) == dump(live(loop.world)) == dump(replayed(load(tmp_path / "run.ecstep")))
    )
    assert events(selected.recording, ev.BulkEnqueued)


def test_what_observers_queue_is_merged_before_the_next_workers_queue(w):
    order = []
    w.world.set_threads(2)
    w.world.observer("Moving", [OnAdd])(
        lambda it: (order.append(it.entity(0).name), it.entity(0).add(w.Health))
    )
    w.world.observer("Health", [OnAdd])(lambda it: order.append(f"{it.entity(0).name} again"))
    w.world.system("Position", multi_threaded=True)(lambda it: it.entity(0).add(w.Moving))
    w.world.progress()
    assert order == ["Ship", "Ship again", "Probe", "Probe again"]
    started = [
        (step, one) for step, one in enumerate(events(w.recording)) if isinstance(one, ev.QueueStarted)
    ]
    assert [(one.worker, one.round) for _, one in started] == [(0, 0), (0, 1), (1, 0), (1, 1)]
    waiting = [[command.number for command in w.recording.state_at(step).waiting] for step, _ in started]
    assert waiting == [[1, 2], [3, 2], [2], [4]]
    assert [one.stage for one in events(w.recording, ev.CallbackStarted)] == [0, 1]


def test_under_immediate_a_multi_threaded_system_runs_whole_on_worker_0(make):
    w, calls = make(commands="immediate"), []
    w.world.set_threads(2)
    w.world.system("Position", multi_threaded=True)(lambda it: calls.append((it.thread, len(it))))
    w.world.progress()
    assert calls == [(0, 2)]


@pytest.mark.parametrize("create", [lambda world: world.entity(), lambda world: world.spawn(3)])
def test_a_worker_cannot_create_an_entity_and_what_was_queued_is_kept(w, create):
    @w.world.system("Position, !Moving", multi_threaded=True)
    def Spawn(it):
        it.entity(0).add(w.Moving)
        if it.thread:
            create(w.world)

    w.world.set_threads(2)
    with pytest.raises(
        EcsError, match=r"Spawn \(test_threads.py:\d+\): A multi-threaded system cannot create"
    ):
        w.world.progress()
    assert w.ship.has(w.Moving) and w.probe.has(w.Moving)
    create(w.world)


@pytest.mark.parametrize("count", [0, 65, 2.0, True, "2"])
def test_a_wrong_number_of_threads_is_refused(w, count):
    with pytest.raises(EcsError, match="whole number from 1 to 64"):
        w.world.set_threads(count)


def test_an_immediate_system_cannot_be_multi_threaded(w):
    with pytest.raises(EcsError, match="cannot be multi-threaded"):
        w.world.system("Position", immediate=True, multi_threaded=True)
