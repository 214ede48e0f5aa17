// Uses the forms of id and term, the timer and the observer's write that the other traces lack.
#define ECSTEP_IMPLEMENTATION
#include "ecstep.h"

typedef struct { float height; } Size;
typedef struct { int litres; } Water;
ECS_COMPONENT_DECLARE(Size);
ECS_COMPONENT_DECLARE(Water);
ECS_TAG_DECLARE(Tall);

static void Grow(ecs_iter_t *it) {
    Size *size = ecs_field(it, Size, 0);
    for (int row = 0; row < it->count; row++) {
        size[row].height += 1;
    }
}

static void Rain(ecs_iter_t *it) {
    for (int row = 0; row < it->count; row++) {
        ecs_set(it->world, it->entities[row], Water, {50});
        ecs_add(it->world, it->entities[row], Tall);
    }
}

static void Spill(ecs_iter_t *it) {
    Water *water = ecs_field(it, Water, 0);
    for (int row = 0; row < it->count; row++) {
        water[row].litres = water[row].litres > 9 ? 9 : water[row].litres;
    }
}

static void Look(ecs_iter_t *it) { (void)it; }

int main(void) {
    ecs_world_t *world = ecs_init();
    ecstep_record(world);
    ECS_COMPONENT_DEFINE(world, Size);
    ECS_COMPONENT_DEFINE(world, Water);
    ECS_TAG_DEFINE(world, Tall);
    ECS_TAG(world, Shades);
    ECS_TAG(world, Weed);
    ecs_struct(world, {.entity = ecs_id(Size), .members = {{.name = "height", .type = ecs_id(ecs_f32_t)}}});
    ecs_struct(world, {.entity = ecs_id(Water), .members = {{.name = "litres", .type = ecs_id(ecs_i32_t)}}});
    ecs_add_id(world, ecs_id(Water), EcsCanToggle);
    ecs_add_pair(world, ecs_id(Size), EcsOnInstantiate, EcsInherit);

    ECS_SYSTEM(world, Grow, EcsOnUpdate, [inout] Size(self), ?Size(cascade ChildOf));
    ecs_system(world, {
        .entity = ecs_entity(world, {.name = "Rain", .add = ecs_ids(ecs_dependson(EcsOnUpdate))}),
        .query.expr = "[filter] Size, [none] !Weed, [out] *(), [out] Water()", .callback = Rain, .interval = 2});
    ECS_SYSTEM(world, Look, EcsPostUpdate, [in] Tall || Weed, (Shades, _));
    ECS_OBSERVER(world, Spill, EcsOnSet, Water);

    ecs_entity_t seed = ecs_entity(world, {.name = "Seed", .add = ecs_ids(EcsPrefab)});
    ecs_set(world, seed, Size, {1});
    ecs_auto_override(world, seed, Size);
    ecs_entity_t oak = ecs_entity(world, {.name = "Oak", .add = ecs_ids(ecs_isa(seed))});
    ecs_entity_t moss = ecs_entity(world, {.name = "Moss", .parent = oak, .add = ecs_ids(Weed)});
    ecs_set(world, moss, Size, {0.25f});
    ecs_set(world, moss, Water, {3});
    ecs_enable_component(world, moss, Water, false);
    ecs_add_pair(world, oak, Shades, moss);

    for (int frame = 0; frame < 4; frame++) {
        ecs_progress(world, 1);
        ecs_set_name(world, moss, frame ? "Lichen" : "Moss");
    }
    return ecs_fini(world);
}
