/* ---- A program that crashes or exits says so in its trace ---- */

/* The file numbers them from 1 in this order, since systems differ in their own numbers. */
static const int ecstep_signals[] = {
    SIGSEGV, SIGABRT, SIGFPE, SIGILL,
#if defined(SIGBUS) && defined(SIGTRAP)
    SIGBUS, SIGTRAP
#endif
};
#define ECSTEP_SIGNALS ((uint32_t)(sizeof ecstep_signals / sizeof *ecstep_signals))

static int64_t ecstep_recording_process; /* a child that the game has forked must leave the trace alone */

static void ecstep_note_ending(uint32_t note, uint32_t signal_number) {
    if (ecstep_file.file && !ecstep.has_failed && ecstep_process() == ecstep_recording_process) {
        bool is_recording = ecstep.in_frame || ecstep.is_continuous;
        if (ecstep.in_frame || (is_recording && note == ECSTEP_CRASHED)) {
            ecstep_flush();
        }
        ecstep_write_note(note, signal_number | (is_recording ? 0 : ECSTEP_WHILE_OFF));
    }
}

/* The program then dies as it would have without us. */
static void ecstep_on_signal(int number) {
    static int32_t threads;
    uint32_t i = 0;
    while (ecstep_signals[i] != number) {
        i ++;
    }
    if (!ecs_os_api.ainc_ || ecs_os_ainc(&threads) == 1) {
        ecstep_note_ending(ECSTEP_CRASHED, i + 1);
    } else {
        ecs_os_sleep(1, 0); /* workers often crash together, and the first needs a moment */
    }
    signal(number, SIG_DFL);
    raise(number);
}

static void ecstep_on_exit(void) {
    ecstep_note_ending(ECSTEP_EXITED, 0);
}

static void ecstep_swap_handlers(ecstep_handler_t from, ecstep_handler_t to) {
    uint32_t i;
    for (i = 0; i < ECSTEP_SIGNALS; i ++) {
        ecstep_swap_handler(ecstep_signals[i], from, to);
    }
}

static void ecstep_await_ending(void) {
    ecstep_recording_process = ecstep_process();
    ecstep_swap_handlers(SIG_DFL, ecstep_on_signal);
    atexit(ecstep_on_exit);
}
