/* ---- Watching a system that loops over its tables itself ---- */

/* Such a loop, which C++'s `.each` has too, is watched by replacing the iterator's `next`. With its asserts on,
 * flecs refuses that in it.skip(), it.changed() and ecs_query_next, and few systems call any of those. So
 * while the system runs, that one assert is answered by putting `next` back. It then holds when flecs tests it
 * once more, and the system goes on as it would have. From then on, that system is not watched. */

static struct {
    ecs_iter_t *it;
    ecs_iter_next_action_t next;
    ecs_os_api_log_t log;
    ecs_os_api_abort_t abort;
    int last_error;
    bool is_answering, has_answered;
} ecstep_asserts;

static void ecstep_on_log(int32_t level, const char *file, int32_t line, const char *message) {
    if (level == -4 && !ecstep_asserts.has_answered && strstr(message, "it->next == ecs_query_next")) {
        ecstep_asserts.it->next = ecstep_asserts.next;
        ecstep_asserts.last_error = ecs_os_api.log_last_error_;
        ecstep_asserts.is_answering = ecstep_asserts.has_answered = true;
    } else {
        ecstep_asserts.log(level, file, line, message);
    }
}

static void ecstep_on_abort(void) {
    if (ecstep_asserts.is_answering) {
        ecstep_asserts.is_answering = false;
        ecs_os_api.log_last_error_ = ecstep_asserts.last_error;
    } else {
        ecstep_asserts.abort();
    }
}

/* An assert must reach the log, and must not skip the rest of its function. Only one thread may be running. */
static bool ecstep_can_answer_asserts(void) {
#if defined(FLECS_LOG) && !defined(FLECS_SOFT_ASSERT)
    return ecs_os_api.log_ && ecs_os_api.abort_ && ecs_os_api.log_level_ >= -4 &&
        !(ecs_world_get_flags(ecstep.world) & EcsWorldMultiThreaded) && !ecstep_was_built_with("SOFT_ASSERT");
#else
    return false;
#endif
}

/* The visits that were seen are only some, so they are kept for their numbers alone. */
static void ecstep_forget_visits(ecstep_worker_t *worker) {
    size_t at, size;
    for (at = 0; at < worker->visits.size && !worker->visits.is_full; at += size) {
        ecstep_visit_t *visit = (ecstep_visit_t*)(void*)(worker->visits.data + at);
        size = sizeof *visit + visit->field_count * 2 * sizeof(uint64_t);
        visit->count = ECSTEP_NONE;
    }
    worker->has_seen_tables = false;
}

static bool ecstep_next(ecs_iter_t *it);

static void ecstep_run_watched(ecs_iter_t *it, const ecs_system_t *system, ecstep_worker_t *worker) {
    ecstep_code_t *code = (ecstep_code_t*)ecstep_find(&ecstep.codes, it->system);
    /* C++, which is known by the context that it frees, meets those asserts only with the plain `next`. */
    bool may_assert = ecstep.has_asserts && !(system->run_ctx_free && it->next != ecs_query_next);
    if (may_assert && (code->refuses_watching || it->chain_it || !ecstep_can_answer_asserts())) {
        code->run(it);
        return;
    }
    worker->next = it->next;
    it->next = ecstep_next;
    if (!may_assert) {
        code->run(it);
        return;
    }
    ecstep_asserts.it = it;
    ecstep_asserts.next = worker->next;
    ecstep_asserts.log = ecs_os_api.log_;
    ecstep_asserts.abort = ecs_os_api.abort_;
    ecstep_asserts.has_answered = false;
    ecs_os_api.log_ = ecstep_on_log;
    ecs_os_api.abort_ = ecstep_on_abort;
    code->run(it);
    if (ecs_os_api.log_ == ecstep_on_log) { /* or else the system has set its own */
        ecs_os_api.log_ = ecstep_asserts.log;
    }
    if (ecs_os_api.abort_ == ecstep_on_abort) {
        ecs_os_api.abort_ = ecstep_asserts.abort;
    }
    if ((code->refuses_watching = ecstep_asserts.has_answered)) {
        ecstep_forget_visits(worker);
    }
}
