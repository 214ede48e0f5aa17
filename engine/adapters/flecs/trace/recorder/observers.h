/* ---- Observers ---- */

/* Keeps the values in an observer's rows before it runs, and afterwards writes those that it has changed. */
static void ecstep_watch_rows(const ecs_iter_t *it, size_t at, bool has_run) {
    ecstep_buffer_t *before = &ecstep.before_observers;
    const ecs_type_t *type = ecs_table_get_type(it->table);
    int32_t i;
    for (i = 0; i < type->count && ecstep_is_whole(before); i ++) {
        const ecstep_id_t *known = ecstep_id(type->array[i]);
        /* A value that is being emplaced has no strings to follow yet. */
        size_t size = known->strings.size && it->event == EcsOnAdd ? 0 : known->size;
        size_t total = size * (size_t)it->count;
        const void *now = size ? ecstep_values(it->table, it->offset, it->count, type->array[i], size) : NULL;
        if (now && !has_run) {
            ecstep_append(before, now, total);
        } else if (now && memcmp(before->data + at, now, total)) {
            ecstep_values_record(ECSTEP_WRITTEN, type->array[i], it, now);
        }
        at += total;
    }
}

static void ecstep_observe(ecs_iter_t *it, ecs_iter_action_t action) {
    const ecs_iter_t rows = *it; /* the observer may change its iterator */
    size_t kept;
    uint32_t serial, id;
    int32_t queued;
    bool has_rows, is_timed;
    if (ecstep_is_marker(it)) {
        return;
    }
    if (!ecstep_is_listening()) {
        action(it);
        return;
    }
    is_timed = ecstep_stop_watch(0);
    ecstep_declare(it->system);
    ecstep_catch_up(it);
    id = ecstep_id(it->event_id)->number;
    serial = ++ ecstep.observer_serial;
    ecstep_open(ECSTEP_OBSERVED);
    ecstep_u64(it->system);
    ecstep_u32(serial);
    ecstep_u32(id);
    ecstep_text(ecs_get_name(ecstep.world, it->event));
    if (it->count) {
        ecstep_bytes(it->entities, (size_t)it->count * sizeof(ecs_entity_t));
    } else if (it->field_count && it->sources[0]) {
        ecstep_u64(it->sources[0]);
    }
    ecstep_close();
    ecstep.has_news = true;
    kept = ecstep.before_observers.size;
    if ((has_rows = ecstep_has_rows(&rows))) {
        ecstep_watch_rows(&rows, kept, false);
    }
    queued = ecstep_before_observer();
    ecstep.observer_depth ++;
    ecstep_run_watch(0, is_timed);
    action(it);
    ecstep_stop_watch(0);
    ecstep.observer_depth --;
    ecstep_follow_leavers(false);
    if (has_rows && ecstep_has_rows(&rows)) {
        ecstep_watch_rows(&rows, kept, true);
    }
    ecstep.before_observers.size = kept;
    ecstep_empty_record(ECSTEP_RETURNED);
    if (ecstep.in_frame && !ecstep_queues_for_another()) {
        ecstep_write_observers_commands(queued, serial);
        ecstep.markers_due += ecstep_send_marker(rows.world, ECSTEP_NONE, serial);
    }
    ecstep_run_watch(0, is_timed);
}

static void ecstep_observer_run(ecs_iter_t *it) {
    ecstep_observe(it, ((const ecstep_code_t*)ecstep_find(&ecstep.codes, it->system))->run);
}

static void ecstep_observer_callback(ecs_iter_t *it) {
    it->callback = ((const ecstep_code_t*)ecstep_find(&ecstep.codes, it->system))->callback;
    ecstep_observe(it, it->callback);
}
