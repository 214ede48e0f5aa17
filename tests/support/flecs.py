"""Small worlds in the format of flecs's ecs_world_to_json."""

import json

PREFAB, DISABLED, IS_A = "flecs.core.Prefab", "flecs.core.Disabled", "flecs.core.IsA"
AT_ORIGIN = {"Position": {"x": 0, "y": 0}}


def entity(id_, name=None, parent=None, tags=(), pairs=None, components=None, **more):
    keys = {"parent": parent, "name": name or f"#{id_}", "id": id_, "tags": list(tags), "pairs": pairs}
    return {key: value for key, value in {**keys, "components": components, **more}.items() if value}


def component(id_, name, parent=None, tags=(), pairs=None, **members):
    """Each member is given by its type's path, or by the name of one of flecs's primitives."""
    described = [
        {"name": key, "type": t if t[0].isupper() else f"flecs.meta.{t}"} for key, t in members.items()
    ]
    own = {"flecs.core.Component": {"size": 4, "alignment": 4}}
    if members:
        own["flecs.meta.struct"] = {"members": described}
    return entity(id_, name, parent, tags, pairs, own)


def under_parent(id_, name, parent, depth=1, components=AT_ORIGIN):
    stored = {"flecs.core.Parent": {"value": parent}, **components}
    return entity(id_, name, parent, pairs={"flecs.core.ParentDepth": f"@{depth}"}, components=stored)


BUILT_IN = [
    entity(260, "flecs", tags=["flecs.core.Module"]),
    entity(261, "core", "flecs", tags=["flecs.core.Module"]),
    entity(262, "Prefab", "flecs.core"),
    component(16, "Position", x="f32", y="f32"),
]


def harbour():
    """Six ships, two in each of three docks and three in each of two teams; a prefab; a disabled wreck."""
    docks = [entity(500 + number, f"Dock {number}") for number in range(3)]
    teams = [entity(510, "Team", tags=["flecs.core.Exclusive"]), entity(511, "Red"), entity(512, "Blue")]
    ships = [
        entity(
            520 + number,
            f"Ship{number}",
            f"Dock {number // 2}",
            pairs={"Team": ("Red", "Blue")[number % 2]},
            components={"Position": {"x": number + 0.5, "y": -number}},
        )
        for number in range(6)
    ]
    skipped = [
        entity(530, "Hull", tags=[PREFAB], components=AT_ORIGIN),
        entity(531, "<b>wreck</b>", tags=[DISABLED], components=AT_ORIGIN),
    ]
    return [*BUILT_IN, *docks, *teams, *ships, *skipped]


def fleets(count):
    """Fleets of ten ships with two parts each: about one table for every three entities."""
    results = [*BUILT_IN, component(17, "Velocity", x="f32", y="f32"), entity(500, "Frigate", tags=[PREFAB])]
    results += [entity(501, "Team"), *(entity(502 + number, f"Team{number}") for number in range(3))]
    id_ = 1_000
    while id_ < 1_000 + count:
        fleet = f"fleet{id_}"
        results.append(entity(id_, fleet))
        for ship in range(id_ + 1, id_ + 31, 3):
            pairs = {IS_A: "Frigate", "Team": f"Team{id_ % 3}"}
            moving = {"Position": {"x": ship / 8, "y": 1}, "Velocity": {"x": 1, "y": 0.25}}
            results.append(
                entity(ship, None, fleet, pairs=pairs, components=moving if ship % 2 else AT_ORIGIN)
            )
            results += [entity(ship + n, f"part{n}", f"#{ship}", components=AT_ORIGIN) for n in (1, 2)]
        id_ += 31
    return results


def write_world(folder, results, name="world"):
    path = folder / f"{name}.json"
    path.write_text(json.dumps({"results": results}), encoding="utf-8")
    return path
