"""The `ecstep` command. Starting it takes about a second of processor time, so most tests run it here."""

import atexit
import io
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from functools import cache
from tempfile import TemporaryFile
from unittest.mock import patch

from ecstep.server import cli
from ecstep.server.runner import process
from ecstep.server.runner.forking import Forker


def ecstep_process(*arguments, **options):
    command = [sys.executable, "-X", "utf8", "-m", "ecstep.server", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, **options)


@cache
def _standard_error():
    """A file, and fork servers that write to it, so that what a scene prints arrives as in a terminal."""
    file = TemporaryFile(buffering=0)  # noqa: SIM115 - it lasts as long as they do
    atexit.register(file.close)
    command = process._command("fork_server")
    return file, {name: Forker(command, process._ENVIRONMENT) for name in ("_FIRST_RUNS", "_SECOND_RUNS")}


def _exit_code(arguments):
    try:
        return cli.run(arguments)
    except SystemExit as ending:
        if not isinstance(ending.code, str):
            return ending.code or 0
        print(ending.code, file=sys.stderr)
        return 1


def ecstep_here(*arguments):
    """Gives what `ecstep_process` gives."""
    arguments, (errors, forkers) = list(map(str, arguments)), _standard_error()
    output = io.TextIOWrapper(io.BytesIO(), "utf-8", "replace")
    errors.seek(0)
    errors.truncate()
    with ExitStack() as stack:
        stack.callback(os.close, own := os.dup(2))
        stack.callback(os.dup2, own, 2)
        os.dup2(errors.fileno(), 2)
        text = stack.enter_context(open(2, "w", 1, "utf-8", "replace", closefd=False))
        for change in (redirect_stdout(output), redirect_stderr(text), patch.multiple(process, **forkers)):
            stack.enter_context(change)
        # Playwright may have an event loop running in this thread.
        code = stack.enter_context(ThreadPoolExecutor()).submit(_exit_code, arguments).result()
    for file in (output, errors):
        file.seek(0)
    return subprocess.CompletedProcess(arguments, code, output.read(), errors.read().decode())
