"""The room as a state machine. Whatever the presenter, their tabs and the guests do, and in whatever order,
every tap in an open round counts once, and a phone at the room's question can tap.

The sockets are queues and the clock is not waited for. The model knows only what each tab was told to do.
"""

import asyncio
import csv
import json
import random
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

import pytest

from ecstep.server.room import archive, connection, guest_scheduler, lecture
from ecstep.server.room.archive import VoteArchive
from ecstep.server.room.audience import Audience
from ecstep.server.room.guest import Guest
from ecstep.server.room.guest_scheduler import GuestScheduler
from ecstep.server.room.presenter import Presenter
from ecstep.server.runner.file_watcher import FileWatcher
from ecstep.server.runner.runs import Runs
from ecstep.server.teaching.library import Library
from support.quiz import QUIZ
from support.server import decoded, write_scene

pytestmark = pytest.mark.slow

STOPS = ["1", "2-ask", "2", "3-ask", "3", "4"]
QUESTIONS = {"2-ask": 2, "3-ask": 3}
SEEDS = 8
CLOSED, HIDDEN = 1001, 1005


async def until(condition):
    with suppress(TimeoutError):
        async with asyncio.timeout(30):
            while not condition():  # noqa: ASYNC110
                await asyncio.sleep(0.001)
    assert condition()


class Page:
    """A socket, and what its page has been told."""

    def __init__(self, serve):
        self.inbox = asyncio.Queue()
        self.stop = self.poll = self.own = None
        self.answers, self.verdicts, self.is_following = 0, [], False
        self.task = asyncio.create_task(serve(self).serve())

    async def receive(self):
        return await self.inbox.get()

    async def send_text(self, data):
        reply = decoded(data)
        if "vote" in reply:
            self.verdicts.append(reply["vote"])
            self.own = reply["vote"] or self.own
        elif "count" in reply:
            self.poll = reply["count"]
        elif not reply.get("progress"):
            self.poll = reply.get("poll")
            if self.poll and "own" in self.poll:
                self.own = [self.poll["id"], self.poll["own"]]
        if address := reply.get("address") or reply.get("followed"):
            self.stop = address.partition("tour-stop=")[2].partition("&")[0] or None
        self.answers += "address" in reply and not reply.get("unasked")
        if "followed" in reply and self.is_following:
            self.say(say="send-views", count=1)

    send_bytes = send_text

    def say(self, **message):
        self.inbox.put_nowait({"type": "websocket.receive", "text": json.dumps(message)})

    async def do(self, action, **details):
        self.is_following, answers = False, self.answers
        self.say(actions=[{"do": action, **details}])
        await until(lambda: self.answers > answers)

    async def open(self, stop):
        await self.do("open", address=f"/scene/mine?tour-stop={stop or ''}")

    def follow(self):
        self.is_following, self.stop, self.poll = True, None, None
        self.say(say="send-views", count=1)

    async def close(self, code=CLOSED):
        self.inbox.put_nowait({"type": "websocket.disconnect", "code": code})
        await self.task


@dataclass
class Round:
    votes: dict = field(default_factory=dict)
    is_open: bool = False  # until the room is at its question
    is_stale: bool = False  # it ended before a restart


