"""`ecstep run -- PROGRAM [ARGUMENT ...]`: start a game with recording on, and open it live."""

import os
import shlex
import subprocess
import threading
import time
from argparse import REMAINDER, ArgumentParser, Namespace
from itertools import count
from pathlib import Path

from ecstep import EcsError
from ecstep.recording.locks import is_held

from ..sources.files import Stamp, stamp_of
from ..sources.game import Game
from ..sources.kinds import SOURCES
from ..sources.trace import Trace
from ..teaching.library import Library
from .commands import CANNOT_RUN
from .console import complain, printable
from .serve import add_server_arguments, serve

_LOOK_SECONDS = 0.05
_HINT_SECONDS = 10
_LAUNCHER_SECONDS = 1  # for a script that has left the game to start in the background
_TRACES = [one for one in SOURCES if issubclass(one, Trace)]


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "ecstep run [OPTION ...] -- PROGRAM [ARGUMENT ...]"
    parser.add_argument("command", nargs=REMAINDER, metavar="PROGRAM", help="the game, or what starts it")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="the trace to write; default: ECSTEP_TRACE, or game.trace, or game-2.trace if that exists",
    )
    parser.add_argument("--paused", action="store_true", help="pause the game after its first frame")
    add_server_arguments(parser)


def run(options: Namespace) -> int:
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    trace = options.output or Path(os.environ.get("ECSTEP_TRACE", "").strip() or _free_name())
    if problem := _why_not(command, trace):
        complain(problem)
        return CANNOT_RUN
    before, game = stamp_of(trace), Game(Path(command[0]).name, options.paused)
    settings = {"ECSTEP_TRACE": str(trace.absolute()), "ECSTEP_CONTROL": game.control_path}
    try:
        try:
            game.exit_code = subprocess.Popen(command, env=os.environ | settings).poll
        except OSError as error:
            complain(_why_not_started(command[0], error))
            return CANNOT_RUN
        if isinstance(library := _first_frame(game, trace, before), str):
            complain(library)
            return CANNOT_RUN
        if any(one.is_builder(game.name) for one in _TRACES):  # the build is over
            game.name = "The game"
        print(printable(f"{game.name} is recorded in {trace.absolute()}, which is kept."), flush=True)
        library.own[0].game = game
        threading.Thread(target=_tell_of_end, args=(game, trace), daemon=True).start()
        serve([trace], options, library)
    finally:
        game.release()


def _free_name() -> str:
    names = ("game.trace" if number == 1 else f"game-{number}.trace" for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _why_not(command: list[str], trace: Path) -> str:
    if not command or not command[0]:
        return "name the game after two dashes, as in: ecstep run -- ./game"
    if trace.is_dir() or not os.access(trace if trace.exists() else trace.parent, os.W_OK):
        return f"cannot write the trace {trace}. Name another file with -o."
    return f"another program is recording to {trace}. Name another file with -o." if is_held(trace) else ""


def _why_not_started(program: str, error: OSError) -> str:
    if not isinstance(error, FileNotFoundError):
        return f"cannot start {program}: {error.strerror}."
    if not Path(program).is_file():
        return f"there is no program {program}."
    if Path(program).name == program:
        return f"there is no program {program} on the PATH. For the one in this folder, write ./{program}"
    return f"cannot start {program}: the interpreter or loader that it names is missing."


def _first_frame(game: Game, trace: Path, before: Stamp) -> Library | str:
    """Wait for as long as the process runs, since it may be a build. Return why there is no frame, if so."""
    hint_at, give_up_at, problem = time.monotonic() + _HINT_SECONDS, None, ""
    while True:
        if give_up_at is None and game.outcome:
            give_up_at = time.monotonic() + (0 if game.exit_code() else _LAUNCHER_SECONDS)
        if stamp_of(trace) not in (None, before):
            try:
                (library := Library(trace)).own[0].read_ahead(lambda progress: None)
                return library
            except EcsError as error:
                problem = error.problem
        if give_up_at is not None and time.monotonic() >= give_up_at and not is_held(trace):
            if problem:
                return f"{game.name} {game.outcome}. {problem}"
            hint = "" if game.exit_code() else f" {_how_to_record(game)}"
            return f"{game.name} {game.outcome}, and has recorded nothing.{hint}"
        if time.monotonic() > hint_at:
            hint_at = float("inf")
            why = problem or f"That is as it should be while it is being built. {_how_to_record(game)}"
            complain(f"{game.name} has recorded no frame yet, so ecstep goes on waiting. {why}")
        time.sleep(_LOOK_SECONDS)


def _how_to_record(game: Game) -> str:
    likely = [one for one in _TRACES if one.is_builder(game.name) or Path(one.project_file).is_file()]
    return " ".join(one.how_to_record for one in likely or _TRACES)


def _tell_of_end(game: Game, trace: Path) -> None:
    while not game.outcome or is_held(trace):  # the process may be only a launcher
        time.sleep(_LOOK_SECONDS)
    again = f"Its trace is kept, and `ecstep {shlex.quote(str(trace))}` opens it again."
    print(printable(f"{game.name} {game.outcome}. {again}"), flush=True)
