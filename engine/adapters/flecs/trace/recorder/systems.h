/* ---- Systems ---- */

/* Waits for all workers. Returns false if recording has been given up, and they may never come. */
static bool ecstep_meet(int32_t workers) {
    bool is_abandoned;
    uint32_t meeting;
    if (workers == 1) {
        return true;
    }
    ecs_os_mutex_lock(ecstep.mutex);
    meeting = ecstep.meetings;
    if (++ ecstep.waiting == workers) {
        ecstep.waiting = 0;
        ecstep.meetings ++;
        ecs_os_cond_broadcast(ecstep.condition);
    }
    while (meeting == ecstep.meetings && !ecstep.is_abandoned) {
        ecs_os_cond_wait(ecstep.condition, ecstep.mutex);
    }
    is_abandoned = ecstep.is_abandoned;
    ecs_os_mutex_unlock(ecstep.mutex);
    return !is_abandoned;
}

static void ecstep_abandon(const char *reason) {
    ecstep_fail("cannot add a frame to", reason);
    ecs_os_mutex_lock(ecstep.mutex);
    ecstep.is_abandoned = true;
    ecs_os_cond_broadcast(ecstep.condition);
    ecs_os_mutex_unlock(ecstep.mutex);
}

static void ecstep_end_visit(ecs_world_t *stage, ecstep_worker_t *worker) {
    if (worker->has_visit) {
        worker->markers_sent += ecstep_send_marker(stage, (uint32_t)(worker - ecstep.workers), worker->serial);
    }
}

/* Without an iterator, the visit only gives the system's last marker a number. */
static void ecstep_visit(ecstep_worker_t *worker, const ecs_iter_t *it) {
    ecstep_visit_t visit;
    int8_t i;
    bool is_timed = ecstep_stop_watch(worker - ecstep.workers);
    memset(&visit, 0, sizeof visit);
    visit.count = ECSTEP_NONE;
    if (it) {
        ecstep_end_visit(it->world, worker);
        visit.table = it->count ? (uintptr_t)it->table : 0;
        visit.offset = (uint32_t)it->offset;
        visit.count = (uint32_t)it->count;
        visit.field_count = it->flags & EcsIterIsValid ? (uint32_t)it->field_count : 0;
    }
    visit.serial = ++ worker->serial;
    ecstep_append(&worker->visits, &visit, sizeof visit);
    for (i = 0; i < (int8_t)visit.field_count; i ++) {
        uint64_t field[2] = {0, 0};
        if (ecs_field_is_set(it, i)) {
            field[0] = ecs_field_id(it, i);
            field[1] = ecs_field_src(it, i);
        }
        ecstep_append(&worker->visits, field, sizeof field);
    }
    worker->has_visit = true;
    ecstep_run_watch(worker - ecstep.workers, is_timed);
}

static bool ecstep_next(ecs_iter_t *it) {
    ecstep_worker_t *worker = &ecstep.workers[ecs_stage_get_id(it->world)];
    bool has_result;
    it->next = worker->next;
    has_result = it->next(it);
    it->next = ecstep_next;
    worker->has_seen_tables = true;
    if (has_result) {
        ecstep_visit(worker, it);
    }
    return has_result;
}

/* Does what flecs would have done without the wrapper. With a worker, it also notes each table. */
static void ecstep_call(ecs_iter_t *it, const ecs_system_t *system, ecs_run_action_t run, ecstep_worker_t *worker) {
    ecs_iter_action_t action = it->callback;
    ecs_iter_t *query_it = it->chain_it ? it->chain_it : it;
    if (run) {
        if (worker) {
            ecstep_run_watched(it, system, worker);
        } else {
            run(it);
        }
        return;
    }
    query_it->next = ecs_query_next;
    if (worker) {
        worker->has_seen_tables = true;
    }
    if ((system->query->flags & EcsQueryMatchNothing) || !system->query->term_count) { /* flecs finishes this iterator itself */
        bool is_first_worker = it == query_it || !it->priv_.iter.worker.index;
        if (!system->query->term_count || (is_first_worker && ecs_query_next(query_it))) {
            if (worker) {
                ecstep_visit(worker, query_it);
            }
            action(query_it);
        }
        return;
    }
    if (it != query_it) {
        while (ecs_iter_next(it)) {
            if (worker) {
                ecstep_visit(worker, it);
            }
            action(it);
        }
        return;
    }
    while (ecs_query_next(it)) {
        if (worker) {
            ecstep_visit(worker, it);
        }
        action(it);
    }
}

