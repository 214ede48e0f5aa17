/* ---- Comparing the tables with their copies ---- */

static ecstep_table_t *ecstep_copy_of(ecs_map_t *index, uint64_t key, const ecs_id_t *ids, uint32_t count) {
    ecstep_table_t *copy = (ecstep_table_t*)ecstep_find(index, key);
    uint32_t i;
    if (copy && copy->id_count == count && (!count || !memcmp(copy->ids, ids, count * sizeof *ids))) {
        return copy;
    }
    copy = (ecstep_table_t*)ecs_os_calloc((ecs_size_t)sizeof *copy);
    copy->ids = (ecs_id_t*)ecs_os_calloc((ecs_size_t)((count + 1) * sizeof *ids));
    copy->sizes = (uint32_t*)ecs_os_calloc((ecs_size_t)((count + 1) * sizeof(uint32_t)));
    copy->known = (const ecstep_id_t**)ecs_os_calloc((ecs_size_t)((count + 1) * sizeof *copy->known));
    copy->columns = (ecstep_buffer_t*)ecs_os_calloc((ecs_size_t)((count + 1) * sizeof(ecstep_buffer_t)));
    copy->index = index;
    copy->key = key;
    copy->number = ecstep.table_count ++;
    copy->id_count = count;
    copy->next = ecstep.all_tables;
    ecstep.all_tables = copy;
    *ecs_map_ensure(index, key) = (ecs_map_val_t)(uintptr_t)copy;
    for (i = 0; i < count; i ++) {
        copy->ids[i] = ids[i];
        copy->known[i] = ecstep_id(ids[i]);
        copy->sizes[i] = copy->known[i]->size;
    }
    ecstep_open(ECSTEP_TABLE);
    ecstep_u32(index == &ecstep.sparse_tables);
    for (i = 0; i < count; i ++) {
        ecstep_u32(copy->known[i]->number);
    }
    ecstep_close();
    return copy;
}

static ecstep_table_t *ecstep_table(ecs_table_t *table) {
    const ecs_type_t *type = ecs_table_get_type(table);
    return ecstep_copy_of(&ecstep.tables, (uintptr_t)table, type->array, (uint32_t)type->count);
}

static void ecstep_free_copy(ecstep_table_t *copy) {
    uint32_t i;
    if (ecstep_find(copy->index, copy->key) == copy) {
        ecs_map_remove(copy->index, copy->key);
    }
    for (i = 0; i <= copy->id_count; i ++) {
        free(copy->columns[i].data);
    }
    free(copy->holders.data);
    ecs_os_free(copy->columns);
    ecs_os_free(copy->sizes);
    ecs_os_free((void*)(uintptr_t)copy->known);
    ecs_os_free(copy->ids);
    ecs_os_free(copy);
}

static bool ecstep_is_toggle(ecs_id_t id) {
    return (id & ECS_TOGGLE) != 0;
}

/* Returns the values of an id that has no column or is rewritten, as one array that lasts until the next call. */
static const void *ecstep_gather(const ecs_entity_t *entities, size_t count, ecs_id_t id, size_t size) {
    const ecstep_id_t *known = ecstep_id(id);
    size_t row;
    ecstep_reserve(&ecstep.scratch, count * size);
    if (!ecstep_is_whole(&ecstep.scratch)) {
        return NULL;
    }
    for (row = 0; row < count; row ++) {
        bool is_enabled = ecstep_is_toggle(id) && ecs_is_enabled_id(ecstep.world, entities[row], id & ~ECS_TOGGLE);
        const void *value = ecstep_is_toggle(id) ? &is_enabled : ecs_get_id(ecstep.world, entities[row], id);
        if (value) {
            ecstep_copy_value(known, ecstep.scratch.data + row * size, (const char*)value);
        } else {
            memset(ecstep.scratch.data + row * size, 0, size);
        }
    }
    return ecstep.scratch.data;
}

