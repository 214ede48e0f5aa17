"""What flecs has and ecstep lacks or spells otherwise. Using such a name raises an error that says which."""

from collections.abc import Callable, Mapping
from functools import partial
from inspect import getattr_static
from types import FunctionType
from typing import Any, NoReturn, TypeVar

from ..errors import EcsError, UnknownFieldError, suggestion
from ..signatures import signature_of

Class = TypeVar("Class", bound=type)


def _lacks(feature: str, remedy: str = "") -> str:
    return f"ecstep does not support flecs's {feature}. {remedy}".strip()


_SLOTS = _lacks("prefab slots", "Find the copy among the instance's children(), by its name or a tag.")
_OVERRIDE = _lacks("auto_override", 'Declare the component with on_instantiate="override", the default.')
_POINTER = "ecstep gives no pointer to a value. Read it with get(), and write it with set()."
_DEFER = _lacks(
    "manual deferring", "A staged system queues its changes, and elsewhere they are made at once."
)
_ORDER = _lacks("order_by", "Sort the rows yourself, for example with np.argsort.")
_GROUP = _lacks("group_by", "For the depths of a hierarchy, use a term with cascade.")
_CHANGES = _lacks("change detection", "Use an OnSet observer, or a tag.")
_VARIABLES = _lacks("query variables", "Use a (Relationship, *) term, and it.target().")
_PIPELINE = _lacks("custom pipelines and phases", "Use the eight phases, such as OnUpdate.")
_TIMER = _lacks("timer entities", "Give the system an interval or a rate.")
_SCOPE = _lacks("scopes and modules", "Use a Python function, and child_of().")
_JSON = _lacks("JSON functions", "To look at a world that flecs saved, run `ecstep world.json`.")
_SINGLETON = "A singleton has an entity of its own, as in world.singleton(Gravity).set(Gravity, g=9.8)."
_LOOP = "Loop over the query, as in `for it in world.query(...)`, and then over `it`."
_TOGGLE = _lacks("toggled components", "Use a bool field, or a DontFragment tag.")

# For each class, the names in groups, and the message for each group.
_MEMBERS = {
    "world": {
        "set get try_get get_mut ensure add remove has modified": _SINGLETON,
        "defer defer_begin defer_end defer_suspend defer_resume is_deferred": _DEFER,
        "readonly_begin readonly_end": _DEFER,
        "merge get_stage async_stage set_stage_count set_task_threads": _lacks(
            "manual stages", "Use set_threads()."
        ),
        "pipeline set_pipeline get_pipeline run_pipeline frame_begin frame_end": _PIPELINE,
        "timer randomize_timers": _TIMER,
        "module import_ scope set_scope": _SCOPE,
        "to_json from_json": _JSON,
        "script script_run script_run_file": _lacks("script language"),
        "query_builder": "A query is text, as in world.query('Position, [in] Velocity').",
        "each": _LOOP,
        "count": "Count with a query, as in world.query('Position').count().",
        "pair": "A pair is a tuple, such as (Likes, bob).",
        "delete_with remove_all": "Loop over a query, and call delete() or remove() on it.select(...).",
        "set_target_fps set_time_scale app quit should_quit": _lacks("main loop", "Set world.time_step."),
        "delta_time": "The time step is it.dt in a system, and world.time_step outside.",
        "make_alive set_entity_range get_alive": _lacks("choice of entity ids", "Keep the Entity itself."),
        "is_alive is_valid exists": "Ask the entity, as in entity.is_alive().",
    },
    "entity": {
        "slot slot_of": _SLOTS,
        "auto_override set_auto_override override": _OVERRIDE,
        "get_mut try_get_mut ensure get_ref": _POINTER,
        "try_get": "Use get(), which returns None where the component is missing.",
        "emplace assign insert": "Use set().",
        "set_second get_second add_second": "Give a pair as a tuple, as in set((Eats, apple), amount=1).",
        "destruct": "Use delete().",
        "is_valid": "Use is_alive().",
        "enabled": "Use has(Disabled).",
        "clone": _lacks("clone", "Make a prefab, and use is_a()."),
        "depends_on": _PIPELINE,
        "scope": _SCOPE,
        "observe": _lacks("observers of one entity", "Give it a tag, and use world.observer()."),
        "enqueue": "Use emit(), which is queued inside a system.",
        "target_for": _lacks("target_for", "Use owns(), or it.src() in a system."),
        "set_name set_alias": _lacks("renaming", "Give the name to world.entity()."),
        "lookup path": "Use world.lookup('Parent.Child'), children() and parent().",
        "depth": _lacks("depth", "Count the calls of parent()."),
        "each table": "An entity's ids are in its `type`, and its pairs in targets().",
        "mut": "An Entity needs no stage. Change it directly.",
        "set_child_order": _lacks("ordered children"),
        "to_json from_json": _JSON,
    },
    "iter": {
        "delta_time delta_system_time": "Use it.dt.",
        "count": "Use len(it).",
        "is_self": "Use it.src(index), which is None for the rows' own values.",
        "is_set": "Use it.field(index), which is None for an absent term.",
        "field_at": "Index the view, as in it.field(0).x[row].",
        "pair id event_id": "Use it.target(Relationship) for the target that a wildcard matched.",
        "world": "Use the `world` that the scene was given.",
        "next each": "The function is called once for each table. Loop over `it` for its rows.",
        "changed skip": _CHANGES,
        "group_id": _GROUP,
        "get_var set_var": _VARIABLES,
        "param ctx": _lacks("contexts and events that carry data", "Use a variable of the scene."),
        "targets": "Use it.target(Relationship) in a (Relationship, *) term, or targets() on an entity.",
        "entities": "Loop over `it`, or use it.entity(row).",
        "is_readonly field_count term_index column_index size": "The query's text says what each term gives.",
        "system": "The function knows which system it is. Use it.event in an observer.",
        "range fini": "Use range(len(it)) for the rows. A callback needs no ending.",
        "table type other_table": "Use the `type` of it.entity(0).",
    },
    "query": {
        "each run iter find": _LOOP,
        "is_true": "Use first(), which is None if nothing matches.",
        "order_by": _ORDER,
        "group_by set_group group_info": _GROUP,
        "changed detect_changes": _CHANGES,
        "set_var find_var": _VARIABLES,
        "page worker": _lacks("paged iterators", "For workers, give a system multi_threaded=True."),
    },
    "system": {
        "run run_worker": _lacks(
            "running of one system by hand",
            "Call the function for each table, as in `for it in world.query(...): Move(it)`.",
        ),
        "enable disable destruct": _lacks(
            "disabling of systems", "Return early from the function, or give its query a tag."
        ),
        "interval rate set_tick_source start stop": _TIMER,
        "add depends_on": _PIPELINE,
        "query": "Ask the world, as in world.query('Position').",
    },
    "options": {
        "order_by": _ORDER,
        "group_by": _GROUP,
        "tick_source": _TIMER,
        "kind": "The phase is given as phase=OnUpdate.",
        "detect_changes": _CHANGES,
        "cached cache_kind": "Every query in ecstep is cached.",
        "ctx": _lacks("contexts", "Use a variable of the scene."),
    },
    "imports": {
        "SlotOf": _SLOTS,
        "CanToggle": _TOGGLE,
        "DependsOn OnStart": _PIPELINE,
        "OnInstantiate Inherit Override DontInherit": 'Write on_instantiate="inherit" in the declaration.',
        "Exclusive": "Write exclusive=True in world.relationship().",
        "DontFragment Sparse Union": "Write dont_fragment=True in the declaration.",
        "Singleton": "Write singleton=True in world.component().",
        "OnDeleteTarget": 'Write on_delete_target="delete" in world.relationship().',
        "OnTableCreate OnTableDelete": _lacks("table events"),
        "Symmetric Transitive Reflexive Traversable Acyclic OneOf With": _lacks("trait {name}"),
        "Final OnDelete PairIsTag OrderedChildren": _lacks("trait {name}"),
    },
}
_TRAITS = "symmetric transitive reflexive traversable acyclic one_of with_ final on_delete can_toggle sparse"


