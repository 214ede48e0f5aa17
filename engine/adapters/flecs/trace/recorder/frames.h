/* ---- Frames ---- */

static bool ecstep_is_due(void) {
    return ecstep.is_wanted && ecstep.info->frame_count_total + 1 >= ecstep.first_frame;
}

/* Between two frames, decides about the next. */
static void ecstep_decide(void) {
    if (ecstep.start_is_asked) {
        ecstep.first_frame = 0;
        ecstep.frames_left = ecstep.frames_per_start;
        ecstep.is_wanted = true;
    }
    if (ecstep.stop_is_asked || ecstep.has_failed || !ecstep.frames_left) {
        ecstep.is_wanted = ecstep.is_continuous = false;
    }
    ecstep.start_is_asked = ecstep.stop_is_asked = false;
}

static void ecstep_declare_component(ecs_entity_t entity) {
    if (!ecstep_is_built_in(entity)) {
        ecstep_id(entity);
    }
}

static void ecstep_note_if_inactive(ecs_entity_t entity) {
    if (ecs_has_id(ecstep.world, entity, EcsSystem) && !ecs_has_id(ecstep.world, entity, EcsDisabled)) {
        ecstep_u64(entity);
    }
}

static void ecstep_note_queues(void);

static void ecstep_begin_frame(const ecs_iter_t *it, bool is_manual) {
    int64_t frame = ecstep.info->frame_count_total + 1;
    if (!ecstep.last_frame) {
        ecstep_for_each(ecs_id(EcsComponent), ecstep_declare_component);
    }
    ecstep_for_each(EcsSystem, ecstep_declare);
    ecstep_for_each(EcsObserver, ecstep_declare);
    ecstep_compare();
    ecstep.last_frame = frame > ecstep.last_frame ? frame : ecstep.last_frame + 1;
    ecstep_open(ECSTEP_FRAME);
    ecstep_u32((uint32_t)ecstep.last_frame);
    ecstep_u32((uint32_t)ecs_get_stage_count(ecstep.world));
    ecstep_u32(ecstep.is_continuous);
    ecstep_f64((double)(is_manual ? it->delta_time : ecstep.info->delta_time));
    ecstep_for_each(EcsEmpty, ecstep_note_if_inactive);
    ecstep_close();
    ecstep_note_queues();
    ecstep.in_frame = ecstep.is_continuous = true;
    ecstep.is_manual_frame = is_manual;
    ecstep.has_merged = false;
}

/* If a frame's last merge did nothing, the comparison at the start of the next frame is enough. */
static void ecstep_end_merge(bool is_last) {
    ecstep_stop_watch(0);
    ecstep_take_time(1); /* what follows a merge's last marker is no part of it */
    if (ecstep.has_merged) {
        ecstep_write_time(ecstep_clock.merge);
        ecstep_empty_record(ECSTEP_MERGED);
        if (!is_last || ecstep.merge_had_news || ecstep.has_news) {
            ecstep_compare();
        }
    }
    ecstep_clock.merge = 0;
    ecstep.has_merged = ecstep.merge_had_news = false;
}

static void ecstep_end_frame(void) {
    if (ecstep.in_frame) {
        ecstep_end_merge(true);
        if (!ecstep.is_manual_frame) {
            ecstep_for_each(EcsSystem, ecstep_note_if_waiting);
        }
        ecstep_write_block();
        ecstep.in_frame = false;
        ecstep.frames_left --;
        ecstep_keep_last_frames();
    }
    ecstep_wait_if_paused();
    ecstep_decide();
}

static void ecstep_on_frame_end(ecs_world_t *world, void *context) {
    (void)world;
    (void)context;
    ecstep.awaits_frame_end = false;
    ecstep_end_frame();
}
