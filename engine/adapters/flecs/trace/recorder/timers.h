/* ---- Systems that wait for a timer ---- */

/* flecs does not call such a system, so its timer is looked at when the frame ends. */
static void ecstep_note_if_waiting(ecs_entity_t entity) {
    const ecs_system_t *system = ecs_system_get(ecstep.world, entity);
    ecs_entity_t source = system ? system->tick_source : 0;
    const EcsTickSource *tick;
    double waited = -1;
    if (!source || !ecs_is_alive(ecstep.world, source)) {
        return;
    }
    tick = (const EcsTickSource*)ecs_get_id(ecstep.world, source, ecs_id(EcsTickSource));
    if (tick && tick->tick) {
        return;
    }
#ifdef FLECS_TIMER
    {
        const EcsTimer *timer = (const EcsTimer*)ecs_get_id(ecstep.world, source, ecs_id(EcsTimer));
        const EcsRateFilter *filter = (const EcsRateFilter*)ecs_get_id(ecstep.world, source, ecs_id(EcsRateFilter));
        if (timer && timer->active) {
            waited = (double)timer->time;
        } else if (filter && filter->rate > 0) {
            waited = (double)(filter->tick_count % filter->rate);
        }
    }
#endif
    ecstep_open(ECSTEP_WAITED);
    ecstep_u64(entity);
    ecstep_f64(waited);
    ecstep_close();
}
