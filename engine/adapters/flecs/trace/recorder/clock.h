/* ---- The time that the program takes, without ours ---- */

/* Each worker has a watch, which runs only while the program's own code or flecs does. */
typedef struct ecstep_watch_t {
    uint64_t since, total; /* in nanoseconds; `since` is 0 while it stands */
    char padding[48];      /* so that workers share no cache line */
} ecstep_watch_t;

static struct {
    ecstep_watch_t watches[ECSTEP_MOST_WORKERS];
    uint64_t look;  /* what a look at the clock costs */
    uint64_t merge; /* the time of the merge that is under way, up to its last marker */
} ecstep_clock;

static uint64_t ecstep_now(void) {
    return ecs_os_api.now_ ? ecs_os_api.now_() : 0;
}

static void ecstep_set_clock(void) {
    int i;
    ecstep_clock.look = UINT64_MAX;
    for (i = 0; i < 100; i ++) {
        uint64_t start = ecstep_now(), took = ecstep_now() - start;
        ecstep_clock.look = took < ecstep_clock.look ? took : ecstep_clock.look;
    }
}

/* Call this before any work of ours inside a system or merge, and give its result to ecstep_run_watch after it. */
static bool ecstep_stop_watch(ptrdiff_t worker) {
    ecstep_watch_t *watch = &ecstep_clock.watches[worker];
    uint64_t took;
    if (!watch->since) {
        return false;
    }
    took = ecstep_now() - watch->since;
    watch->total += took > ecstep_clock.look ? took - ecstep_clock.look : 0;
    watch->since = 0;
    return true;
}

static void ecstep_run_watch(ptrdiff_t worker, bool runs) {
    if (runs) {
        ecstep_clock.watches[worker].since = ecstep_now();
    }
}

/* Returns the longest time of these workers, whose watches must stand, and sets those back to 0. */
static uint64_t ecstep_take_time(int32_t workers) {
    uint64_t longest = 0;
    while (workers --) {
        ecstep_watch_t *watch = &ecstep_clock.watches[workers];
        longest = watch->total > longest ? watch->total : longest;
        watch->total = 0;
    }
    return longest;
}

/* At a marker. If flecs has merged no command since the last one, then it has only worked for us. */
static void ecstep_time_merge(bool has_merged_commands) {
    if (!ecstep.workers[0].is_busy) { /* or else it is part of the system */
        uint64_t took = ecstep_take_time(1);
        ecstep_clock.merge += has_merged_commands ? took : 0;
    }
}

static void ecstep_write_time(uint64_t nanoseconds) {
    if (ecs_os_api.now_) {
        ecstep_open(ECSTEP_TOOK);
        ecstep_u64(nanoseconds);
        ecstep_close();
    }
}
