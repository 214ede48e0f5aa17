"""The same jobs in esper and tcod-ecs."""

from dataclasses import dataclass

import esper
import tcod.ecs


@dataclass(slots=True)
class Position:
    x: float = 1.0
    y: float = 1.0


@dataclass(slots=True)
class Velocity:
    x: float = 1.0
    y: float = 1.0


class Moving:
    pass


def fresh_esper(count, *components):
    esper.clear_database()
    return [esper.create_entity(*(component() for component in components)) for _ in range(count)]


def esper_move(count):
    fresh_esper(count, Position, Velocity)

    def work():
        for _, (position, velocity) in esper.get_components(Position, Velocity):
            position.x += velocity.x * 0.5
            position.y += velocity.y * 0.5

    return work


def esper_singles(count):
    entities = fresh_esper(count, Position)

    def work():
        for entity in entities:
            esper.add_component(entity, Moving())
            esper.add_component(entity, Velocity(1.0, 0.0))
        for entity in entities:
            esper.remove_component(entity, Moving)
            esper.remove_component(entity, Velocity)

    return work


def tcod_tagging(luck):
    """It is handed the chosen tenth, so it pays only for tagging and untagging."""
    registry = tcod.ecs.Registry()
    chosen = []
    for value in luck.tolist():
        entity = registry.new_entity()
        entity.components[Position] = Position(value)
        if value < 0.1:
            chosen.append(entity)

    def work():
        for entity in chosen:
            entity.tags.add("Lucky")
        for entity in list(registry.Q.all_of(tags=["Lucky"])):
            entity.tags.remove("Lucky")

    return work


def _on_add(entity):
    pass


def esper_observed_adds(count):
    entities = fresh_esper(count, Position)
    esper.set_handler("on_add", _on_add)

    def work():
        for entity in entities:
            esper.add_component(entity, Moving())
            esper.dispatch_event("on_add", entity)

    return work
