"""The lab as a command, and as a process that the server starts, shares and stops."""

import csv
import json
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import pytest

from ecstep.server.teaching.lab.bench import Bench
from ecstep.server.teaching.lab.population import parse_creatures
from ecstep.server.web import app
from support.server import ecstep, serving, text_of

pytestmark = pytest.mark.slow

LONG_RUN = 1_000_000
REFUSALS = [
    ("10000001", "at most 10,000,000"),
    ("9" * 5000, "at most 10,000,000"),
    ("0", "at least 1"),
    *((text, "a whole number") for text in ("", "-5", "1.5", "1,5", "1e6", "many", "²")),
]


def test_json_is_a_list_of_measurements():
    rows = json.loads(ecstep("lab", "--creatures", "1000", "--format", "json").stdout)
    assert all(isinstance(row["median_us"], float) for row in rows)
    driven = [row for row in rows if (row["task"], row["representation"]) == ("drive", "own table")]
    assert {row["share"]: row["rows_visited"] for row in driven} == {
        0.001: 1,
        0.01: 10,
        0.1: 100,
        0.5: 500,
        0.9: 900,
    }


def test_text_for_a_single_creature():
    result = ecstep("lab", "--creatures", "1")
    complaints = [line for line in result.stderr.splitlines() if not line.startswith("Step ")]
    assert (result.returncode, complaints) == (0, [])
    assert result.stdout.startswith("1 creature, measured in")
    for part in ("Frames to repay", "The crossover", "When a flag is right", "Nobody is hungry at 0.1%, 1%"):
        assert part in result.stdout


def test_the_command_refuses_too_many():
    result = ecstep("lab", "--creatures", "10000001")
    assert (result.returncode, result.stdout) == (2, "")
    assert "at most 10,000,000 creatures" in result.stderr


@pytest.mark.parametrize("text", ["10000000", "10,000,000", "10_000_000", " 10 000 000 "])
def test_ten_million_is_allowed_however_it_is_grouped(text):
    assert parse_creatures(text) == 10**7


@pytest.mark.parametrize(("text", "message"), REFUSALS, ids=lambda value: value[:12])
def test_a_bad_number_starts_nothing(server, get, text, message):
    response = httpx.post(f"{server}/lab/run", params={"creatures": text}, trust_env=False)
    assert (response.status_code, message in response.text) == (400, True)
    assert get(f"{server}/lab/status").json()["phase"] != "running"


@pytest.fixture
def bench(monkeypatch):
    """The one that the next server uses."""
    bench = Bench()
    monkeypatch.setattr(app, "Bench", lambda: bench)
    return bench


@contextmanager
def lab_client():
    with serving() as address, httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
        yield client


def start(client, creatures):
    return client.post("/lab/run", params={"creatures": creatures})


def wait_for(client, is_reached):
    deadline = time.monotonic() + 120
    while not is_reached(status := client.get("/lab/status").json()):
        assert time.monotonic() < deadline, status
        time.sleep(0.05)
    return status


def ended(client):
    return wait_for(client, lambda status: status["phase"] != "running")


def test_a_finished_run_is_a_page_and_a_csv_and_outlives_a_cancelled_one(bench):
    with lab_client() as client:
        assert client.get("/lab/results.csv").status_code == 404
        start(client, 10)
        finished = ended(client)
        assert finished["phase"] == client.post("/lab/cancel").json()["phase"] == "finished"
        start(client, LONG_RUN)
        assert client.post("/lab/cancel").json()["report"] == finished["report"]
        assert "Results for 10 creatures" in text_of(client.get("/lab").text)
        download = client.get("/lab/results.csv")
    assert download.headers["content-disposition"] == 'attachment; filename="ecstep-lab-10.csv"'
    assert [
        (row["task"], row["representation"], int(row["rows_visited"]), row["code"])
        for row in csv.DictReader(download.text.splitlines())
    ] == [(m.task, m.representation, m.rows_visited, m.code) for m in bench.report.measurements]


def test_one_run_at_a_time_and_cancelling_ends_its_process(bench):
    with lab_client() as client:
        assert [client.get(f"/lab/{verb}?creatures=10").status_code for verb in ("run", "cancel")] == [
            405,
            405,
        ]
        assert bench.process is None
        start(client, LONG_RUN)
        assert start(client, 10).status_code == 409
        status = wait_for(client, lambda status: status["progress"])
        assert (status["creatures"], status["progress"]["steps"]) == (LONG_RUN, 24)
        assert client.post("/lab/cancel").json()["phase"] == "cancelled"
        assert bench.process.returncode not in (None, 0)


def test_stopping_the_server_ends_the_process(bench):
    with lab_client() as client:
        start(client, LONG_RUN)
    assert bench.process.returncode not in (None, 0)


def test_a_process_that_dies_is_reported_and_another_run_can_start(bench):
    with lab_client() as client:
        start(client, LONG_RUN)
        bench.process.terminate()
        status = ended(client)
        assert (status["phase"], "ended abruptly" in status["message"]) == ("failed", True)
        assert start(client, 10).json()["phase"] == "running"


def test_the_process_ends_by_itself_when_its_server_has_gone():
    command = [sys.executable, "-m", "ecstep.server.teaching.lab.worker", str(LONG_RUN)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
        assert json.loads(worker.stdout.readline())["done"] == 0
        assert b"Finished" not in worker.communicate(timeout=120)[0]  # which closes its input
        assert worker.returncode == 1
