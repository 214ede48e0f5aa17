"""`ecstep [FILE ... | FOLDER]`: listen, and open the browser."""

import argparse
import errno
import gc
import os
import re
import socket
import sys
import threading
import webbrowser
from difflib import get_close_matches
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

from ..room.access import LOOPBACK, Access, Proxy
from ..runner.runs import Runs
from ..teaching.library import Library
from .arguments import add_time_limit, add_time_step, scene_file
from .commands import COMMANDS
from .own_files import open_library

DEFAULT_PORT = 8327  # ECS on a phone's keypad


def _port(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"a port is a number from 0 to 65535, not {text!r}")
    return int(text)


def _proxy(text: str) -> Proxy:
    try:
        return Proxy.parse(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _host(text: str) -> str:
    host = text.strip().strip("[]")
    if not re.fullmatch(r"[A-Za-z0-9._-]+|[0-9A-Fa-f.:]*:[0-9A-Fa-f.]*:[0-9A-Fa-f.:]*", host):
        raise argparse.ArgumentTypeError(f"expected an address or a name with no port, not {text!r}")
    return host


def _file(text: str) -> Path:
    """A word that names no file may be a mistyped or misplaced command."""
    if not Path(text).exists():
        if text in COMMANDS:
            raise argparse.ArgumentTypeError(f"the command comes before its options: ecstep {text} ...")
        if not Path(text).suffix and (close := get_close_matches(text.lower(), COMMANDS, n=1)):
            raise argparse.ArgumentTypeError(f"there is no file or command {text}. Did you mean {close[0]}?")
    return Path(text) if Path(text).is_dir() else scene_file(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        type=_file,
        metavar="FILE",
        help="a Python scene, the trace of a flecs or Bevy game, a saved recording, or a flecs world as "
        "JSON; several, or a folder, make a course",
    )
    add_server_arguments(parser)
    parser.add_argument("--version", action="version", version=f"ecstep {version('ecstep')}")


def add_server_arguments(parser: argparse.ArgumentParser) -> None:
    add_time_limit(parser)
    add_time_step(parser)
    parser.add_argument("--port", type=_port, help=f"default: {DEFAULT_PORT}, or a free one if that is busy")
    parser.add_argument("--share", action="store_true", help="open a room, in which others follow your view")
    parser.add_argument(
        "--host", type=_host, help=f"the address to listen on; default: {LOOPBACK}, or all with --share"
    )
    parser.add_argument(
        "--proxy",
        type=_proxy,
        action="append",
        default=[],
        metavar="NAME",
        help="admit the name of a proxy in front of ecstep, such as ecs.example.edu",
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def listen(host: str, port: int | None) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, DEFAULT_PORT if port is None else port),
            family=socket.AF_INET6 if ":" in host else socket.AF_INET,
            dualstack_ipv6=host == "::" and socket.has_dualstack_ipv6(),
        )
    except (OSError, UnicodeError, TypeError) as error:  # the latter two for a name that cannot be encoded
        code = getattr(error, "errno", None)
        if code not in (errno.EADDRINUSE, errno.EACCES):
            sys.exit(f"ecstep: cannot listen on {host}: it is no address of this machine. Try --share alone.")
        if port is None:
            print(f"Port {DEFAULT_PORT} is busy, so ecstep takes a free one.", flush=True)
            return listen(host, 0)
        why = "it is already in use" if code == errno.EADDRINUSE else os.strerror(code)
        sys.exit(f"ecstep: cannot listen on port {port}: {why}. Choose another with --port, or leave it out.")
    # Connections inherit this. asyncio would not set it, and each small reply would then wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _announce(access: Access, port: int, url: str) -> None:
    print(f"ecstep is at {url} (Ctrl-C stops it)")
    if access.has_guests:
        print("That link makes its holder the presenter: keep it to yourself.")
        first, *others = access.guest_urls(port)
        print(f"{'The room joins at' if access.has_room else 'Guests come in at'} {first}")
        if others:
            print(f"On another network of this machine: {', '.join(others)}")
        if access.has_room:
            print("Share, on the page, shows the join link as a QR code.")
    sys.stdout.flush()


def run(options: argparse.Namespace) -> NoReturn:
    serve(options.files, options)


def serve(paths: list[Path], options: argparse.Namespace, library: Library | None = None) -> NoReturn:
    gc.set_threshold(50_000)  # more than a step holds for a moment, even on its way to a full room
    # Slow to import, and not needed for --help or a mistyped command.
    from ..room.archive import VoteArchive, votes_folder
    from ..web import app, server

    library = library or open_library(paths)
    host = options.host or ("0.0.0.0" if options.share else LOOPBACK)
    access = Access(host, options.share, options.proxy)
    if access.has_guests:
        server.allow_many_sockets()
    with listen(host, options.port) as listener:
        port = listener.getsockname()[1]
        url = access.own_url(port, library.first_url)
        _announce(access, port, url)
        if not options.no_browser:
            # The socket already listens, so the browser's request waits for the server to start.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        runs = Runs(options.time_limit, time_step=options.time_step)
        archive = VoteArchive(votes_folder(), paths) if access.has_room else None
        config = server.configured(app.create_app(library, runs, access, runs_ahead=True, archive=archive))
        gc.freeze()  # a full collection is a pause before a step, so leave out what lives for ever
        server.serve_until_interrupted(config, listener)
