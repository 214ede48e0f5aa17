"""`ecstep [FILE]`: listen, and open the browser."""

import argparse
import errno
import os
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from importlib.metadata import version

import uvicorn

from ecstep import EcsError, load

from .app import create_app
from .arguments import CANNOT_RUN, new_parser, scene_file
from .console import complain, progress_line
from .runner.flecs_run import survey_of
from .runner.runs import Runs
from .scenes import Library, Scene

HOST = "127.0.0.1"
DEFAULT_PORT = 8327  # ECS on a phone's keypad
MOST_MESSAGE_BYTES = 2**20


def _port(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"a port is a number from 0 to 65535, not {text!r}")
    return int(text)


def _parser(epilog: str) -> argparse.ArgumentParser:
    parser = new_parser("ecstep", "Step through the frames of an ECS in the browser.")
    parser.epilog = epilog
    parser.add_argument(
        "file", nargs="?", type=scene_file, help="a scene, a saved recording, or a flecs world as JSON"
    )
    parser.add_argument("--port", type=_port, help=f"default: {DEFAULT_PORT}, or a free one if that is busy")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument("--version", action="version", version=f"ecstep {version('ecstep')}")
    return parser


def listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            print(f"Port {DEFAULT_PORT} is busy, so ecstep takes a free one.", flush=True)
            return listen(0)
        why = "it is already in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0)
        sys.exit(f"ecstep: cannot listen on port {port}: {why}. Choose another with --port, or leave it out.")


def _read_ahead(scene: Scene) -> None:
    """A file that cannot be opened should say so here, not in the browser."""
    if scene.is_saved:
        load(scene.path)
    elif scene.is_flecs:
        with progress_line() as progress:
            warnings = survey_of(scene, progress).saved.warnings
        for warning in warnings:
            complain(f"warning: {warning}")


def main(arguments: list[str], epilog: str) -> None:
    options = _parser(epilog).parse_args(arguments)
    library = Library(*filter(None, [options.file]))
    try:
        for scene in library.own:
            _read_ahead(scene)
    except EcsError as error:
        complain(error.problem)
        sys.exit(CANNOT_RUN)
    with listen(options.port) as listener:
        url = f"http://{HOST}:{listener.getsockname()[1]}{library.own[0].url if library.own else '/'}"
        print(f"ecstep is at {url} (Ctrl-C stops it)", flush=True)
        if not options.no_browser:
            # The socket already listens, so the browser's request waits for the server to start.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        config = uvicorn.Config(
            create_app(library, Runs(options.time_limit)),
            log_level="warning",
            ws="websockets-sansio",
            ws_max_size=MOST_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=1,
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
