/* A small world in C that has one of everything: prefabs, both hierarchies, pairs with data, a singleton,
 * sparse and DontFragment components, observers, an immediate system, a timer and a sorted query.
 * After each frame it prints what it holds, as lines of "frame entity component field=value ...".
 * The first argument is the number of workers. With a second, frames 3 and 4 are not recorded. */
#include <stdio.h>
#include <stdlib.h>

#define ECSTEP_IMPLEMENTATION
#include "ecstep.h"

ECS_STRUCT(Position, { float x; float y; });
ECS_STRUCT(Speed, { float value; });
ECS_STRUCT(Energy, { int32_t left; bool is_low; });
ECS_STRUCT(Carries, { uint8_t amount; });
ECS_STRUCT(Weather, { double wind; });
ECS_STRUCT(Mood, { int16_t level; });
ECS_STRUCT(Age, { int32_t frames; });
typedef struct { uint32_t bits; } Secret; /* it has no reflection data */

ECS_COMPONENT_DECLARE(Secret);
ECS_TAG_DECLARE(Tired);
ECS_TAG_DECLARE(Mourned);

static ecs_entity_t worker_ant, nest, crumb, queen;

static void Walk(ecs_iter_t *it) {
    Position *position = ecs_field(it, Position, 0);
    const Speed *speed = ecs_field(it, Speed, 1);
    const Weather *weather = ecs_field(it, Weather, 2);
    for (int i = 0; i < it->count; i ++) {
        position[i].x += speed[ecs_field_is_self(it, 1) ? i : 0].value * it->delta_time;
        position[i].y += (float)weather->wind;
    }
}

static void Tire(ecs_iter_t *it) {
    Energy *energy = ecs_field(it, Energy, 0);
    for (int i = 0; i < it->count; i ++) {
        energy[i].is_low = -- energy[i].left < 3;
        if (energy[i].left == 2) {
            ecs_add(it->world, it->entities[i], Tired);
            ecs_set(it->world, it->entities[i], Mood, {-4});
        } else if (energy[i].left == 0) {
            ecs_delete(it->world, it->entities[i]);
        }
    }
}

static void Hatch(ecs_iter_t *it) {
    ecs_entity_t ant = ecs_new_w_pair(it->world, EcsIsA, worker_ant);
    ecs_set(it->world, ant, Position, {0, 0});
    ecs_set(it->world, ant, Energy, {4, false});
    ecs_set(it->world, ant, EcsParent, {nest});
}

/* It has its own loop. */
static void Gather(ecs_iter_t *it) {
    while (ecs_query_next(it)) {
        Carries *carries = ecs_field(it, Carries, 0);
        for (int i = 0; i < it->count; i ++) {
            carries[i].amount ++;
        }
    }
}

static void Grow(ecs_iter_t *it) {
    for (int i = 0; i < it->count; i ++) {
        ecs_field_at(it, Age, 0, i)->frames ++;
    }
}

static void Rank(ecs_iter_t *it) {
    (void)it;
}

static int by_x(ecs_entity_t a, const void *first, ecs_entity_t b, const void *second) {
    float one = ((const Position*)first)->x, other = ((const Position*)second)->x;
    return one == other ? (a > b) - (a < b) : (one < other) - (one > other);
}

static void Rest(ecs_iter_t *it) {
    ecs_defer_suspend(it->world);
    if (ecs_get_world_info(it->world)->frame_count_total == 1) {
        ecs_set_pair(it->world, queen, Carries, crumb, {10});
    }
    ecs_defer_resume(it->world);
}

static void Yawn(ecs_iter_t *it) {
    for (int i = 0; i < it->count; i ++) {
        ecs_set(it->world, it->entities[i], Speed, {0.5f});
    }
}

static void Mourn(ecs_iter_t *it) {
    if (ecs_is_alive(it->world, queen) && !ecs_should_quit(it->world)) {
        ecs_add(it->world, queen, Mourned);
    }
}

static void print_world(ecs_world_t *world, int frame) {
    ecs_entities_t all = ecs_get_entities(world);
    for (int i = 0; i < all.alive_count; i ++) {
        ecs_entity_t ant = all.ids[i];
        char start[48];
        snprintf(start, sizeof start, "%d %llu", frame, (unsigned long long)ant);
        if (ecs_owns(world, ant, Position)) {
            const Position *position = ecs_get(world, ant, Position);
            printf("%s Position x=%.9g y=%.9g\n", start, position->x, position->y);
            printf("%s row %d\n", start, (int)ECS_RECORD_TO_ROW(ecs_record_find(world, ant)->row));
            printf("%s parent %llu\n", start, (unsigned long long)ecs_get_parent(world, ant));
        }
        if (ecs_owns(world, ant, Speed)) printf("%s Speed value=%.9g\n", start, ecs_get(world, ant, Speed)->value);
        if (ecs_owns(world, ant, Energy)) {
            const Energy *energy = ecs_get(world, ant, Energy);
            printf("%s Energy left=%d is_low=%d\n", start, energy->left, energy->is_low);
        }
        if (ecs_has_pair(world, ant, ecs_id(Carries), crumb)) {
            printf("%s Carries amount=%d\n", start, ecs_get_pair(world, ant, Carries, crumb)->amount);
        }
        if (ecs_owns(world, ant, Weather)) printf("%s Weather wind=%.17g\n", start, ecs_get(world, ant, Weather)->wind);
        if (ecs_has(world, ant, Mood)) printf("%s Mood level=%d\n", start, ecs_get(world, ant, Mood)->level);
        if (ecs_has(world, ant, Age)) printf("%s Age frames=%d\n", start, ecs_get(world, ant, Age)->frames);
        if (ecs_owns(world, ant, Secret)) printf("%s Secret bytes=%u\n", start, ecs_get(world, ant, Secret)->bits);
        if (ecs_owns(world, ant, Tired)) printf("%s Tired\n", start);
        if (ecs_owns(world, ant, Mourned)) printf("%s Mourned\n", start);
    }
}

