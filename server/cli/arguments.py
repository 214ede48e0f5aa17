"""The options that several commands share."""

import argparse
from contextlib import suppress
from pathlib import Path

from ..problems import Problem
from ..runner.runs import TIME_LIMIT
from ..sources.scene import Scene
from ..sources.time_step import TIME_STEP, seconds_in, spelled
from ..teaching.library import LESSON_ORDER, Library


def scene_file(text: str) -> Path:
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
    return Library(scene_file(text)).own[0]


def _scene_or_folder(text: str) -> Scene | Path:
    return Path(text) if Path(text).is_dir() and text not in LESSON_ORDER else _scene(text)


def _frames(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"expected a whole number of frames, not {text!r}")
    return int(text)


def _first_frame(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text)):
        raise argparse.ArgumentTypeError(f"expected the number of a frame, from 1 up, not {text!r}")
    return int(text)


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) <= 86_400:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a number of seconds above 0 and up to a day, not {text!r}")


def _time_step(text: str) -> str:
    try:
        return spelled(seconds_in(text))
    except Problem as problem:
        raise argparse.ArgumentTypeError(str(problem).removeprefix(f"{TIME_STEP} ")) from None


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected name=value, such as commands=immediate, not {text!r}")
    return name.strip(), value


def add_time_limit(parser: argparse.ArgumentParser, default: float = TIME_LIMIT) -> None:
    parser.add_argument(
        "--time-limit",
        type=_seconds,
        default=default,
        metavar="SECONDS",
        help=f"for one frame; default: {default:g}",
    )


def add_time_step(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--time-step",
        type=_time_step,
        default="",
        metavar="SECONDS",
        help="the dt of each frame, such as 0.05 or 1/30; default: the scene's world.time_step",
    )


def add_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text")


def add_scene(parser: argparse.ArgumentParser, or_folder: bool = False, with_span: bool = True) -> None:
    add_time_limit(parser)
    add_time_step(parser)
    folder = "a folder, " if or_folder else ""
    parser.add_argument(
        "scene",
        type=_scene_or_folder if or_folder else _scene,
        help=f"a scene, a trace, a recording, a flecs world, {folder}or a lesson's name",
    )
    if with_span:
        _add_span(parser)
    add_settings(parser)


def add_two_scenes(parser: argparse.ArgumentParser) -> None:
    add_time_limit(parser)
    add_time_step(parser)
    parser.add_argument("left", type=_scene, help="a trace, a recording, a scene, or a lesson's name")
    parser.add_argument("right", type=_scene, help="the run to compare it with")
    _add_span(parser)
    add_settings(parser, "a switch or parameter, for both sides")


def add_frame(parser: argparse.ArgumentParser) -> None:
    about = "at the end of this frame, or 0 for the set-up; default: 3, or the last of a recording or a trace"
    parser.add_argument("--frame", type=_frames, metavar="N", help=about)


def _add_span(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--frames",
        type=_frames,
        metavar="N",
        help="how many frames to take; default: 3, or all of a saved recording or a trace",
    )
    parser.add_argument(
        "--first-frame", type=_first_frame, metavar="N", help="default: the first frame that there is"
    )


def frames_of(options: argparse.Namespace) -> int:
    frames: int = options.scene.default_frames if options.frames is None else options.frames
    return frames


def add_settings(parser: argparse.ArgumentParser, about: str = "a switch or parameter") -> None:
    parser.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help=about,
    )
