/* ---- Keeping only the last frames ---- */

static void ecstep_free_values(ecs_map_t *map) {
    ecs_map_iter_t it = ecs_map_iter(map);
    while (ecs_map_next(&it)) {
        ecs_os_free(ecs_map_ptr(&it));
    }
    ecs_map_clear(map);
}

/* Afterwards, everything is written again when it is next seen. Whatever a part writes only once belongs here. */
static void ecstep_forget_addresses(void);

static void ecstep_forget_what_was_written(void) {
    ecs_map_iter_t codes = ecs_map_iter(&ecstep.codes);
    ecstep_table_t *copy;
    while ((copy = ecstep.all_tables)) {
        ecstep.all_tables = copy->next;
        ecstep_free_copy(copy);
    }
    ecstep.table_count = 0;
    ecstep.list_holds = false;
    while (ecs_map_next(&codes)) {
        ((ecstep_code_t*)ecs_map_ptr(&codes))->is_declared = false;
    }
    ecstep_forget_addresses();
    ecstep_free_layouts();
    ecstep_free_values(&ecstep.ids);
    ecs_map_clear(&ecstep.names);
}

static void ecstep_declare_component(ecs_entity_t entity);

/* After a frame. A lane that holds enough frames is left as it is, and the other starts with the whole world. */
static void ecstep_keep_last_frames(void) {
    if (!ecstep_file.last || ecstep_file.in_lane < ecstep_file.last || ecstep.has_failed) {
        return;
    }
    ecstep_change_lane();
    ecstep_forget_what_was_written();
    ecstep_open(ECSTEP_RESTARTED);
    ecstep_u32(ecstep.id_count);
    ecstep_close();
    ecstep_for_each(ecs_id(EcsComponent), ecstep_declare_component);
    ecstep_compare();
}