static void ecstep_write_visits(ecstep_worker_t *worker) {
    const char *at = worker->visits.data, *end = at ? at + worker->visits.size : at;
    while (at != end && ecstep_is_whole(&worker->visits)) {
        const ecstep_visit_t *visit = (const ecstep_visit_t*)(const void*)at;
        const uint64_t *fields = (const uint64_t*)(const void*)(visit + 1);
        uint32_t i, table = visit->table ? ecstep_table((ecs_table_t*)(uintptr_t)visit->table)->number : ECSTEP_NONE;
        uint32_t numbers[FLECS_TERM_COUNT_MAX];
        for (i = 0; i < visit->field_count; i ++) {
            bool is_of_note = fields[2 * i] && (fields[2 * i + 1] || ECS_IS_PAIR(fields[2 * i]));
            numbers[i] = is_of_note ? ecstep_id(fields[2 * i])->number : ECSTEP_NONE;
        }
        ecstep_open(ECSTEP_VISIT);
        ecstep_u32((uint32_t)(worker - ecstep.workers));
        ecstep_u32(visit->serial);
        ecstep_u32(table);
        ecstep_u32(visit->offset);
        ecstep_u32(visit->count);
        for (i = 0; i < visit->field_count; i ++) {
            if (numbers[i] != ECSTEP_NONE) {
                ecstep_u32(i);
                ecstep_u32(numbers[i]);
                ecstep_u64(fields[2 * i + 1]);
            }
        }
        ecstep_close();
        at = (const char*)(fields + 2 * visit->field_count);
    }
    worker->visits.size = 0;
}

static void ecstep_begin_system(const ecs_iter_t *it, int32_t workers, bool is_in_frame) {
    if (ecstep.in_frame && ecstep.is_manual_frame && is_in_frame) {
        ecstep.is_manual_frame = false; /* its commands were still waiting, so it joins this frame */
    }
    if (ecstep.in_frame) {
        ecstep_end_merge(false);
    } else {
        ecstep_begin_frame(it, !is_in_frame);
    }
    ecstep_declare(it->system);
    ecstep_open(ECSTEP_STARTED);
    ecstep_u64(it->system);
    ecstep_u32((uint32_t)workers);
    ecstep_f64((double)it->delta_system_time);
    ecstep_close();
    ecstep_flush();
}

static void ecstep_end_system(int32_t workers) {
    int32_t i;
    for (i = 0; i < workers; i ++) {
        ecstep_write_visits(&ecstep.workers[i]);
        ecstep_write_commands(i);
        ecstep.markers_due += ecstep.workers[i].markers_sent;
        ecstep.workers[i].markers_sent = 0;
    }
    ecstep_write_time(ecstep_take_time(workers));
    ecstep_open(ECSTEP_ENDED);
    ecstep_u32(ecstep.workers[0].has_seen_tables);
    ecstep_close();
    ecstep_compare();
    ecstep_reset_counts();
    ecstep.has_news = ecstep.has_merged = ecstep.merge_had_news = false;
    if (ecstep.is_manual_frame && !ecstep.markers_due) {
        ecstep_end_frame();
    }
}

