/* ---- Reading flecs's command queue ---- */

/* flecs keeps these two structs private. A check at start-up tells whether they are laid out like this. */
typedef struct ecstep_stage_t {
    ecs_header_t header;
    int32_t id, defer;
    const ecs_vec_t *queue; /* points to one of the queues that follow in the stage */
} ecstep_stage_t;

#define ECSTEP_COMMAND_FIELDS(pointers) \
    int32_t kind, next_for_entity; \
    ecs_id_t id; \
    void *entry[pointers]; /* the last is set in the first of an entity's commands */ \
    ecs_entity_t entity; \
    void *value; \
    ecs_size_t size; \
    bool clones_value; \
    ecs_entity_t system;

typedef struct ecstep_command_t { ECSTEP_COMMAND_FIELDS(1) } ecstep_command_t;
typedef struct ecstep_old_command_t { ECSTEP_COMMAND_FIELDS(2) } ecstep_old_command_t; /* before 4.1.1 */

enum { /* what a command does */
    ECSTEP_DO_ADD, ECSTEP_DO_REMOVE, ECSTEP_DO_SET, ECSTEP_DO_SET_AT_ONCE, ECSTEP_DO_ENSURE, ECSTEP_DO_EMPLACE,
    ECSTEP_DO_MODIFIED, ECSTEP_DO_DELETE, ECSTEP_DO_CLEAR, ECSTEP_DO_EMIT, ECSTEP_DO_CLONE, ECSTEP_DO_BULK_NEW,
    ECSTEP_DO_NAME, ECSTEP_DO_DELETE_WITH, ECSTEP_DO_REMOVE_ALL, ECSTEP_DO_ENABLE, ECSTEP_DO_DISABLE,
    ECSTEP_DO_NOTHING
};

static struct {
    bool is_readable, is_old;
    uint8_t actions[32]; /* for each of flecs's kinds of command */
} ecstep_queue;

static const ecs_vec_t *ecstep_queue_of(int32_t worker) {
    return ((const ecstep_stage_t*)(const void*)ecs_get_stage(ecstep.world, worker))->queue;
}

static ecstep_command_t ecstep_command_at(const ecs_vec_t *queue, int32_t index) {
    ecstep_command_t command;
    ecstep_old_command_t old;
    if (!ecstep_queue.is_old) {
        memcpy(&command, (const char*)queue->array + (size_t)index * sizeof command, sizeof command);
        return command;
    }
    memcpy(&old, (const char*)queue->array + (size_t)index * sizeof old, sizeof old);
    memcpy(&command, &old, offsetof(ecstep_command_t, entry));
    memcpy(&command.entity, &old.entity, sizeof command - offsetof(ecstep_command_t, entity));
    command.entry[0] = old.entry[1];
    return command;
}

static int ecstep_action(const ecstep_command_t *command) {
    bool is_known = (uint32_t)command->kind < sizeof ecstep_queue.actions;
    return is_known ? ecstep_queue.actions[command->kind] : (int)ECSTEP_DO_NOTHING;
}

/* Releases have inserted kinds before Add, after Set and after Ensure. Two known kinds tell which. */
static bool ecstep_number_kinds(int32_t add, int32_t emit) {
    static const uint8_t latest[] = {
        ECSTEP_DO_CLONE, ECSTEP_DO_BULK_NEW, ECSTEP_DO_ADD, ECSTEP_DO_REMOVE, ECSTEP_DO_SET, ECSTEP_DO_SET,
        ECSTEP_DO_EMPLACE, ECSTEP_DO_ENSURE, ECSTEP_DO_ENSURE, ECSTEP_DO_MODIFIED, ECSTEP_DO_MODIFIED,
        ECSTEP_DO_SET_AT_ONCE, ECSTEP_DO_NAME, ECSTEP_DO_DELETE, ECSTEP_DO_CLEAR, ECSTEP_DO_DELETE_WITH,
        ECSTEP_DO_ENABLE, ECSTEP_DO_DISABLE, ECSTEP_DO_EMIT
    };
    const int32_t second_set = 5, second_ensure = 8;
    int32_t lacking, kind, i;
    if ((add != 2 && add != 3) || emit < add + 14 || emit > add + 16) {
        return false;
    }
    memset(ecstep_queue.actions, ECSTEP_DO_NOTHING, sizeof ecstep_queue.actions);
    for (lacking = add + 16 - emit, kind = add - 2, i = 0; i < (int32_t)sizeof latest; i ++) {
        if (!(i == second_ensure && lacking > 0) && !(i == second_set && lacking > 1)) {
            ecstep_queue.actions[kind ++] = latest[i];
        }
    }
    return true;
}

static bool ecstep_reads_back(const ecs_vec_t *queue, ecs_id_t added) {
    ecstep_command_t add, remove, modified, marker;
    ecstep_queue.is_old = false;
    ecstep_queue.is_old = ecstep_command_at(queue, 0).entity != EcsPanic;
    add = ecstep_command_at(queue, 0);
    if (add.entity != EcsPanic || add.id != added || add.next_for_entity != -1 || !add.entry[0] || add.value) {
        return false;
    }
    remove = ecstep_command_at(queue, 1);
    if (remove.entity != EcsPanic || remove.id != EcsPrefab || remove.entry[0]) {
        return false;
    }
    modified = ecstep_command_at(queue, 2);
    marker = ecstep_command_at(queue, 3);
    return ecstep_number_kinds(add.kind, marker.kind) && ecstep_action(&remove) == ECSTEP_DO_REMOVE &&
        ecstep_action(&modified) == ECSTEP_DO_MODIFIED && marker.entity == EcsPanic && marker.value &&
        marker.size == (ecs_size_t)sizeof(ecs_event_desc_t);
}

/* Queues four commands that change nothing, and reads them back. */
static void ecstep_check_queue(void) {
    ecs_world_t *world = ecs_get_stage(ecstep.world, 0);
    const ecstep_stage_t *stage = (const ecstep_stage_t*)(const void*)world;
    ecs_id_t added = ecs_pair(EcsChildOf, ecs_get_parent(world, EcsPanic));
    ecstep_stage_t before = *stage;
    ecs_vec_t ours;
    ecs_defer_begin(world);
    if (stage->defer == before.defer + 1 && (uintptr_t)stage->queue - (uintptr_t)stage < 65536) {
        int32_t first = stage->queue->count;
        ecs_add_id(world, EcsPanic, added);
        ecs_remove_id(world, EcsPanic, EcsPrefab);
        ecs_modified_id(world, EcsPanic, ecs_id(EcsComponent));
        ecstep_send_marker(world, ECSTEP_NONE, 0);
        ours = *stage->queue;
        ecstep_queue.is_readable = !first && ours.count == 4 && ecstep_reads_back(&ours, added);
    }
    ecs_defer_end(world);
    if (!ecstep_queue.is_readable) {
        fprintf(stderr, "ecstep: the command queue of this flecs cannot be read, so %s gets only its effects.\n",
            ecstep.path);
    }
}