static const void *ecstep_values(ecs_table_t *table, int32_t offset, int32_t count, ecs_id_t id, size_t size) {
    int32_t column = ecstep_is_toggle(id) ? -1 : ecs_table_get_column_index(ecstep.world, table, id);
    return column >= 0 && !ecstep_is_rewritten(ecstep_id(id)) ? ecs_table_get_column(table, column, offset) :
        ecstep_gather(ecs_table_entities(table) + offset, (size_t)count, id, size);
}

/* Writes the stretches of a column that differ from its copy. Column 0 holds the entities. */
static void ecstep_compare_column(ecstep_table_t *copy, uint32_t column, const void *values, size_t size) {
    ecstep_buffer_t *kept = &copy->columns[column];
    const char *now = (const char*)values;
    size_t total = copy->row_count * size, known = kept->size < total ? kept->size : total;
    size_t stretch = (1023 / size + 1) * size, start, stop, at;
    ecstep_reserve(kept, total);
    if (!now || !ecstep_is_whole(kept)) {
        return;
    }
    kept->size = total;
    if (known == total && !memcmp(kept->data, now, total)) {
        return;
    }
    for (start = 0; start < total; start = stop + stretch) {
        for (stop = start; stop < total; stop = at) {
            at = stop + stretch < total ? stop + stretch : total;
            if (at <= known && !memcmp(kept->data + stop, now + stop, at - stop)) {
                break;
            }
        }
        if (stop > start) {
            memcpy(kept->data + start, now + start, stop - start);
            ecstep_open(ECSTEP_CELLS);
            ecstep_u32(copy->number);
            ecstep_u32(column);
            ecstep_u32((uint32_t)(start / size));
            ecstep_bytes(now + start, stop - start);
            ecstep_close();
        }
    }
}

static void ecstep_compare_count(ecstep_table_t *copy, uint32_t count) {
    copy->last_comparison = ecstep.comparisons;
    if (count != copy->row_count) {
        copy->row_count = count;
        ecstep_open(ECSTEP_ROWS);
        ecstep_u32(copy->number);
        ecstep_u32(count);
        ecstep_close();
    }
}

/* Returns where the column lies, or NULL if its values had to be gathered. */
static const void *ecstep_compare_values(ecstep_table_t *copy, uint32_t column) {
    ecs_table_t *table = (ecs_table_t*)(uintptr_t)copy->key;
    const void *values = ecs_table_entities(table);
    size_t size = column ? copy->sizes[column - 1] : sizeof(ecs_entity_t);
    if (column) {
        int32_t at = ecs_table_type_to_column_index(table, (int32_t)column - 1);
        values = at < 0 || ecstep_is_rewritten(copy->known[column - 1]) ? NULL : ecs_table_get_column(table, at, 0);
    }
    ecstep_compare_column(copy, column,
        values ? values : ecstep_gather(ecs_table_entities(table), copy->row_count, copy->ids[column - 1], size), size);
    return values;
}

/* The root table is not listed, since a read-only world adds to it. Nor are toggles, which stay as they are in it. */
static void ecstep_compare_and_list(ecstep_table_t *copy, uint32_t column) {
    ecstep_listed_t listed;
    listed.copy = copy;
    listed.values = ecstep_compare_values(copy, column);
    listed.column = column;
    listed.size = (uint32_t)copy->columns[column].size;
    if (listed.values && listed.size <= sizeof listed.kept) {
        memcpy(listed.kept, listed.values, listed.size);
    }
    if (copy->id_count && !(column && ecstep_is_toggle(copy->ids[column - 1]))) {
        ecstep_append(&ecstep.list, &listed, sizeof listed);
    }
}

