"""Load a scene file and read its parameters and tour. This runs the user's code, so only a worker does it."""

import inspect
import math
import os
import sys
import types
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, ForwardRef, Literal, get_args, get_origin

from ecstep.exercise import Exercise
from ecstep.signatures import signature_of

from ..problems import BrokenScene
from ..sources.settings import RESERVED, Parameter
from ..sources.source_text import source_of


def load_scene(path: Path, folder: str = "") -> tuple[Callable[..., object], object]:
    """Its scene function, and whatever it calls TOUR. With a folder, it looks for its data files there."""
    source = source_of(path)
    if folder:
        os.chdir(folder)
    module = sys.modules["__scene__"] = types.ModuleType("__scene__")
    module.__file__ = str(Path(folder, path.name) if folder else path)
    # Under PYTHONOPTIMIZE, the asserts of an exercise's check would otherwise be dropped.
    exec(compile(source, str(path), "exec", dont_inherit=True, optimize=0), vars(module))
    scene: Callable[..., object] | None = vars(module).get("scene")
    if not callable(scene):
        raise BrokenScene(f"{path.name} has no function called scene. Define one: def scene(world): ...")
    return scene, vars(module).get("TOUR", ())


def loaded_exercise() -> Exercise | None:
    """That of the scene which was loaded last. A scene may use the name EXERCISE for anything else."""
    declared = vars(sys.modules["__scene__"]).get("EXERCISE")
    return declared if isinstance(declared, Exercise) else None


def exercise_in(path: Path, folder: str) -> Exercise:
    load_scene(path, folder)
    if not (exercise := loaded_exercise()):
        raise BrokenScene(f"{path.name} has no EXERCISE = Exercise(...).")
    return exercise


def parameters_of(scene: Callable[..., object]) -> tuple[Parameter, ...]:
    declared = list(signature_of(scene).parameters.values())
    if not declared:
        raise BrokenScene("scene() must take the world as its first parameter: def scene(world): ...")
    namespace = getattr(scene, "__globals__", {})
    named = [one for one in declared[1:] if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
    return tuple(parameter for one in named if (parameter := _parameter(one, namespace)))


def _parameter(declared: inspect.Parameter, namespace: dict[str, Any]) -> Parameter | None:
    """None for a parameter that has no control on the page, and so keeps its default."""
    name, default = declared.name, declared.default
    if name in RESERVED:
        raise BrokenScene(f"The parameter name {name} is reserved for the address. Rename it in scene().")
    if default is declared.empty:
        raise BrokenScene(f"The parameter {name} of scene() needs a default value.")
    hint = _type_of(declared, namespace)
    least, most = -math.inf, math.inf
    if get_origin(hint) is Annotated:
        hint, *marks = get_args(hint)
        least, most = max([least, *_bounds(marks, "ge")]), min([most, *_bounds(marks, "le")])
    if get_origin(hint) is Literal:
        if default not in get_args(hint):
            raise BrokenScene(f"The default of {name} in scene() is not one of its Literal's values.")
        return Parameter(name, "choice", default, get_args(hint))
    if hint in (bool, int, float) and isinstance(default, int | float):
        if not least <= default <= most and not math.isnan(default):
            raise BrokenScene(f"The default of {name} in scene() lies outside its own bounds.")
        return Parameter(name, hint.__name__, hint(default), (), least, most)
    return None


def _type_of(declared: inspect.Parameter, namespace: dict[str, Any]) -> Any:
    """The default's type stands in for an annotation that is missing, or imported under TYPE_CHECKING."""
    hint = declared.annotation
    if isinstance(hint, str):
        try:
            hint = eval(hint, namespace)  # under `from __future__ import annotations`
        except (NameError, AttributeError):
            hint = declared.empty
    return type(declared.default) if hint is declared.empty or isinstance(hint, ForwardRef) else hint


def _bounds(marks: list[object], name: str) -> list[float]:
    """From marks such as `msgspec.Meta(ge=0, le=100)`."""
    return [float(bound) for mark in marks if isinstance(bound := getattr(mark, name, None), int | float)]
