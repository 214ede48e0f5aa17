/* ---- What flecs has no wrapper for: locks, long seeks and signals ---- */

#ifdef _WIN32
#define ecstep_process() 0
#else
#ifndef __cplusplus /* strict C99 hides the first, and unistd.h would take names such as `pause` from the game */
int (fileno)(FILE *file);
pid_t getpid(void);
#endif
#define ecstep_process() ((int64_t)getpid())
#endif

static bool ecstep_seek(FILE *file, uint64_t offset) {
#ifdef _WIN32
    return !_fseeki64(file, (int64_t)offset, SEEK_SET);
#else
    return !fseek(file, (long)offset, SEEK_SET);
#endif
}

/* Others may go on reading and writing the file. It has no buffer, and a program that we start does not get it. */
static FILE *ecstep_open_shared(const char *path, const char *mode, bool is_only_writer) {
#ifdef _WIN32
    FILE *file = _fsopen(path, mode, is_only_writer ? _SH_DENYWR : _SH_DENYNO);
#else
    FILE *file = fopen(path, mode);
    (void)is_only_writer;
    if (file) {
        fcntl(fileno(file), F_SETFD, FD_CLOEXEC);
    }
#endif
    if (file) {
        setvbuf(file, NULL, _IONBF, 0);
    }
    return file;
}

/* The system takes a lock back however its holder ends, so a lock tells whether that still runs.
 * On Windows, having the file open for writing serves as the lock. */
static bool ecstep_is_held(const char *path) {
#ifdef _WIN32
    FILE *file = ecstep_open_shared(path, "rb", true);
    bool is_held = !file && errno == EACCES;
#else
    FILE *file = ecstep_open_shared(path, "r+b", true); /* to open a named pipe for reading alone would block */
    bool is_held = file && flock(fileno(file), LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
#endif
    if (file) {
        fclose(file);
    }
    return is_held;
}

static void ecstep_hold(FILE *file) {
#ifdef _WIN32
    (void)file;
#else
    int tries = 100; /* a reader may be asking about the lock just now */
    while (flock(fileno(file), LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK && tries -- && ecs_os_api.sleep_) {
        ecs_os_sleep(0, 1000000);
    }
#endif
}

typedef void (*ecstep_handler_t)(int);

/* Does nothing unless the signal has the handler `from`. So one that the game or a sanitizer handles stays theirs. */
static void ecstep_swap_handler(int number, ecstep_handler_t from, ecstep_handler_t to) {
#if defined(_WIN32)
    ecstep_handler_t before = signal(number, to);
    if (before != from) {
        signal(number, before);
    }
#elif defined(SA_ONSTACK)
    static char spare[65536]; /* for a stack that has overflowed */
    struct sigaction action;
    stack_t stack;
    if (sigaction(number, NULL, &action) || action.sa_handler != from) {
        return;
    }
    if (!sigaltstack(NULL, &stack) && (stack.ss_flags & SS_DISABLE)) {
        stack.ss_sp = spare;
        stack.ss_size = sizeof spare;
        stack.ss_flags = 0;
        sigaltstack(&stack, NULL);
    }
    action.sa_handler = to;
    action.sa_flags = SA_ONSTACK;
    sigaction(number, &action, NULL);
#else
    (void)number, (void)from, (void)to;
#endif
}