static ecs_entity_t in_phase(ecs_world_t *world, const char *name, ecs_entity_t phase) {
    return ecs_entity(world, {.name = name, .add = ecs_ids(ecs_dependson(phase))});
}

int main(int argc, char **argv) {
    ecs_world_t *world = ecs_init();
    ECS_META_COMPONENT(world, Position);
    ECS_META_COMPONENT(world, Speed);
    ECS_META_COMPONENT(world, Energy);
    ECS_META_COMPONENT(world, Carries);
    ECS_META_COMPONENT(world, Weather);
    ECS_META_COMPONENT(world, Mood);
    ECS_META_COMPONENT(world, Age);
    ECS_COMPONENT_DEFINE(world, Secret);
    ECS_TAG_DEFINE(world, Tired);
    ECS_TAG_DEFINE(world, Mourned);
    ecs_add_pair(world, ecs_id(Speed), EcsOnInstantiate, EcsInherit);
    ecs_add_id(world, ecs_id(Weather), EcsSingleton);
    ecs_add_id(world, ecs_id(Mood), EcsDontFragment);
    ecs_add_id(world, ecs_id(Age), EcsSparse);
    ecs_singleton_set(world, Weather, {0.25});

    worker_ant = ecs_entity(world, {.name = "WorkerAnt", .add = ecs_ids(EcsPrefab)});
    ecs_set(world, worker_ant, Speed, {2});
    nest = ecs_entity(world, {.name = "Nest"});
    crumb = ecs_entity(world, {.name = "Crumb"});
    queen = ecs_entity(world, {.name = "Queen"});
    ecs_set(world, queen, Secret, {0xC0FFEE});
    ecs_set(world, queen, Age, {100});
    for (int i = 0; i < 6; i ++) {
        char name[16];
        snprintf(name, sizeof name, "Ant%d", i);
        ecs_entity_t ant = ecs_entity(world, {.name = name, .parent = i < 4 ? nest : queen});
        ecs_add_pair(world, ant, EcsIsA, worker_ant);
        ecs_set(world, ant, Position, {(float)i, 0});
        ecs_set(world, ant, Energy, {3 + i, false});
        ecs_set_pair(world, ant, Carries, crumb, {0});
    }

    ECS_OBSERVER(world, Yawn, EcsOnAdd, Tired, Position);
    ecs_observer(world, {
        .entity = ecs_entity(world, {.name = "Mourn"}),
        .query.terms = {{.id = ecs_id(Energy)}}, .events = {EcsOnRemove}, .callback = Mourn});
    ecs_system(world, {
        .entity = in_phase(world, "Walk", EcsOnUpdate),
        .query.expr = "Position, [in] Speed, [in] Weather", .callback = Walk, .multi_threaded = true});
    ecs_system(world, {
        .entity = in_phase(world, "Tire", EcsOnUpdate),
        .query.expr = "Energy", .callback = Tire, .multi_threaded = true});

    ecstep_record(world); /* some systems are older than this call, and some are newer */

    ecs_system(world, {.entity = in_phase(world, "Hatch", EcsOnValidate), .callback = Hatch, .rate = 2});
    ecs_system(world, {.entity = in_phase(world, "Gather", EcsOnValidate), .query.expr = "(Carries, *)", .run = Gather});
    ecs_system(world, {.entity = in_phase(world, "Grow", EcsOnValidate), .query.expr = "Age", .callback = Grow});
    ecs_system(world, {.entity = in_phase(world, "Rest", EcsPostUpdate), .callback = Rest, .immediate = true});
    ecs_system(world, {
        .entity = in_phase(world, "Rank", EcsOnStore), .callback = Rank,
        .query = {.expr = "[in] Position", .order_by = ecs_id(Position), .order_by_callback = by_x}});
    ecs_system(world, {
        .entity = in_phase(world, "Kin", EcsOnStore), .query.expr = "(ChildOf, $home), Age($home)", .callback = Rank});
    ecs_set_threads(world, argc > 1 ? atoi(argv[1]) : 1);

    for (int frame = 1; frame <= 6; frame ++) {
        if (argc > 2 && frame == 3) ecstep_stop(world);
        if (argc > 2 && frame == 5) ecstep_start(world);
        ecs_progress(world, 0.5f);
        print_world(world, frame);
        if (frame == 1) ecs_singleton_set(world, Weather, {-0.5});
        if (frame == 2) ecs_get_mut(world, queen, Secret)->bits ++; /* nothing tells flecs of this */
        if (frame == 5) {
            ecs_delete(world, nest);
            nest = queen;
        }
    }
    return ecs_fini(world);
}
