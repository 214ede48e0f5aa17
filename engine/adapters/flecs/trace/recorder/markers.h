/* ---- Markers in the command queue ---- */

/* A marker is an event that carries two numbers. EcsComponent serves as both, so no entity is needed. */
static bool ecstep_send_marker(ecs_world_t *stage, uint32_t worker, uint32_t serial) {
    ecs_id_t id = ecs_pair(ecs_id(EcsIdentifier), EcsName);
    ecs_event_desc_t desc;
    EcsComponent numbers;
    ecs_type_t ids;
    if (!ecs_is_deferred(stage)) {
        return false;
    }
    numbers.size = (ecs_size_t)worker;
    numbers.alignment = (ecs_size_t)serial;
    ids.array = &id;
    ids.count = 1;
    memset(&desc, 0, sizeof desc);
    desc.event = ecs_id(EcsComponent);
    desc.ids = &ids;
    desc.entity = EcsPanic;
    desc.const_param = &numbers;
    ecs_enqueue(stage, &desc);
    return true;
}

static bool ecstep_is_marker(const ecs_iter_t *it) {
    return it->event == ecs_id(EcsComponent) && it->count == 1 && it->entities[0] == EcsPanic;
}

static int64_t ecstep_commands_merged(void) {
    const ecs_world_info_t *info = ecstep.info;
    return info->cmd.add_count + info->cmd.remove_count + info->cmd.delete_count + info->cmd.clear_count +
        info->cmd.set_count + info->cmd.ensure_count + info->cmd.modified_count + info->cmd.discard_count +
        info->cmd.other_count + info->cmd.event_count;
}

/* Counts from now on what flecs merges, folds into batches and passes over. */
static void ecstep_reset_counts(void) {
    ecstep.commands = ecstep_commands_merged();
    ecstep.batched = ecstep.info->cmd.batched_command_count;
    ecstep.discarded = ecstep.info->cmd.discard_count;
}

static void ecstep_on_marker(ecs_iter_t *it) {
    const EcsComponent *numbers = (const EcsComponent*)it->param;
    bool is_of_observer, is_timed;
    if (!ecstep.world || !ecstep_is_marker(it) || !ecstep.in_frame) {
        return;
    }
    is_timed = ecstep_stop_watch(0);
    is_of_observer = (uint32_t)numbers->size == ECSTEP_NONE;
    ecstep_follow_leavers(false);
    if (ecstep.commands_before_toggles != ecstep.info->cmd.other_count) {
        ecstep_note_toggles();
    }
    ecstep.has_news = ecstep.has_news || ecstep.commands != ecstep_commands_merged();
    ecstep_time_merge(ecstep.has_news);
    if (ecstep.has_news || is_of_observer) {
        ecstep_open(ECSTEP_MARKER);
        ecstep_u32((uint32_t)numbers->size);
        ecstep_u32((uint32_t)numbers->alignment);
        ecstep_u32((uint32_t)(ecstep.info->cmd.discard_count - ecstep.discarded));
        ecstep_close();
        ecstep.merge_had_news = true;
    }
    ecstep_reset_counts();
    ecstep.commands ++; /* flecs is about to count this marker */
    if (!is_of_observer) {
        ecstep.has_news = false;
        ecstep.has_merged = true;
    }
    ecstep.markers_due -= ecstep.markers_due > 0;
    if (ecstep.is_manual_frame && !ecstep.markers_due && !ecstep.workers[0].is_busy) {
        ecstep_end_frame();
    }
    ecstep_run_watch(0, is_timed && ecstep.in_frame);
}
