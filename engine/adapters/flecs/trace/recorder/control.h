/* ---- Pausing for `ecstep run`. Its control file holds the number of the last frame that may run. ---- */

static struct {
    char *path;
    FILE *file;
    ecs_os_api_get_time_t get_time; /* flecs's own */
    uint64_t paused;                /* in nanoseconds */
} ecstep_control;

/* flecs measures its delta time with this clock, which stands still during a pause. */
static void ecstep_get_time(ecs_time_t *time) {
    uint64_t now;
    ecstep_control.get_time(time);
    now = (uint64_t)time->sec * 1000000000u + time->nanosec - ecstep_control.paused;
    time->sec = (uint32_t)(now / 1000000000u);
    time->nanosec = (uint32_t)(now % 1000000000u);
}

static void ecstep_take_control(void) {
    ecstep_control.path = ecstep_setting("ECSTEP_CONTROL");
    if (ecstep_control.path && ecs_os_has_time()) {
        ecstep_control.file = ecstep_open_shared(ecstep_control.path, "rb", false);
    }
    if (ecstep_control.file) {
        ecstep_control.get_time = ecs_os_api.get_time_;
        ecs_os_api.get_time_ = ecstep_get_time;
    }
}

static void ecstep_give_up_control(void) {
    if (ecstep_control.file) {
        fclose(ecstep_control.file);
    }
    if (ecs_os_api.get_time_ == ecstep_get_time) {
        ecs_os_api.get_time_ = ecstep_control.get_time;
    }
    ecs_os_free(ecstep_control.path);
    ecstep_control.path = NULL;
    ecstep_control.file = NULL;
}

static bool ecstep_must_wait(void) {
    char text[21] = {0};
    if (!ecstep_control.file || !ecstep_seek(ecstep_control.file, 0) || fread(text, 1, 20, ecstep_control.file) != 20 ||
        strtoll(text, NULL, 10) > ecstep.last_frame)
    {
        return false;
    }
    if (!ecstep_is_held(ecstep_control.path)) { /* ecstep has ended, so nobody would ever let us go on */
        fclose(ecstep_control.file);
        ecstep_control.file = NULL;
    }
    return ecstep_control.file != NULL;
}

/* After each frame. One that is not recorded counts as the last that was. */
static void ecstep_wait_if_paused(void) {
    uint64_t since;
    int looks = 0;
    if (ecstep.has_failed || !ecstep_must_wait()) {
        return;
    }
    since = ecstep_now();
    ecstep_write_note(ECSTEP_PAUSED, 0);
    do {
        ecs_os_sleep(0, looks < 200 ? 500000 : 10000000);
        looks += looks < 200 ? 1 : 0;
    } while (ecstep_must_wait());
    ecstep_write_note(0, 0);
    ecstep_control.paused += ecstep_now() - since;
}