static void ecstep_system_run(ecs_iter_t *it) {
    ecs_world_t *stage = it->world;
    const ecs_system_t *system = ecs_system_get(ecstep.world, it->system);
    ecs_run_action_t run = ((const ecstep_code_t*)ecstep_find(&ecstep.codes, it->system))->run;
    ecs_flags32_t flags = ecs_world_get_flags(ecstep.world);
    bool is_in_frame = (flags & EcsWorldFrameInProgress) != 0;
    int32_t index = ecs_stage_get_id(stage);
    int32_t workers = (flags & EcsWorldMultiThreaded) && ecstep.mutex ? ecs_get_stage_count(ecstep.world) : 1;
    ecstep_worker_t *worker = &ecstep.workers[index % ECSTEP_MOST_WORKERS];
    if (!index && is_in_frame && !ecstep.awaits_frame_end) {
        ecstep.awaits_frame_end = true;
        ecs_run_post_frame(stage, ecstep_on_frame_end, NULL);
    }
    if (!index && ecstep_is_due() && ecs_get_stage_count(ecstep.world) > ECSTEP_MOST_WORKERS) {
        ecstep_fail("cannot add a frame to", "the world has more than 64 workers");
    }
    /* A system that another system or an observer runs counts as part of that one. */
    if (!ecstep_is_due() || workers > ECSTEP_MOST_WORKERS || index >= workers || worker->is_busy ||
        ecstep.observer_depth)
    {
        ecstep_call(it, system, run, NULL);
        return;
    }
    if (!index && workers > 1 && system->last_frame != ecstep.info->frame_count_total + 1) {
        ecstep_abandon("a system runs on threads outside the pipeline");
    }
    if (!ecstep_meet(workers)) {
        ecstep_call(it, system, run, NULL);
        return;
    }
    if (!index) {
        ecstep_begin_system(it, workers, is_in_frame);
    }
    ecstep_meet(workers);
    worker->is_busy = true;
    worker->has_visit = worker->has_seen_tables = false;
    ecstep_watch_calls(index);
    ecstep_run_watch(index, true);
    ecstep_call(it, system, run, worker);
    ecstep_stop_watch(index);
    ecstep_calling = 0;
    if (!worker->has_visit) {
        ecstep_visit(worker, NULL);
    }
    ecstep_end_visit(stage, worker);
    worker->is_busy = false;
    ecstep_meet(workers);
    if (!index) {
        ecstep_end_system(workers);
    }
    ecstep_meet(workers);
    if (!index) {
        ecstep_run_watch(0, ecstep.in_frame); /* a merge may follow */
    }
}

/* Puts the wrappers in place, when a system or observer has been created or updated. */
static void ecstep_wrap(ecs_entity_t entity) {
    ecs_world_t *world = ecstep.world;
    const char *name = ecs_get_name(world, entity);
    ecs_system_t *system = NULL;
    ecs_observer_t *observer = NULL;
    ecstep_code_t *code;
    if (ecs_has_id(world, entity, ecs_pair(ecs_id(EcsPoly), EcsSystem))) {
        system = (ecs_system_t*)(uintptr_t)ecs_system_get(world, entity);
    } else if (ecs_has_id(world, entity, ecs_pair(ecs_id(EcsPoly), EcsObserver)) && !ecstep_is_built_in(entity) &&
        !(name && !strncmp(name, "debug_only_", 11))) /* flecs puts these checks under the program's ids */
    {
        observer = (ecs_observer_t*)(uintptr_t)ecs_observer_get(world, entity);
    }
    if (!system && !observer) {
        return;
    }
    code = (ecstep_code_t*)ecstep_ensure(&ecstep.codes, entity, sizeof *code);
    code->is_declared = false;
    if (system) {
        code->run = system->run == ecstep_system_run ? code->run : system->run;
        system->run = ecstep_system_run;
    } else {
        code->run = observer->run == ecstep_observer_run ? code->run : observer->run;
        code->callback = observer->callback == ecstep_observer_callback ? code->callback : observer->callback;
        observer->run = code->run ? ecstep_observer_run : NULL;
        observer->callback = code->run ? code->callback : ecstep_observer_callback;
    }
}
