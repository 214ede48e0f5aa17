/* ---- The calls that have queued commands, as hooks.h reports them ---- */

#define ECSTEP_CALL_DEPTH 12

typedef struct ecstep_call_t {
    uint64_t addresses[ECSTEP_CALL_DEPTH]; /* to which it returns, innermost first */
    ecs_entity_t entity;
    int32_t index; /* of its last command in the queue */
} ecstep_call_t;

static struct {
    ecstep_buffer_t of_worker[ECSTEP_MOST_WORKERS];
    ecstep_buffer_t distinct; /* the addresses of those that the next record lists */
    size_t passed; /* how many of a worker's are behind the command that is being written */
    ecs_map_t declared; /* the addresses whose program or library the trace has named */
} ecstep_calls;

#ifdef __GNUC__
static __thread int32_t ecstep_calling; /* one more than the worker whose calls this thread notes, or 0 */
#else
static __declspec(thread) int32_t ecstep_calling;
#endif

#ifdef __GLIBC__
extern int ecstep_backtrace(void**, int) __asm__("backtrace");
#else
#define ecstep_backtrace(frames, most) ((void)(frames), 0) /* so commands from flecs's C++ get no line */
#endif

int ecstep_notes_calls;

#if defined(__GNUC__) && defined(__ELF__)
void ecstep_note_call(int is_inside_flecs);

__attribute__((noinline)) void ecstep_note_call(int is_inside_flecs) {
    const ecs_vec_t *queue = ecstep_calling ? ecstep_queue_of(ecstep_calling - 1) : NULL;
    ecstep_buffer_t *calls;
    void *frames[ECSTEP_CALL_DEPTH + 2];
    ecstep_call_t call, last;
    int count, first = 0, i;
    bool is_timed;
    if (!queue || !queue->count) {
        return;
    }
    calls = &ecstep_calls.of_worker[ecstep_calling - 1];
    memset(&call, 0, sizeof call);
    call.index = queue->count - 1;
    call.entity = ecstep_command_at(queue, call.index).entity;
    if (calls->size) {
        memcpy(&last, calls->data + calls->size - sizeof last, sizeof last);
        if (last.index == call.index) { /* it has queued nothing */
            return;
        }
        calls->size = last.index < call.index ? calls->size : 0; /* else the game has merged meanwhile */
    }
    is_timed = ecstep_stop_watch(ecstep_calling - 1);
    call.addresses[0] = (uintptr_t)__builtin_return_address(0);
    count = is_inside_flecs ? ecstep_backtrace(frames, ECSTEP_CALL_DEPTH + 2) : 0;
    while (first < count && (uintptr_t)frames[first] != call.addresses[0]) {
        first ++;
    }
    for (i = 1; i < ECSTEP_CALL_DEPTH && first + i < count; i ++) {
        call.addresses[i] = (uintptr_t)frames[first + i];
    }
    ecstep_append(calls, &call, sizeof call);
    ecstep_run_watch(ecstep_calling - 1, is_timed);
}
#endif

/* A system or an observer is about to run on this thread. */
static void ecstep_watch_calls(int32_t worker) {
    ecstep_calls.of_worker[worker].size = 0;
    ecstep_calling = ecstep_notes_calls ? worker + 1 : 0;
}

/* Returns the number of a command's call among those of the next record. One call may queue several for its entity. */
static uint32_t ecstep_call_of(int32_t worker, int32_t index, ecs_entity_t entity) {
    const ecstep_buffer_t *list = &ecstep_calls.of_worker[worker];
    const ecstep_call_t *calls = (const ecstep_call_t*)(const void*)list->data, *call;
    ecstep_buffer_t *distinct = &ecstep_calls.distinct;
    size_t count = list->size / sizeof *calls, size = sizeof calls->addresses, at;
    while (ecstep_calls.passed < count && calls[ecstep_calls.passed].index < index) {
        ecstep_calls.passed ++;
    }
    if (ecstep_calls.passed >= count || (call = &calls[ecstep_calls.passed])->entity != entity) {
        return ECSTEP_NONE;
    }
    for (at = 0; at < distinct->size; at += size) {
        if (!memcmp(distinct->data + at, call->addresses, size)) {
            return (uint32_t)(at / size);
        }
    }
    ecs_map_init_if(&ecstep_calls.declared, NULL);
    for (at = 0; at < ECSTEP_CALL_DEPTH && call->addresses[at]; at ++) {
        if (!ecs_map_get(&ecstep_calls.declared, call->addresses[at])) {
            ecs_map_insert(&ecstep_calls.declared, call->addresses[at], 1);
            ecstep_code_address((uintptr_t)call->addresses[at]);
        }
    }
    ecstep_append(distinct, call->addresses, size);
    return (uint32_t)(distinct->size / size) - 1;
}

static void ecstep_forget_addresses(void) {
    ecs_map_fini(&ecstep_calls.declared);
    memset(&ecstep_calls.declared, 0, sizeof ecstep_calls.declared);
}

static void ecstep_free_calls(void) {
    int i;
    for (i = 0; i < ECSTEP_MOST_WORKERS; i ++) {
        free(ecstep_calls.of_worker[i].data);
    }
    free(ecstep_calls.distinct.data);
    ecstep_forget_addresses();
    memset(&ecstep_calls, 0, sizeof ecstep_calls);
    ecstep_notes_calls = 0;
}
