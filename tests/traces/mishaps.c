/* A program that crashes in the frame that its second argument names, where its first says.
 * Wolves are born and die all the time, so its ids and tables keep changing. It prints them after each frame. */
#include "flecs.h"
#define ECSTEP_IMPLEMENTATION
#include "ecstep.h"

typedef struct { int years; } Age;
ECS_COMPONENT_DECLARE(Age);
ECS_TAG_DECLARE(Old);
ECS_TAG_DECLARE(Follows);
static const char *where;
static int last_frame, frame;
static ecs_entity_t youngest;

static bool is_due(const char *here) {
    return frame == last_frame && !strcmp(where, here);
}

static void Grow(ecs_iter_t *it) {
    Age *age = ecs_field(it, Age, 0);
    for (int i = 0; i < it->count; i ++) {
        if (++ age[i].years == 2) {
            ecs_add(it->world, it->entities[i], Old);
        } else if (age[i].years == 4) {
            ecs_delete(it->world, it->entities[i]);
        }
    }
}

static void Mourn(ecs_iter_t *it) {
    ecs_assert(it->count && !is_due("observer"), ECS_INVALID_OPERATION, NULL);
}

static void Howl(ecs_iter_t *it) {
    if (is_due("system")) {
        *(volatile int*)it->ctx = 1;
    }
}

int main(int count, char **arguments) {
    ecs_world_t *world = ecs_init();
    where = arguments[1];
    last_frame = atoi(arguments[count - 1]);
    ECS_COMPONENT_DEFINE(world, Age);
    ECS_TAG_DEFINE(world, Old);
    ECS_TAG_DEFINE(world, Follows);
    ECS_SYSTEM(world, Grow, EcsOnUpdate, Age, [out] Old());
    ECS_SYSTEM(world, Howl, EcsOnUpdate, [in] Old);
    ECS_OBSERVER(world, Mourn, EcsOnAdd, Old);
    ecstep_record(world);
    for (frame = 1; frame <= last_frame; frame ++) {
        char name[16];
        snprintf(name, sizeof name, "Wolf%d", frame);
        ecs_entity_t wolf = ecs_entity(world, {.name = name});
        ecs_set(world, wolf, Age, {0});
        if (youngest) {
            ecs_add_pair(world, wolf, Follows, youngest);
        }
        youngest = wolf;
        if (is_due("loop")) {
            abort();
        }
        ecs_progress(world, 1);
        for (ecs_iter_t it = ecs_each(world, Age); ecs_each_next(&it); ) {
            for (int i = 0; i < it.count; i ++) {
                printf("%d %s %d\n", frame, ecs_get_name(world, it.entities[i]), ecs_field(&it, Age, 0)[i].years);
            }
        }
        fflush(stdout);
    }
    return ecs_fini(world);
}
