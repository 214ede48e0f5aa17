/* ---- Starting and ending ---- */

static void ecstep_unwrap(ecs_entity_t entity) {
    const ecstep_code_t *code = (const ecstep_code_t*)ecstep_find(&ecstep.codes, entity);
    ecs_observer_t *observer;
    ecs_system_t *system;
    if (code && ecs_has_id(ecstep.world, entity, EcsSystem)) {
        if ((system = (ecs_system_t*)(uintptr_t)ecs_system_get(ecstep.world, entity))) {
            system->run = code->run;
        }
    } else if (code && (observer = (ecs_observer_t*)(uintptr_t)ecs_observer_get(ecstep.world, entity))) {
        observer->run = code->run;
        observer->callback = code->callback;
    }
}

/* By now flecs has deleted the program's entities. That is no frame, so it is not written. */
static void ecstep_on_fini(ecs_world_t *world, void *context) {
    int i;
    (void)world;
    (void)context;
    ecstep_close_file();
    ecstep_swap_handlers(ecstep_on_signal, SIG_DFL);
    ecstep_give_up_control();
    ecstep_for_each(EcsSystem, ecstep_unwrap);
    ecstep_for_each(EcsObserver, ecstep_unwrap);
    ecstep_forget_what_was_written();
    ecstep_free_values(&ecstep.codes);
    ecs_map_fini(&ecstep.codes);
    ecs_map_fini(&ecstep.ids);
    ecs_map_fini(&ecstep.tables);
    ecs_map_fini(&ecstep.sparse_tables);
    ecs_map_fini(&ecstep.names);
    ecs_map_fini(&ecstep.toggles);
    for (i = 0; i < ECSTEP_MOST_WORKERS; i ++) {
        free(ecstep.workers[i].visits.data);
    }
    ecstep_free_commands();
    free(ecstep.block.data);
    free(ecstep.scratch.data);
    free(ecstep.list.data);
    free(ecstep.leaving.data);
    free(ecstep.before_observers.data);
    ecs_os_free(ecstep.path);
    if (ecstep.mutex) {
        ecs_os_mutex_free(ecstep.mutex);
        ecs_os_cond_free(ecstep.condition);
    }
    memset(&ecstep, 0, sizeof ecstep);
    ecstep.was_used = true;
}

static void ecstep_listen(ecs_id_t id, const ecs_entity_t *events, size_t count, ecs_iter_action_t callback) {
    ecs_observer_desc_t desc;
    memset(&desc, 0, sizeof desc);
    memcpy(desc.events, events, count * sizeof *events);
    desc.query.terms[0].id = id;
    desc.query.terms[0].src.id = EcsSelf;
    desc.query.flags = EcsQueryMatchPrefab | EcsQueryMatchDisabled;
    desc.callback = callback;
    if (!ecstep_create_observer(ecstep.world, &desc)) {
        ecstep_fail("cannot record to", "flecs cannot take an observer without a new entity");
    }
}

/* Leaves `number` as it is if the variable is not set. */
static void ecstep_read_number(const char *variable, int64_t *number) {
    char *text = ecstep_setting(variable), *end, reason[128];
    if (text) {
        *number = strtoll(text, &end, 10);
        if (*end || *number < 1) {
            snprintf(reason, sizeof reason, "%s must be a whole number from 1 up, not \"%.40s\"", variable, text);
            ecstep_fail("cannot record to", reason);
        }
        ecs_os_free(text);
    }
}

static bool ecstep_start_file(void) {
    const ecs_build_info_t *build = ecs_get_build_info();
    uint32_t version = (uint32_t)(build->version_major << 16 | build->version_minor << 8 | build->version_patch);
    uint64_t run = (uint64_t)time(NULL) << 32 ^ (uint64_t)clock() ^ (uint64_t)(uintptr_t)ecstep.world << 8;
    if (version != (FLECS_VERSION_MAJOR << 16 | FLECS_VERSION_MINOR << 8 | FLECS_VERSION_PATCH)) {
        ecstep_fail("cannot record to", "the flecs library has another version than flecs.h");
    }
    if (!ecstep.has_failed) {
        ecstep_create_file(version + ECSTEP_FLECS - ECSTEP_FLECS_SAYS, run);
    }
    if (ecstep.has_failed) {
        ecstep_close_file();
    }
    return !ecstep.has_failed;
}

