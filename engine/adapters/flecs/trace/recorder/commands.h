/* ---- Writing what each callback and observer has queued ---- */

enum { ECSTEP_QUEUES = 30, ECSTEP_QUEUED }; /* records */

typedef struct ecstep_queued_t { /* a command as the trace holds it */
    uint16_t action, flags;
    uint32_t id, call, size;
    uint64_t entity, system;
} ecstep_queued_t;

static struct {
    uint32_t serials[ECSTEP_MOST_WORKERS]; /* of each worker's last visit whose commands are written */
    ecstep_buffer_t commands, values;
} ecstep_kept;

static void ecstep_note_queues(void) {
    ecstep_open(ECSTEP_QUEUES);
    ecstep_u32(ecstep_queue.is_readable);
    ecstep_close();
}

/* Returns the worker and the serial number that a marker carries, or NULL for any other command. */
static const EcsComponent *ecstep_marker_in(const ecstep_command_t *command) {
    const ecs_event_desc_t *event = (const ecs_event_desc_t*)command->value;
    bool is_marker = command->entity == EcsPanic && ecstep_action(command) == ECSTEP_DO_EMIT &&
        event->event == ecs_id(EcsComponent);
    return is_marker ? (const EcsComponent*)event->param : NULL;
}

static void ecstep_keep_value(ecstep_queued_t *queued, const void *value, size_t size) {
    queued->size = (uint32_t)size;
    ecstep_append(&ecstep_kept.values, value, size);
}

static void ecstep_keep_component(ecstep_queued_t *queued, const ecstep_command_t *command) {
    const ecstep_id_t *known = ecstep_id(command->id);
    ecstep_buffer_t *values = &ecstep_kept.values;
    if (command->value && known->size && known->real_size == (size_t)command->size &&
        ecstep_reserve(values, values->size + known->size))
    {
        ecstep_copy_value(known, values->data + values->size, (const char*)command->value);
        values->size += queued->size = known->size;
    }
}

static void ecstep_keep_command(int32_t worker, int32_t index, ecstep_command_t command) {
    const ecs_event_desc_t *event = (const ecs_event_desc_t*)command.value;
    int action = ecstep_action(&command);
    ecstep_queued_t queued;
    memset(&queued, 0, sizeof queued);
    if (action == ECSTEP_DO_NOTHING || !command.system) { /* a hook has queued it, or the main loop */
        return;
    }
    queued.call = ecstep_call_of(worker, index, command.entity);
    if (action == ECSTEP_DO_SET || action == ECSTEP_DO_ENSURE || action == ECSTEP_DO_EMPLACE) {
        ecstep_keep_component(&queued, &command);
    } else if (action == ECSTEP_DO_EMIT) {
        ecstep_keep_value(&queued, &event->event, sizeof event->event);
        command.id = event->ids ? event->ids->array[0] : 0;
        if (ecs_is_alive(ecstep.world, event->event)) {
            ecstep_note_name(event->event);
        }
    } else if (action == ECSTEP_DO_CLONE) {
        ecstep_keep_value(&queued, &command.id, sizeof command.id);
        command.id = 0;
    } else if (action == ECSTEP_DO_BULK_NEW) {
        ecstep_keep_value(&queued, command.value, (size_t)command.size * sizeof(ecs_entity_t));
    } else if (action == ECSTEP_DO_DELETE || action == ECSTEP_DO_CLEAR) {
        command.id = 0; /* some releases leave it as they find it */
    } else if (action == ECSTEP_DO_NAME && command.id) {
        command.id = ecs_pair(EcsChildOf, command.id);
    } else if (action == ECSTEP_DO_DELETE_WITH) {
        action = command.entity == EcsDelete ? ECSTEP_DO_DELETE_WITH : ECSTEP_DO_REMOVE_ALL;
        command.entity = 0;
    }
    {
        const bool flags[] = {
            command.entry[0] != NULL,
            command.entity && !ecs_is_alive(ecstep.world, command.entity),
            ECS_IS_PAIR(command.id) && !ECS_IS_VALUE_PAIR(command.id) &&
                !ecs_get_alive(ecstep.world, ECS_PAIR_SECOND(command.id)),
            action == ECSTEP_DO_DELETE && ECSTEP_FLECS >= 40106,
            action == ECSTEP_DO_REMOVE && ECSTEP_FLECS >= 40101 && ECSTEP_FLECS <= 40104
        };
        queued.flags = (uint16_t)ecstep_bits(flags, sizeof flags / sizeof *flags);
    }
    queued.action = (uint16_t)action;
    queued.id = command.id ? ecstep_id(command.id)->number : ECSTEP_NONE;
    queued.entity = command.entity;
    queued.system = command.system;
    ecstep_append(&ecstep_kept.commands, &queued, sizeof queued);
}

