/* ---- Toggled components ---- */

/* A toggle's bit is recorded as the value of the id that flecs adds for it, such as toggle|Position. flecs has
 * no event for a change of that bit, so the bits are read again whenever a command may have changed one. */

static void ecstep_note_toggle(ecs_table_t *table, ecs_id_t toggle) {
    uint64_t hash = ecstep_digest((const char*)&toggle, sizeof toggle);
    ecs_iter_t row;
    int32_t i;
    memset(&row, 0, sizeof row);
    row.count = 1;
    for (i = 0; i < ecs_table_count(table); i ++) {
        ecs_entity_t entity = ecs_table_entities(table)[i];
        bool is_enabled = ecs_is_enabled_id(ecstep.world, entity, toggle & ~ECS_TOGGLE);
        ecs_map_val_t *known = ecs_map_ensure(&ecstep.toggles, hash + (uint32_t)entity);
        if (*known != (entity << 1 | is_enabled) && ecstep_is_listening()) {
            row.entities = &entity;
            ecstep_placed(table, &entity, 1);
            ecstep_values_record(ECSTEP_SET, toggle, &row, &is_enabled);
        }
        *known = entity << 1 | is_enabled;
    }
}

static void ecstep_note_toggles_in(ecs_table_t *table) {
    const ecs_type_t *type = ecs_table_has_flags(table, EcsTableHasToggle) ? ecs_table_get_type(table) : NULL;
    int32_t i;
    for (i = 0; type && i < type->count; i ++) {
        if (ecstep_is_toggle(type->array[i])) {
            ecstep_note_toggle(table, type->array[i]);
        }
    }
}

static void ecstep_note_toggles(void) {
    ecstep.commands_before_toggles = ecstep.info->cmd.other_count;
    if (ecs_id_in_use(ecstep.world, EcsCanToggle)) {
        ecstep_for_each_table(ecstep.world, ecstep_note_toggles_in);
    }
}
