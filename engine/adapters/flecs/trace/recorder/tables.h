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
        copy->sizes[i] = ecstep_id(ids[i])->size;
    }
    ecstep_open(ECSTEP_TABLE);
    ecstep_u32(index == &ecstep.sparse_tables);
    for (i = 0; i < count; i ++) {
        ecstep_u32(ecstep_id(ids[i])->number);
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
    ecs_os_free(copy->ids);
    ecs_os_free(copy);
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
        const void *value = ecs_get_id(ecstep.world, entities[row], id);
        if (value) {
            ecstep_copy_value(known, ecstep.scratch.data + row * size, (const char*)value);
        } else {
            memset(ecstep.scratch.data + row * size, 0, size);
        }
    }
    return ecstep.scratch.data;
}

static const void *ecstep_values(ecs_table_t *table, int32_t offset, int32_t count, ecs_id_t id, size_t size) {
    int32_t column = ecs_table_get_column_index(ecstep.world, table, id);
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

static void ecstep_compare_table(ecs_table_t *table) {
    int32_t count = ecs_table_count(table), row;
    ecstep_table_t *copy = count ? ecstep_table(table) : NULL;
    size_t written = ecstep.block.size;
    uint32_t i;
    if (!copy || copy->last_comparison == ecstep.comparisons) {
        return;
    }
    ecstep_compare_count(copy, (uint32_t)count);
    ecstep_compare_column(copy, 0, ecs_table_entities(table), sizeof(ecs_entity_t));
    if ((written != ecstep.block.size || !ecstep.is_continuous) &&
        ecs_table_has_id(ecstep.world, table, ecs_pair(ecs_id(EcsIdentifier), EcsName)))
    {
        for (row = 0; row < count; row ++) {
            ecstep_note_name(ecs_table_entities(table)[row]);
        }
    }
    for (i = 0; i < copy->id_count; i ++) {
        if (copy->sizes[i]) {
            const void *values = ecstep_values(table, 0, count, copy->ids[i], copy->sizes[i]);
            ecstep_compare_column(copy, i + 1, values, copy->sizes[i]);
        }
    }
}

/* Only a query can list the holders of a DontFragment id. One that was kept would keep the id alive. */
static void ecstep_gather_holders(ecs_id_t wanted) {
    ecs_query_desc_t desc;
    ecs_query_t *query;
    ecs_iter_t it;
    if (!flecs_components_get(ecstep.world, wanted)) {
        return;
    }
    memset(&desc, 0, sizeof desc);
    desc.terms[0].id = wanted;
    desc.terms[0].src.id = EcsSelf;
    desc.terms[0].inout = EcsInOutNone;
    desc.cache_kind = EcsQueryCacheNone;
    desc.flags = EcsQueryMatchPrefab | EcsQueryMatchDisabled;
    if (!(query = ecs_query_init(ecstep.world, &desc))) {
        return;
    }
    for (it = ecs_query_iter(ecs_get_stage(ecstep.world, 0), query); ecs_query_next(&it); ) {
        ecs_id_t id = ecs_field_id(&it, 0);
        ecstep_table_t *copy = ecstep_copy_of(&ecstep.sparse_tables, ecstep_id(id)->number + 1u, &id, 1);
        ecstep_append(&copy->holders, it.entities, (size_t)it.count * sizeof(ecs_entity_t));
    }
    ecs_query_fini(query);
}

static void ecstep_compare_holders(ecstep_table_t *copy) {
    const ecs_entity_t *holders = (const ecs_entity_t*)(const void*)copy->holders.data;
    size_t count = copy->holders.size / sizeof *holders, size = copy->sizes[0];
    copy->holders.size = 0;
    if (count && ecstep_is_whole(&copy->holders)) {
        ecstep_compare_count(copy, (uint32_t)count);
        ecstep_compare_column(copy, 0, holders, sizeof *holders);
        if (size) {
            ecstep_compare_column(copy, 1, ecstep_gather(holders, count, copy->ids[0], size), size);
        }
    }
}

static void ecstep_follow_leavers(bool is_last_chance);

static void ecstep_compare(void) {
    const ecs_id_t wildcards[] = {EcsWildcard, ecs_pair(EcsWildcard, EcsWildcard)};
    ecstep_table_t **link = &ecstep.all_tables, *copy;
    ecs_iter_t it;
    int32_t i;
    ecstep_follow_leavers(true);
    ecstep.comparisons ++;
    ecstep.last_placed = 0;
    ecstep_compare_table(ecs_table_find(ecstep.world, NULL, 0));
    for (i = 0; i < 2; i ++) {
        for (it = ecs_each_id(ecstep.world, wildcards[i]); ecs_each_next(&it); ) {
            ecstep_compare_table(it.table);
        }
    }
    for (it = ecs_each_id(ecstep.world, EcsDontFragment); ecs_each_next(&it); ) {
        for (i = 0; i < it.count; i ++) {
            ecstep_gather_holders(it.entities[i]);
            ecstep_gather_holders(ecs_pair(it.entities[i], EcsWildcard));
        }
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
    ecstep_empty_record(ECSTEP_COMPARED);
}
