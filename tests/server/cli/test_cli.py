import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import zipfile
from contextlib import ExitStack, contextmanager

import psutil
import pytest

from ecstep.server import cli
from support.command import ecstep_process
from support.folders import ROOT
from support.server import cookie_for, decoded, ecstep, open_tab, wait_until, write_scene

pytestmark = pytest.mark.slow

ECSTEP = [sys.executable, "-m", "ecstep.server"]


@contextmanager
def running(*arguments, **options):
    command = [*ECSTEP, "--port", "0", *arguments]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            yield process, re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.kill()


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = ecstep_process("--port", port, "--no-browser")
    assert result.returncode == 1
    assert result.stderr.startswith(f"ecstep: cannot listen on port {port}: it is already in use.")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--port", "70000"], "from 0 to 65535"),
        (["gone.py"], "there is no file gone.py"),
        (["."], "is a folder"),
        (["--host", "127.0.0.1:80"], "with no port"),
        (["--proxy", "https://example.test/ecs"], "with no path"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    result = ecstep(*arguments)
    assert (result.returncode, message in result.stderr) == (2, True)


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT, and uses a shell script as the browser")
def test_it_opens_the_browser_on_loopback_and_stops_quietly(tmp_path, get):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    os.mkfifo(opened)
    browser.write_text(f'#!/bin/sh\necho "$1" > "{opened}"\n')
    browser.chmod(0o755)
    with running(env={**os.environ, "BROWSER": str(browser)}) as (process, url):
        assert url.startswith("http://127.0.0.1:")
        assert opened.read_text().strip() == url
        assert get(f"{url}scene/commands").status_code == 200
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=20)[1], process.returncode) == ("", 0)


def test_the_wheel_holds_everything_and_runs_outside_the_checkout(tmp_path, get):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build"))
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", str(tmp_path), str(source)]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    for folder in ("engine", "server", "templates", "static"):
        installed = site / "ecstep" / ("" if folder == "engine" else folder)
        files = [path for path in (source / folder).rglob("*") if path.is_file() and path.suffix != ".toml"]
        assert [path for path in files if not (installed / path.relative_to(source / folder)).exists()] == []
    (site / "ecstep" / "static" / "installed.css").touch()
    with running("--no-browser", cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(site)}) as (_, url):
        assert get(f"{url}static/installed.css").status_code == 200
        page = get(f"{url}scene/commands?at=1.MarkMoving.3").text
        line = re.search(r'data-line="(\d+)" data-is-current', page)[1]
        assert re.search(rf'"line-number">{line}<.*entity\.add', page)


def is_at_work(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="expects a fork server")
def test_ctrl_c_ends_a_busy_room_and_all_its_workers(tmp_path):
    path = write_scene(tmp_path, "def scene(world):\n    while True: pass")
    options = "--share", "--host", "127.0.0.1", "--no-browser", "--time-limit", "600"
    with running(str(path), *options) as (process, link), ExitStack() as tabs:
        url, cookie = link.partition("/presenter")[0], cookie_for(link)
        assert f"joins at {url}/join" in process.stdout.readline() + process.stdout.readline()
        for who in (cookie, None):
            tab = tabs.enter_context(open_tab(url, cookie=who))
            tab.websocket.send('{"actions": [{"do": "open", "address": "/scene/mine"}]}')
            assert "progress" in decoded(tab.websocket.recv())
        server = psutil.Process(process.pid)
        wait_until(lambda: len(server.children(recursive=True)) >= len(server.children()) + 2)
        workers = server.children(recursive=True)  # and their fork server, which ends just after the server
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=60)[1], process.returncode) == ("", 0)
    wait_until(lambda: not any(map(is_at_work, workers)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["chek"], "there is no file or command chek. Did you mean check?"),
        (["Trace", "tables", "--frames", "1"], "Did you mean trace?"),
        (["--time-limit", "5", "check", "tables"], "the command comes before its options"),
        (["check", "tables", "--port", "1"], "ecstep check: error: unrecognized arguments: --port 1"),
    ],
)
def test_a_mistyped_command_gets_a_hint(capsys, arguments, message):
    with pytest.raises(SystemExit, match="2"):
        cli.run(arguments)
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("cli.serve", "fastapi uvicorn"),
        ("cli.check", "fastapi jinja2"),
        ("viewer.actions", "fastapi starlette ecstep.server.runner"),
        ("views.pages.scene", "fastapi starlette ecstep.server.runner"),
    ],
)
def test_a_module_imports_only_what_it_needs(module, unwanted):
    code = f"import sys, ecstep.server.{module}; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(unwanted.split()) & set(imported) == set()