void ecstep_record(ecs_world_t *world) {
    const ecs_entity_t changes[] = {EcsOnAdd, EcsOnRemove, EcsOnSet}, marker = ecs_id(EcsComponent);
    char *path = ecstep.world == world ? NULL : ecstep_setting("ECSTEP_TRACE");
    if (!path) {
        return;
    }
    if (ecstep.was_used) {
        fprintf(stderr, "ecstep: only the first world that is passed to ecstep_record is recorded.\n");
        ecs_os_free(path);
        return;
    }
    ecstep.was_used = true;
    ecstep.world = (ecs_world_t*)(uintptr_t)ecs_get_world(world);
    ecstep.path = path;
    ecstep_prepare_stand_ins(ecstep.world);
    ecstep.frames_per_start = INT64_MAX;
    ecstep_read_number("ECSTEP_FIRST", &ecstep.first_frame);
    ecstep_read_number("ECSTEP_FRAMES", &ecstep.frames_per_start);
    ecstep_read_number("ECSTEP_LAST", &ecstep_file.last);
    if (ecs_world_get_flags(ecstep.world) & (EcsWorldFrameInProgress | EcsWorldReadonly)) {
        ecstep_fail("cannot record to", "ecstep_record must be called outside a frame");
    }
    if (!ecstep_start_file()) {
        ecs_os_free(ecstep.path);
        ecstep.world = NULL;
        return;
    }
    ecstep.info = ecs_get_world_info(ecstep.world);
    ecstep.has_asserts = ecstep_flecs_may_assert();
    ecstep_set_clock();
    ecstep_await_ending();
    ecstep_take_control();
    ecs_map_init(&ecstep.codes, NULL);
    ecs_map_init(&ecstep.ids, NULL);
    ecs_map_init(&ecstep.tables, NULL);
    ecs_map_init(&ecstep.sparse_tables, NULL);
    ecs_map_init(&ecstep.names, NULL);
    ecs_map_init(&ecstep.toggles, NULL);
    if (ecs_os_has_threading() || ecs_os_has_task_support()) {
        ecstep.mutex = ecs_os_mutex_new();
        ecstep.condition = ecs_os_cond_new();
    }
    ecstep_listen(EcsWildcard, changes, 3, ecstep_on_change);
    ecstep_listen(ecs_pair(EcsWildcard, EcsWildcard), changes, 3, ecstep_on_change);
    ecstep_listen(ecs_pair(ecs_id(EcsIdentifier), EcsName), &marker, 1, ecstep_on_marker);
    ecstep_for_each(EcsSystem, ecstep_wrap);
    ecstep_for_each(EcsObserver, ecstep_wrap);
    ecstep_check_queue();
    ecstep_notes_calls = ecstep_queue.is_readable;
    ecs_atfini(ecstep.world, ecstep_on_fini, NULL);
    ecstep.frames_left = ecstep.frames_per_start;
    ecstep.is_wanted = !ecstep.has_failed;
}

static void ecstep_ask(ecs_world_t *world, bool is_start) {
    if (ecstep.world && ecs_get_world(world) == ecstep.world) {
        ecstep.start_is_asked = is_start;
        ecstep.stop_is_asked = !is_start;
        if (!ecstep.in_frame && !ecstep.awaits_frame_end && !(ecs_world_get_flags(ecstep.world) & EcsWorldMultiThreaded)) {
            ecstep_decide();
        }
    }
}

void ecstep_start(ecs_world_t *world) {
    ecstep_ask(world, true);
}

void ecstep_stop(ecs_world_t *world) {
    ecstep_ask(world, false);
}
