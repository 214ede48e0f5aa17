/* Commands that meet every fate. It prints each as it is queued. The argument is the number of workers. */
#define ECSTEP_IMPLEMENTATION
#include "ecstep.h"

typedef struct { int32_t value; } Health, Shield, Colour;
ECS_COMPONENT_DECLARE(Health);
ECS_COMPONENT_DECLARE(Shield);
ECS_COMPONENT_DECLARE(Colour);
ECS_TAG_DECLARE(Burning);
ECS_TAG_DECLARE(Armoured);
ECS_TAG_DECLARE(Bee);
ECS_TAG_DECLARE(Angry);
ECS_TAG_DECLARE(Hunts);

enum { BEES = 250 };
static ecs_entity_t knight, squire, goblin, torch, ghost, bees[BEES];

static int frame_of(ecs_iter_t *it) {
    return (int)ecs_get_world_info(it->world)->frame_count_total + 1;
}

static void say(ecs_iter_t *it, int line, const char *op, ecs_entity_t entity) {
    printf("# %d %s %d %s %u\n", frame_of(it), ecs_get_name(it->world, it->system), line, op, (unsigned)entity);
}

#define QUEUE(op, entity, ...) (say(it, __LINE__, #op, entity), ecs_##op(it->world, entity, ##__VA_ARGS__))

static void Ignite(ecs_iter_t *it) {
    if (frame_of(it) == 1) {
        QUEUE(add, knight, Burning);
        QUEUE(set, knight, Colour, {1});
        QUEUE(set, squire, Health, {7});
    }
}

static void Reap(ecs_iter_t *it) {
    if (frame_of(it) == 1) {
        QUEUE(delete, goblin);
        QUEUE(delete, ghost);
    }
}

static void Bless(ecs_iter_t *it) {
    if (frame_of(it) == 1) {
        QUEUE(remove, knight, Burning);
        QUEUE(set, knight, Colour, {2});
        QUEUE(set, knight, Shield, {5});
        QUEUE(set, goblin, Shield, {9});
        say(it, __LINE__, "add", squire), ecs_add_pair(it->world, squire, Hunts, goblin);
    }
}

static void Equip(ecs_iter_t *it) {
    QUEUE(add, it->entities[0], Armoured);
}

static void Swarm(ecs_iter_t *it) {
    for (int i = 0; i < it->count && frame_of(it) == 2; i ++) {
        QUEUE(set, it->entities[i], Colour, {i});
        QUEUE(add, it->entities[i], Angry);
    }
}

static void Smoke(ecs_iter_t *it) {
    if (frame_of(it) == 3) {
        say(it, __LINE__, "other", 0), ecs_delete_with(it->world, Angry);
        QUEUE(add, squire, Burning);
    }
}

static void add(ecs_world_t *world, const char *name, ecs_system_desc_t desc) {
    desc.entity = ecs_entity(world, {.name = name});
    ecs_add_pair(world, desc.entity, EcsDependsOn, EcsOnUpdate);
    ecs_system_init(world, &desc);
}

static void print(ecs_world_t *world, int frame, ecs_entity_t entity) {
    const ecs_entity_t ids[] = {ecs_id(Health), ecs_id(Shield), ecs_id(Colour), Burning, Armoured};
    for (int i = 0; i < 5 && ecs_is_alive(world, entity); i ++) {
        if (ecs_has_id(world, entity, ids[i])) {
            printf("%d %u %s", frame, (unsigned)entity, ecs_get_name(world, ids[i]));
            printf(i < 3 ? " %d\n" : "\n", i < 3 ? *(const int32_t*)ecs_get_id(world, entity, ids[i]) : 0);
        }
    }
}

#define COMPONENT(T) \
    ECS_COMPONENT_DEFINE(world, T); \
    ecs_struct(world, {.entity = ecs_id(T), .members = {{.name = "value", .type = ecs_id(ecs_i32_t)}}})

int main(int argc, char **argv) {
    ecs_world_t *world = ecs_init();
    COMPONENT(Health);
    COMPONENT(Shield);
    COMPONENT(Colour);
    ECS_TAG_DEFINE(world, Burning);
    ECS_TAG_DEFINE(world, Armoured);
    ECS_TAG_DEFINE(world, Bee);
    ECS_TAG_DEFINE(world, Angry);
    ECS_TAG_DEFINE(world, Hunts);
    ECS_OBSERVER(world, Equip, EcsOnSet, Shield);
    ecs_set(world, knight = ecs_entity(world, {.name = "Knight"}), Health, {10});
    ecs_set(world, squire = ecs_entity(world, {.name = "Squire"}), Health, {4});
    ecs_set(world, goblin = ecs_entity(world, {.name = "Goblin"}), Health, {1});
    ecs_add(world, torch = ecs_entity(world, {.name = "Torch", .parent = goblin}), Burning);
    ghost = ecs_new(world);
    for (int i = 0; i < BEES; i ++) {
        bees[i] = ecs_new_w(world, Bee);
    }
    add(world, "Ignite", (ecs_system_desc_t){.callback = Ignite});
    add(world, "Reap", (ecs_system_desc_t){.callback = Reap});
    add(world, "Bless", (ecs_system_desc_t){.callback = Bless});
    add(world, "Swarm", (ecs_system_desc_t){.query.expr = "Bee", .callback = Swarm, .multi_threaded = true});
    add(world, "Smoke", (ecs_system_desc_t){.callback = Smoke, .immediate = true});
    ecs_set_threads(world, argc > 1 ? atoi(argv[1]) : 1);
    ecstep_record(world);
    for (int frame = 1; frame <= 3; frame ++) {
        const ecs_entity_t named[] = {knight, squire, goblin, torch};
        ecs_progress(world, 1);
        for (int i = 0; i < 4 + BEES; i ++) {
            print(world, frame, i < 4 ? named[i] : bees[i - 4]);
        }
    }
    return ecs_fini(world);
}
