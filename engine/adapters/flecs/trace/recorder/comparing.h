/* ---- Comparing the whole world ---- */

/* Most of a walk over flecs's tables goes into finding their columns. But from one merge to the next the
 * world is read-only, and the columns stay where they are. So a walk lists them, and the comparisons after the
 * following systems go down that list. Both ways compare every byte, so no change is found late. */

/* The list holds while this stays the same, and flecs reports no change of any entity's ids. */
static int64_t ecstep_upheavals(void) {
    return ecstep.info->merge_count_total + ecstep.info->table_create_total + ecstep.info->table_delete_total;
}

/* Up to flecs 4.0.4, an entity without ids is in no table. The trace has it in the root table all the same. */
static void ecstep_compare_root(void) {
    ecs_table_t *root = ecs_table_find(ecstep.world, NULL, 0);
#if ECSTEP_FLECS < 40005
    ecs_entities_t all = ecs_get_entities(ecstep.world);
    int32_t i, found = 0;
    for (i = all.alive_count - 1; i >= 0 && ecstep.listed_rows + found < all.alive_count; i --) {
        if (!ecs_get_table(ecstep.world, all.ids[i])) {
            ecstep_append(&ecstep_table(root)->holders, &all.ids[i], sizeof *all.ids);
            found ++;
        }
    }
    if (found) {
        ecstep_compare_holders(ecstep_table(root));
    }
    ecstep.root_rows = all.alive_count;
#else
    ecstep_compare_table(root);
    ecstep.root_rows = ecs_table_count(root);
#endif
}

/* A read-only world still hands out new entities, which have no ids until the merge. */
static bool ecstep_has_new_entities(void) {
#if ECSTEP_FLECS < 40005
    return ecstep.root_rows != ecs_get_entities(ecstep.world).alive_count;
#else
    return ecstep.root_rows != ecs_table_count(ecs_table_find(ecstep.world, NULL, 0));
#endif
}

static void ecstep_walk(void) {
    ecstep_table_t **link = &ecstep.all_tables, *copy;
    ecstep_note_toggles();
    ecstep.comparisons ++;
    ecstep.list.size = 0;
    ecstep.listed_rows = 0;
    ecstep_for_each_table(ecstep.world, ecstep_compare_table);
    ecstep_compare_root();
    if (ECSTEP_FLECS >= 40100) {
        ecstep_for_each(EcsDontFragment, ecstep_gather_holders);
    }
    while ((copy = *link)) {
        ecstep_compare_holders(copy);
        if (copy->last_comparison == ecstep.comparisons) {
            link = &copy->next;
        } else { /* it is empty, and flecs may have deleted it */
            ecstep_compare_count(copy, 0);
            *link = copy->next;
            ecstep_free_copy(copy);
        }
    }
    ecstep.listed_after = ecstep_upheavals();
    ecstep.list_holds = (ecs_world_get_flags(ecstep.world) & EcsWorldReadonly) && !ecstep.list.is_full && !ecstep.has_failed;
}

static void ecstep_go_down_list(void) {
    ecstep_listed_t *at = (ecstep_listed_t*)(void*)ecstep.list.data;
    const ecstep_listed_t *end = at ? at + ecstep.list.size / sizeof *at : at;
    ecs_map_iter_t sparse = ecs_map_iter(&ecstep.sparse_tables);
    ecstep.comparisons ++;
    for (; at != end; at ++) {
        bool is_tiny = at->size <= sizeof at->kept;
        if (!at->values || memcmp(at->values, is_tiny ? at->kept : at->copy->columns[at->column].data, at->size)) {
            ecstep_compare_values(at->copy, at->column);
            if (at->values && is_tiny) {
                memcpy(at->kept, at->values, at->size);
            }
        }
    }
    if (ecstep_has_new_entities()) {
        ecstep_compare_root();
    }
    while (ecs_map_next(&sparse)) {
        ecstep_compare_held_values((ecstep_table_t*)ecs_map_ptr(&sparse));
    }
}

static void ecstep_compare(void) {
    ecstep_follow_leavers(true);
    if (ecstep.list_holds && ecstep.listed_after == ecstep_upheavals()) {
        ecstep_go_down_list();
    } else {
        ecstep_walk();
    }
    ecstep.last_placed = 0;
    ecstep_empty_record(ECSTEP_COMPARED);
}
