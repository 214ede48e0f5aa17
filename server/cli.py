"""The `ecstep` command."""

import argparse
import errno
import io
import os
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import uvicorn

from ecstep import EcsError, load
from ecstep.analysis.finding import KINDS

from .app import create_app
from .runner.runs import TIME_LIMIT, Runs
from .scenes import LESSON_ORDER, Library, Scene
from .terminal import CANNOT_RUN, run_command

HOST = "127.0.0.1"
DEFAULT_PORT = 8327  # ECS on a phone's keypad
MOST_MESSAGE_BYTES = 2**20
COMMANDS = {
    "trace": "Print its steps.",
    "check": "Print its findings; exit 1 on a warning, 2 if it cannot run.",
}


def _port(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"a port is a number from 0 to 65535, not {text!r}")
    return int(text)


def _scene_file(text: str) -> Path:
    path = Path(text)
    if not path.is_file():
        raise argparse.ArgumentTypeError(
            f"{text} is a folder" if path.is_dir() else f"there is no file {text}"
        )
    return path


def _scene(text: str) -> Scene:
    if text in LESSON_ORDER and not Path(text).is_file():
        return Library().find(text)
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(
            f"there is no file {text}, and the lessons are {', '.join(LESSON_ORDER)}"
        )
    return Library(_scene_file(text)).own[0]


def _frames(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"expected a whole number of frames, not {text!r}")
    return int(text)


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) <= 86_400:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a number of seconds above 0 and up to a day, not {text!r}")


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected name=value, such as commands=immediate, not {text!r}")
    return name.strip(), value


def _new_parser(name: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=name, description=description, allow_abbrev=False)
    parser.add_argument(
        "--time-limit",
        type=_seconds,
        default=TIME_LIMIT,
        metavar="SECONDS",
        help=f"for one frame; default: {TIME_LIMIT:g}",
    )
    return parser


def _serve_parser() -> argparse.ArgumentParser:
    parser = _new_parser("ecstep", "Step through the frames of an ECS in the browser.")
    parser.epilog = " ".join(f"`ecstep {name} SCENE`: {about}" for name, about in COMMANDS.items())
    parser.add_argument("file", nargs="?", type=_scene_file, help="a scene or a saved recording")
    parser.add_argument("--port", type=_port, help=f"default: {DEFAULT_PORT}, or a free one if that is busy")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument("--version", action="version", version=f"ecstep {version('ecstep')}")
    return parser


def _terminal_parser(command: str) -> argparse.ArgumentParser:
    parser = _new_parser(f"ecstep {command}", COMMANDS[command])
    parser.set_defaults(command=command)
    parser.add_argument("scene", type=_scene, help="a scene, a saved recording, or a lesson's name")
    parser.add_argument("--frames", type=_frames, metavar="N", help="default: 3, or all of a saved recording")
    parser.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a switch or parameter",
    )
    parser.add_argument("--format", choices=("text", "json"), default="text")
    if command == "check":
        parser.add_argument(
            "--ignore",
            choices=list(KINDS),
            action="append",
            default=[],
            metavar="KIND",
            help=", ".join(KINDS),
        )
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


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a narrow console must not choke on a name
    if sys.argv[1:2] and sys.argv[1] in COMMANDS:
        options = _terminal_parser(sys.argv[1]).parse_args(sys.argv[2:])
        try:
            code = run_command(options.scene, options)
            sys.stdout.flush()
        except BrokenPipeError:  # as under `| head`
            os._exit(0)
        except KeyboardInterrupt:
            code = 130
        sys.exit(code)
    serve(_serve_parser().parse_args())


def serve(options: argparse.Namespace) -> None:
    library = Library(*filter(None, [options.file]))
    if library.own and library.own[0].is_saved:
        try:
            load(options.file)
        except EcsError as error:
            print(f"ecstep: {error.problem}", file=sys.stderr)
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