def _messages(subject: str) -> dict[str, str]:
    groups = _MEMBERS[subject].items()
    return {name: message.replace("{name}", name) for names, message in groups for name in names.split()}


class _Refusal:
    """A __getattr__ would do the same, but it slows down every other member of its class."""

    def __init__(self, message: str) -> None:
        self.message = message

    def __get__(self, instance: object, owner: type | None = None) -> NoReturn:
        raise UnknownFieldError(self.message)


def refusing(subject: str) -> Callable[[Class], Class]:
    def decorate(cls: Class) -> Class:
        for name, message in _messages(subject).items():
            if name in vars(cls):
                raise TypeError(f"{cls.__name__}.{name} exists, so it must not be listed as missing.")
            setattr(cls, name, _Refusal(f"{cls.__name__} has no {name}. {message}"))
        return cls

    return decorate


def refuse_system_members(callback: object) -> None:
    """In flecs a system is an object, and in ecstep it stays the program's own function."""
    if isinstance(callback, FunctionType):
        for name, message in _messages("system").items():
            vars(callback).setdefault(name, partial(_refuse, f"A system has no {name}(). {message}"))


def _refuse(message: str, /, *_: object, **__: object) -> NoReturn:
    raise EcsError(message)


def members_of(handle: object) -> list[str]:
    """Return the public names that it really has."""
    kind = type(handle)
    return [
        name for name in dir(kind) if name[0] != "_" and not isinstance(getattr_static(kind, name), _Refusal)
    ]


def refuse_options(function: Callable[..., object], options: Mapping[str, Any]) -> None:
    """These are the keywords that the function does not take."""
    refuse_traits(options)
    for name in options:
        hint = _messages("options").get(name) or suggestion(name, signature_of(function).parameters).strip()
        raise EcsError(f"{function.__name__}() has no option {name}. {hint}".strip())


def refuse_traits(fields: Mapping[str, Any]) -> None:
    for name, value in fields.items():
        if name in _TRAITS.split() and not isinstance(value, type):
            raise EcsError(_TOGGLE if name == "can_toggle" else _lacks(f"trait {name}"))


def refuse_toggles(components: tuple[object, ...]) -> None:
    if components:
        raise EcsError(_TOGGLE)


def refuse_import(name: str) -> Exception:
    """Python would replace an AttributeError by an ImportError of its own, and so hide the message."""
    if message := _messages("imports").get(name):
        return ImportError(f"ecstep has no {name}. {message}")
    return AttributeError(f"module 'ecstep' has no attribute {name!r}")