class Machine:
    def __init__(self, seed, library, runs, folder):
        self.random, self.library, self.runs, self.folder = random.Random(seed), library, runs, folder
        self.tabs, self.phones = [], {}  # the last tab has acted last
        self.leader = self.shown = None  # the tab that the room follows, and the room's stop
        self.rounds = {number: [Round()] for number in QUESTIONS.values()}
        self.seen = Counter()
        self.start()

    def start(self):
        self.archive = VoteArchive(self.folder, [])
        self.audience = Audience(self.library, self.runs, GuestScheduler(), True, self.archive)

    async def stop(self):
        for page in (*self.phones.values(), *self.tabs):
            page.task.cancel()
        await asyncio.wait([page.task for page in (*self.phones.values(), *self.tabs)])
        await self.archive.close()
        await self.audience.runs.close()

    def open_round(self, stop):
        latest = self.rounds[QUESTIONS[stop]][-1] if stop in QUESTIONS else None
        return latest if latest and latest.is_open else None

    def expect_room_at(self, tab):
        self.leader, self.shown = tab, tab.stop
        if rounds := self.rounds.get(int((tab.stop or "0")[0])):
            if tab.stop in QUESTIONS and rounds[-1].is_stale:
                rounds.append(Round())
            rounds[-1].is_open = tab.stop in QUESTIONS and (rounds[-1].is_open or not rounds[-1].votes)

    def expect_after_action(self, tab, is_new=False):
        self.tabs.sort(key=lambda one: one is tab)
        voting = self.open_round(self.shown)
        is_beside_vote = voting and tab is not self.leader and tab.stop != self.shown
        is_watched = any(one.stop == self.shown for one in self.tabs)
        if is_beside_vote and is_watched and (not tab.stop or (is_new and voting.votes)):
            self.seen["a vote beside another tab"] += 1
        else:
            self.expect_room_at(tab)

    async def connect_tab(self, stop):
        watcher = FileWatcher(self.library)
        self.tabs.append(tab := Page(lambda page: Presenter(page, self.audience, self.runs, watcher)))
        await tab.open(stop)
        self.expect_after_action(tab, is_new=True)

    async def connect_phone(self, name, is_following=True, stop=None):
        phone = self.phones[name] = Page(lambda page: Guest(page, self.audience, name))
        if is_following:
            phone.follow()
        else:
            await phone.open(stop)

    async def open_tab(self):
        if len(self.tabs) < 3:
            await self.connect_tab(self.random.choice([None, None, *STOPS, *QUESTIONS]))

    async def click(self):
        tab = self.random.choice([*self.tabs, self.tabs[-1]])
        await tab.do("click", forward=self.random.random() < (0.2 if tab.stop in ("3", "4") else 0.6))
        self.expect_after_action(tab)

    async def jump(self):
        await (tab := self.random.choice(self.tabs)).open(self.random.choice([None, *QUESTIONS, *QUESTIONS]))
        self.expect_after_action(tab)

    async def ask_again(self):
        if tabs := [tab for tab in self.tabs if tab.stop == self.shown in QUESTIONS]:
            tab, rounds = self.random.choice(tabs), self.rounds[QUESTIONS[self.shown]]
            if rounds[-1].votes:
                tab.say(say="ask-again", poll=tab.poll["id"])
                rounds[-1].is_open = False
                rounds.append(Round())
                self.expect_after_action(tab)
                self.seen["asked again"] += 1

    async def close_tab(self):
        if len(self.tabs) < 2:
            return
        self.tabs.remove(tab := self.random.choice(self.tabs))
        await tab.close(code := self.random.choice([CLOSED, CLOSED, HIDDEN]))
        if tab is self.leader:
            others, is_voting = self.tabs[::-1], self.open_round(self.shown)
            at_votes = [one for one in others if self.open_round(one.stop)]
            heirs = [one for one in others if one.stop == self.shown] if is_voting else at_votes
            if code == CLOSED:
                heirs += at_votes if is_voting else others
            if heirs:
                self.seen["handed back"] += 1
                await until(lambda: self.audience.lecture.driver)
                self.expect_room_at(heirs[0])
            else:
                await self.click()

    async def explore(self):
        await self.random.choice([*self.phones.values()]).open(self.random.choice([*QUESTIONS]))

    async def rejoin(self):
        if not (phone := self.random.choice([*self.phones.values()])).is_following:
            phone.follow()

    async def reload_phone(self):
        await (phone := self.phones[name := self.random.choice([*self.phones])]).close()
        await self.connect_phone(name, phone.is_following, phone.stop)

    async def tap(self):
        for name, phone in self.phones.items():
            if phone.poll and phone.stop in QUESTIONS and self.random.random() < 0.7:
                vote, heard = [phone.poll["id"], self.random.randrange(2)], len(phone.verdicts)
                phone.say(say="vote", poll=vote[0], choice=vote[1])
                voting = self.open_round(phone.stop)
                is_repeated = self.rounds[QUESTIONS[phone.stop]][-1].votes.get(name) == vote[1]
                verdict = vote if voting or is_repeated else None
                await until(lambda: verdict in phone.verdicts[heard:])  # noqa: B023
                if voting:
                    voting.votes[name] = vote[1]
                    self.seen["a follower's vote" if phone.is_following else "an explorer's vote"] += 1

    async def restart(self):
        """Explorers may be back before the presenter, and vote."""
        await self.stop()
        for rounds in self.rounds.values():
            rounds[-1].is_stale = bool(rounds[-1].votes) and not rounds[-1].is_open
        tabs, self.tabs, self.leader = self.tabs, [], None
        self.start()
        for name, phone in self.phones.items():
            await self.connect_phone(name, phone.is_following, phone.stop)
        await self.check(has_presenter=False)
        await self.tap()
        for tab in self.random.sample(tabs, len(tabs)):
            await self.connect_tab(tab.stop)
        self.seen["restarted"] += 1

    def is_up_to_date(self, page, name=None):
        rounds = self.rounds.get(int((self.shown or "0")[0]))
        if page.is_following and page.stop != self.shown:
            return False
        if page.stop != self.shown or not rounds:
            return page.poll is None
        poll, latest = page.poll or {}, rounds[-1]
        if (poll.get("round"), poll.get("open")) != (len(rounds), latest.is_open):
            return False
        if name is None:
            return poll["voted"] == len(latest.votes)
        return name not in latest.votes or page.own == [poll["id"], latest.votes[name]]

    async def check(self, has_presenter=True):
        phones = {name: one for name, one in self.phones.items() if has_presenter or not one.is_following}
        await until(lambda: all(self.is_up_to_date(phone, name) for name, phone in phones.items()))
        await until(lambda: all(map(self.is_up_to_date, self.tabs)))
        expected = Counter(
            (stop, number, "AB"[choice])
            for stop, rounds in self.rounds.items()
            for number, one in enumerate(rounds, 1)
            for choice in one.votes.values()
        )
        stored = Counter()
        for path in self.folder.glob("*.csv"):
            for row in csv.DictReader(path.read_text("utf-8-sig").splitlines()):
                stored[int(row["stop"]), int(row["round"]), row["letter"]] += int(row["votes"])
        assert +stored == expected

    async def run(self, steps):
        await self.connect_tab("1")
        for name in ("ann", "bob", "eve"):
            await self.connect_phone(name)
        moves = [self.tap] * 5 + [self.click] * 3 + [self.ask_again, self.explore, self.open_tab] * 2
        moves += [self.jump, self.close_tab, self.close_tab, self.rejoin, self.reload_phone, self.restart]
        try:
            for move in self.random.choices(moves, k=steps):
                print(move.__name__, self.shown, [tab.stop for tab in self.tabs])  # shown if it fails
                await move()
                await self.check()
        finally:
            await self.stop()


def test_every_tap_in_an_open_round_counts_once(tmp_path, monkeypatch):
    for module, name in (
        (lecture, "RELOAD_SECONDS"),
        (archive, "REST_SECONDS"),
        (guest_scheduler, "_REST_SECONDS"),
    ):
        monkeypatch.setattr(module, name, 0)
    monkeypatch.setattr(connection, "WATCH_SECONDS", 0.003)
    library, seen = Library(write_scene(tmp_path, QUIZ)), Counter()

    async def lectures():
        runs = Runs()
        try:
            for seed in range(SEEDS):
                print("seed", seed)
                await (machine := Machine(seed, library, runs, tmp_path / str(seed))).run(steps=60)
                seen.update(machine.seen)
        finally:
            await runs.close()

    asyncio.run(lectures())
    assert len(seen) == 6 and min(seen.values()) >= 5, seen