static void ecstep_compare_table(ecs_table_t *table) {
    int32_t count = ecs_table_count(table), row;
    ecstep_table_t *copy = count ? ecstep_table(table) : NULL;
    size_t written = ecstep.block.size;
    uint32_t i;
    if (!copy || copy->last_comparison == ecstep.comparisons) {
        return;
    }
    ecstep_compare_count(copy, (uint32_t)count);
    ecstep_compare_and_list(copy, 0);
    ecstep.listed_rows += copy->id_count ? count : 0;
    if ((written != ecstep.block.size || !ecstep.is_continuous) &&
        ecs_table_has_id(ecstep.world, table, ecs_pair(ecs_id(EcsIdentifier), EcsName)))
    {
        for (row = 0; row < count; row ++) {
            ecstep_note_name(ecs_table_entities(table)[row]);
        }
    }
    for (i = 0; i < copy->id_count; i ++) {
        if (copy->sizes[i]) {
            ecstep_compare_and_list(copy, i + 1);
        }
    }
}

static void ecstep_add_holders(ecs_id_t id, const ecs_entity_t *entities, int32_t count) {
    ecstep_table_t *copy = ecstep_copy_of(&ecstep.sparse_tables, ecstep_id(id)->number + 1u, &id, 1);
    ecstep_append(&copy->holders, entities, (size_t)count * sizeof *entities);
}

/* The query is not kept, since that would keep the id alive. */
static void ecstep_query_holders(ecs_id_t id) {
    ecs_query_desc_t desc;
    ecs_query_t *query;
    ecs_iter_t it;
    memset(&desc, 0, sizeof desc);
    desc.terms[0].id = id;
    desc.terms[0].src.id = EcsSelf;
    desc.terms[0].inout = EcsInOutNone;
    desc.cache_kind = EcsQueryCacheNone;
    desc.flags = EcsQueryMatchPrefab | EcsQueryMatchDisabled;
    if ((query = ecs_query_init(ecstep.world, &desc))) {
        for (it = ecs_query_iter(ecs_get_stage(ecstep.world, 0), query); ecs_query_next(&it); ) {
            ecstep_add_holders(id, it.entities, it.count);
        }
        ecs_query_fini(query);
    }
}

/* A query for all pairs of a DontFragment relationship stops at the first pair that nobody holds any more.
 * Before 4.1.2, any query may assert on a holder that has been deleted. So there each entity is asked. */
static void ecstep_gather_holders(ecs_entity_t kind) {
    ecs_world_t *world = ecstep.world;
    ecs_entities_t all = ecs_get_entities(world);
    bool is_held = flecs_components_get(world, kind), has_pairs = flecs_components_get(world, ecs_pair(kind, EcsWildcard));
    ecs_entity_t target;
    int32_t i, at;
    if (is_held && ECSTEP_FLECS >= 40102) {
        ecstep_query_holders(kind);
        is_held = false;
    }
    for (i = 0; (is_held || has_pairs) && i < all.alive_count; i ++) {
        const ecs_entity_t *entity = &all.ids[i];
        if (!(ecs_record_find(world, *entity)->row & EcsEntityHasDontFragment)) {
            continue;
        }
        if (is_held && ecs_owns_id(world, *entity, kind)) {
            ecstep_add_holders(kind, entity, 1);
        }
        for (at = 0; has_pairs && (target = ecs_get_target(world, *entity, kind, at)); at ++) {
            if (ecs_owns_id(world, *entity, ecs_pair(kind, target))) {
                ecstep_add_holders(ecs_pair(kind, target), entity, 1);
            }
        }
    }
}

static void ecstep_compare_held_values(ecstep_table_t *copy) {
    const ecs_entity_t *holders = (const ecs_entity_t*)(const void*)copy->columns[0].data;
    size_t size = copy->sizes[0];
    if (size && !copy->columns[0].is_full) {
        ecstep_compare_column(copy, 1, ecstep_gather(holders, copy->row_count, copy->ids[0], size), size);
    }
}

static void ecstep_compare_holders(ecstep_table_t *copy) {
    size_t count = copy->holders.size / sizeof(ecs_entity_t);
    copy->holders.size = 0;
    if (count && ecstep_is_whole(&copy->holders)) {
        ecstep_compare_count(copy, (uint32_t)count);
        ecstep_compare_column(copy, 0, copy->holders.data, sizeof(ecs_entity_t));
        ecstep_compare_held_values(copy);
    }
}
