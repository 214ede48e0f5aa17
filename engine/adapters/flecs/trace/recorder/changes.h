/* ---- Moves and sets, as they happen ---- */

static bool ecstep_is_listening(void) {
    ecs_flags32_t flags = ecs_world_get_flags(ecstep.world);
    return !(flags & EcsWorldMultiThreaded) && !ecstep.has_failed &&
        (ecstep.in_frame || (ecstep.is_continuous && !(flags & EcsWorldQuit)));
}

static ecs_table_t *ecstep_table_of(ecs_entity_t entity) {
    ecs_table_t *table;
    if (!ecs_is_alive(ecstep.world, entity)) {
        return NULL;
    }
    table = ecs_get_table(ecstep.world, entity);
    return table ? table : ecs_table_find(ecstep.world, NULL, 0);
}

/* Without a table, the entities have been deleted. */
static void ecstep_placed(ecs_table_t *table, const ecs_entity_t *entities, size_t count) {
    uint32_t number;
    if (count == 1 && *entities == ecstep.last_placed && table == ecstep.last_placed_table) {
        return; /* one move is reported once for each id that it adds */
    }
    ecstep.last_placed = count == 1 ? *entities : 0;
    ecstep.last_placed_table = table;
    number = table ? ecstep_table(table)->number : ECSTEP_NONE;
    ecstep_open(ECSTEP_PLACED);
    ecstep_u32(number);
    ecstep_u32((uint32_t)(ecstep.info->cmd.batched_command_count - ecstep.batched));
    ecstep_bytes(entities, count * sizeof *entities);
    ecstep_close();
    ecstep.batched = ecstep.info->cmd.batched_command_count;
    ecstep.has_news = true;
}

/* Writes where those have gone who were about to lose an id, if they have left by now. */
static void ecstep_follow_leavers(bool is_last_chance) {
    ecstep_buffer_t *list = &ecstep.leaving;
    size_t at = 0, kept = 0, stayed = 0;
    while (at < list->size && (is_last_chance || stayed < 16) && ecstep_is_whole(list)) {
        const ecstep_leaving_t *group = (const ecstep_leaving_t*)(const void*)(list->data + at);
        const ecs_entity_t *entities = (const ecs_entity_t*)(const void*)(group + 1);
        size_t size = sizeof *group + group->count * sizeof *entities, start, stop;
        if (!is_last_chance && ecstep_table_of(entities[0]) == group->table) {
            if (kept != at) {
                memmove(list->data + kept, group, size);
            }
            kept += size;
            stayed ++;
        } else {
            for (start = 0; start < group->count; start = stop) {
                ecs_table_t *table = ecstep_table_of(entities[start]);
                for (stop = start + 1; stop < group->count && ecstep_table_of(entities[stop]) == table; ) {
                    stop ++;
                }
                ecstep_placed(table, entities + start, stop - start);
            }
        }
        at += size;
    }
    if (kept != at) {
        memmove(list->data + kept, list->data + at, list->size - at);
        list->size -= at - kept;
    }
}

static void ecstep_await_leavers(const ecs_iter_t *it) {
    ecstep_buffer_t *list = &ecstep.leaving;
    size_t size = (size_t)it->count * sizeof(ecs_entity_t);
    ecstep_leaving_t group;
    if (list->size < size || memcmp(list->data + list->size - size, it->entities, size)) {
        group.table = it->table;
        group.count = (size_t)it->count;
        ecstep_append(list, &group, sizeof group);
        ecstep_append(list, it->entities, size);
    }
}

static void ecstep_values_record(uint32_t what, ecs_id_t id, const ecs_iter_t *it, const void *values) {
    const ecstep_id_t *known = ecstep_id(id);
    ecstep_open(ECSTEP_VALUES);
    ecstep_u32(what);
    ecstep_u32(known->number);
    ecstep_u32((uint32_t)it->count);
    ecstep_bytes(it->entities, (size_t)it->count * sizeof(ecs_entity_t));
    ecstep_bytes(values, values ? (size_t)it->count * known->size : 0);
    ecstep_close();
    ecstep.has_news = true;
}

static bool ecstep_has_rows(const ecs_iter_t *it) {
    return it->count && it->table && it->offset + it->count <= ecs_table_count(it->table) &&
        ecs_table_entities(it->table)[it->offset] == it->entities[0] &&
        ecstep_table_of(it->entities[0]) == it->table;
}

/* Brings the trace up to date with an event. The program's observers may hear of it before ours do. */
static void ecstep_catch_up(const ecs_iter_t *it) {
    ecs_id_t id = it->event_id;
    bool is_sparse = (ecs_id_get_flags(ecstep.world, id) & EcsIdDontFragment) != 0;
    uint32_t size;
    int32_t i;
    ecstep_follow_leavers(false);
    if (!ecstep_has_rows(it)) {
        return;
    }
    if (it->event != EcsOnRemove) {
        ecstep_placed(it->table, it->entities, (size_t)it->count);
    }
    if ((it->event != EcsOnAdd && it->event != EcsOnSet) || !ecs_owns_id(ecstep.world, it->entities[0], id)) {
        return;
    }
    if (is_sparse) {
        ecstep_values_record(ECSTEP_GAINED, id, it, NULL);
    }
    if (id == ecs_pair(ecs_id(EcsIdentifier), EcsName)) {
        for (i = 0; i < it->count; i ++) {
            ecstep_note_name(it->entities[i]);
        }
    } else if (it->event == EcsOnSet) {
        size = ecstep_id(id)->size;
        ecstep_values_record(ECSTEP_SET, id, it,
            size ? ecstep_values(it->table, it->offset, it->count, id, size) : NULL);
    }
}

static void ecstep_wrap(ecs_entity_t entity);

static void ecstep_on_change(ecs_iter_t *it) {
    bool is_timed;
    int32_t i;
    if (!ecstep.world) {
        return;
    }
    if (!(ecs_world_get_flags(ecstep.world) & EcsWorldMultiThreaded)) {
        ecstep.list_holds = false; /* flecs changes even a read-only world, as when it registers a component */
    }
    if (it->event == EcsOnSet && ECS_IS_PAIR(it->event_id) && ECS_PAIR_FIRST(it->event_id) == ecs_id(EcsPoly)) {
        for (i = 0; i < it->count; i ++) {
            ecstep_wrap(it->entities[i]);
        }
    }
    if (!ecstep_is_listening() || !it->count || it->sources[0]) {
        return;
    }
    is_timed = ecstep_stop_watch(0);
    ecstep_catch_up(it);
    if (it->event == EcsOnRemove) {
        if (ecs_id_get_flags(ecstep.world, it->event_id) & EcsIdDontFragment) {
            ecstep_values_record(ECSTEP_LOST, it->event_id, it, NULL);
        } else {
            ecstep_await_leavers(it);
        }
    }
    ecstep_run_watch(0, is_timed);
}
