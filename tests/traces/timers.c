/* Systems with timers, and a system and an observer that take a known time. It prints who runs in each frame. */
#include "flecs.h"
#define ECSTEP_IMPLEMENTATION
#include "ecstep.h"

typedef struct { int x; } Heat;
ECS_COMPONENT_DECLARE(Heat);
ECS_TAG_DECLARE(Hot);

static void Report(ecs_iter_t *it) {
    printf("# %d %s\n", (int)ecs_get_world_info(it->world)->frame_count_total + 1, ecs_get_name(it->world, it->system));
}

static void Think(ecs_iter_t *it) {
    Report(it);
    ecs_sleepf(0.02);
}

static void Mark(ecs_iter_t *it) {
    Report(it);
    ecs_add(it->world, it->entities[0], Hot);
}

static void Alarm(ecs_iter_t *it) {
    (void)it;
    ecs_sleepf(0.03);
}

static ecs_entity_t add(ecs_world_t *world, const char *name, const char *query, ecs_iter_action_t action) {
    ecs_entity_t entity = ecs_entity(world, {.name = name});
    ecs_add_pair(world, entity, EcsDependsOn, EcsOnUpdate);
    ecs_add_id(world, entity, EcsOnUpdate);
    return ecs_system(world, {.entity = entity, .query.expr = query, .callback = action});
}

int main(void) {
    ecs_world_t *world = ecs_init();
    ecs_entity_t stove, stopped, off;
    ECS_COMPONENT_DEFINE(world, Heat);
    ECS_TAG_DEFINE(world, Hot);
    ECS_OBSERVER(world, Alarm, EcsOnAdd, Hot);
    stove = ecs_entity(world, {.name = "Stove"});
    ecs_set(world, stove, Heat, {1});
    ecs_set_interval(world, add(world, "Second", "Heat", Report), 1);
    add(world, "Think", "Heat", Think);
    add(world, "Mark", "Heat, [out] Hot()", Mark);
    ecs_set_rate(world, add(world, "Third", "Heat, [in] ?Hot", Report), 3, 0);
    ecs_set_interval(world, stopped = add(world, "Stopped", "Heat", Report), 1);
    ecs_stop_timer(world, stopped);
    ecs_set_interval(world, off = add(world, "Off", "Heat", Report), 1);
    ecs_enable(world, off, false);
    add(world, "Last", "Heat", Report);
    ecstep_record(world);
    for (int frame = 0; frame < 4; frame ++) {
        ecs_progress(world, 0.25f);
        printf("%d %d Heat %d\n", frame + 1, (int)stove, ecs_get(world, stove, Heat)->x);
    }
    return ecs_fini(world);
}