static void ecstep_write_queued(uint32_t worker, uint32_t serial) {
    ecstep_buffer_t *commands = &ecstep_kept.commands, *values = &ecstep_kept.values, *calls = &ecstep_calls.distinct;
    if (ecstep_is_whole(commands) && ecstep_is_whole(values) && ecstep_is_whole(calls) && commands->size) {
        ecstep_open(ECSTEP_QUEUED);
        ecstep_u32(worker);
        ecstep_u32(serial);
        ecstep_u32((uint32_t)(commands->size / sizeof(ecstep_queued_t)));
        ecstep_u32((uint32_t)(calls->size / sizeof(uint64_t) / ECSTEP_CALL_DEPTH));
        ecstep_bytes(commands->data, commands->size);
        ecstep_bytes(calls->data, calls->size);
        ecstep_bytes(values->data, values->size);
        ecstep_close();
    }
    commands->size = values->size = calls->size = 0;
}

/* Writes what each callback of the system has queued. The merge rewrites commands, so this comes before. */
static void ecstep_write_commands(int32_t worker) {
    const ecs_vec_t *queue = ecstep_queue.is_readable ? ecstep_queue_of(worker) : NULL;
    uint32_t written = ecstep_kept.serials[worker], visits = ecstep.workers[worker].serial - written;
    const EcsComponent *marker;
    ecstep_command_t command;
    int32_t i;
    ecstep_kept.serials[worker] += visits;
    ecstep_calls.passed = 0;
    for (i = queue ? queue->count : 0; i > 0; i --) { /* back to the last marker of an earlier system */
        command = ecstep_command_at(queue, i - 1);
        if ((marker = ecstep_marker_in(&command)) && (uint32_t)marker->alignment - written - 1 >= visits) {
            break;
        }
    }
    for (; queue && i < queue->count; i ++) { /* a marker is last */
        command = ecstep_command_at(queue, i);
        if ((marker = ecstep_marker_in(&command))) {
            ecstep_write_queued((uint32_t)worker, (uint32_t)marker->alignment);
        } else {
            ecstep_keep_command(worker, i, command);
        }
    }
}

/* An observer that runs inside a system or another observer adds to the commands of that one. */
static bool ecstep_queues_for_another(void) {
    return ecstep_queue.is_readable && (ecstep.observer_depth || ecstep.workers[0].is_busy);
}

/* Observers queue on the first worker. Returns how long its queue is before this one runs. */
static int32_t ecstep_before_observer(void) {
    if (!ecstep_queue.is_readable || !ecstep.in_frame || ecstep_queues_for_another()) {
        return 0;
    }
    ecstep_watch_calls(0);
    return ecstep_queue_of(0)->count;
}

static void ecstep_write_observers_commands(int32_t first, uint32_t serial) {
    const ecs_vec_t *queue = ecstep_queue.is_readable ? ecstep_queue_of(0) : NULL;
    ecstep_calling = 0;
    for (ecstep_calls.passed = 0; queue && first < queue->count; first ++) {
        ecstep_keep_command(0, first, ecstep_command_at(queue, first));
    }
    ecstep_write_queued(ECSTEP_NONE, serial);
}

static void ecstep_free_commands(void) {
    free(ecstep_kept.commands.data);
    free(ecstep_kept.values.data);
    memset(&ecstep_kept, 0, sizeof ecstep_kept);
    ecstep_free_calls();
}
