/* ---- Names, ids and fields ---- */

static void *ecstep_find(const ecs_map_t *map, uint64_t key) {
    const ecs_map_val_t *value = ecs_map_get(map, key);
    return value ? (void*)(uintptr_t)*value : NULL;
}

/* Returns what the map holds for the key, which starts as `size` zero bytes. */
static void *ecstep_ensure(ecs_map_t *map, uint64_t key, size_t size) {
    ecs_map_val_t *value = ecs_map_ensure(map, key);
    if (!*value) {
        *value = (ecs_map_val_t)(uintptr_t)ecs_os_calloc((ecs_size_t)size);
    }
    return (void*)(uintptr_t)*value;
}

/* Says whether the entity is part of flecs. Other libraries put their modules under `flecs` too. */
static bool ecstep_is_built_in(ecs_entity_t entity) {
    static const char *const modules[] = {
        "core", "meta", "system", "pipeline", "timer", "doc", "script", "rest", "stats", "alerts",
        "metrics", "units"
    };
    ecs_entity_t module = 0;
    const char *name;
    size_t i;
    while (entity && entity != EcsFlecs && ecs_is_alive(ecstep.world, entity)) {
        module = entity;
        entity = ecs_get_parent(ecstep.world, entity);
    }
    if (entity != EcsFlecs || !module) {
        return entity == EcsFlecs;
    }
    name = ecs_get_name(ecstep.world, module);
    for (i = 0; name && i < sizeof modules / sizeof *modules; i ++) {
        if (!strcmp(name, modules[i])) {
            return true;
        }
    }
    return false;
}

static void ecstep_note_name(ecs_entity_t entity) {
    const char *name = ecs_get_name(ecstep.world, entity), *letter;
    uint64_t hash = entity;
    ecs_map_val_t *known;
    if (!name) {
        return;
    }
    for (letter = name; *letter; letter ++) {
        hash = (hash ^ (uint8_t)*letter) * 0x100000001B3u;
    }
    known = ecs_map_ensure(&ecstep.names, (uint32_t)entity);
    if (*known != hash) {
        *known = hash;
        ecstep_open(ECSTEP_NAME);
        ecstep_u64(entity);
        ecstep_text(name);
        ecstep_close();
    }
}

static bool ecstep_has_reflection(ecs_entity_t type) {
#ifdef FLECS_META
    return ecs_has_id(ecstep.world, type, ecs_id(EcsType));
#else
    (void)type;
    return false;
#endif
}

/* Packs conditions into a number, the first as its lowest bit. */
static uint32_t ecstep_bits(const bool *conditions, size_t count) {
    uint32_t bits = 0;
    while (count --) {
        bits = bits << 1 | conditions[count];
    }
    return bits;
}

enum { ECSTEP_SYMBOL = 52 };

/* The symbol is the type's name in the source, whatever its entity is called. */
static void ecstep_note_symbol(uint32_t id_number, ecs_entity_t type) {
    const char *symbol = ecstep_is_built_in(type) ? NULL : ecs_get_symbol(ecstep.world, type);
    if (symbol) {
        ecstep_open(ECSTEP_SYMBOL);
        ecstep_u32(id_number);
        ecstep_text(symbol);
        ecstep_close();
    }
}

static void ecstep_declare_id(ecs_id_t id, uint32_t form, ecstep_id_t *known) {
    ecs_world_t *world = ecstep.world;
    ecs_entity_t first = known->first;
    const ecs_type_info_t *info = NULL;
    bool is_built_in = ecstep_is_built_in(first), has_reflection;
    if (form == ECSTEP_PLAIN || form == ECSTEP_PAIR) {
        info = ecs_get_type_info(world, id);
    } else if (form == ECSTEP_EVERY_TARGET || form == ECSTEP_ANY_TARGET) {
        info = ecs_has_id(world, first, EcsPairIsTag) ? NULL : ecs_get_type_info(world, first);
    }
    has_reflection = info && ecstep_has_reflection(info->component);
    known->number = ecstep.id_count ++;
    if (info) {
        ecstep_note_symbol(known->number, info->component);
    }
    known->real_size = info ? (uint32_t)info->size : 0;
    if (info && id != ecs_id(EcsParent) && is_built_in && ecstep_is_built_in(info->component)) {
        known->real_size = 0;
    }
    known->size = known->real_size > ECSTEP_MOST_VALUE_BYTES ? ECSTEP_MOST_VALUE_BYTES + 8 : known->real_size;
    known->size = form == ECSTEP_TOGGLE ? (uint32_t)sizeof(bool) : known->size;
    known->strings.size = 0;
    {
        const bool traits[] = {
            is_built_in,
            form == ECSTEP_PAIR && ecstep_is_built_in(known->second),
            info != NULL,
            info && info->component != first,
            has_reflection,
            first && ecs_has_id(world, first, EcsDontFragment),
            first && ecs_has_id(world, first, EcsExclusive),
            first && ecs_has_id(world, first, ecs_pair(EcsOnDeleteTarget, EcsDelete)),
            first && ecs_has_id(world, first, ecs_pair(EcsOnInstantiate, EcsInherit)),
            first && ecs_has_id(world, first, ecs_pair(EcsOnInstantiate, EcsDontInherit)),
            first && ecstep_is_singleton(world, first)
        };
        ecstep_open(ECSTEP_ID);
        ecstep_u32(form);
        ecstep_u32(ecstep_bits(traits, sizeof traits / sizeof *traits));
    }
    ecstep_u64(first);
    ecstep_u64(known->second);
    ecstep_u32(known->size);
    ecstep_new_text(first ? ecs_get_path_w_sep(world, 0, first, ".", "") : NULL);
    if (form == ECSTEP_TOGGLE) { /* its one field: a type, a size, an offset and a name */
        ecstep_u32(ECSTEP_BOOL);
        ecstep_u32(known->size);
        ecstep_u32(0);
        ecstep_text("enabled");
    }
    ecstep_close();
    if (known->real_size) {
        ecstep_declare_layout(known, info, has_reflection);
    }
}

/* A pair holds no generations, so the same number may later mean other entities. */
static const ecstep_id_t *ecstep_id(ecs_id_t id) {
    ecstep_id_t *known = (ecstep_id_t*)ecstep_find(&ecstep.ids, id);
    ecs_id_t plain = id & ECS_COMPONENT_MASK;
    ecs_entity_t first = (uint32_t)plain, second = 0;
    uint32_t form = ECSTEP_PLAIN;
    if (id & ECS_PAIR) {
        first = plain >> 32;
        second = (uint32_t)plain;
        form = ECS_IS_VALUE_PAIR(id) ? ECSTEP_NUMBER_PAIR : second == EcsWildcard ? ECSTEP_EVERY_TARGET :
            second == EcsAny ? ECSTEP_ANY_TARGET : ECSTEP_PAIR;
    }
    if (form != ECSTEP_NUMBER_PAIR && second && ecs_get_alive(ecstep.world, second)) {
        second = ecs_get_alive(ecstep.world, second);
    }
    if (form != ECSTEP_NUMBER_PAIR && (id & (ECS_TOGGLE | ECS_AUTO_OVERRIDE))) {
        form = id & ECS_TOGGLE ? ECSTEP_TOGGLE : ECSTEP_OVERRIDE;
    }
    if (first == EcsWildcard || first == EcsAny) {
        form = ECSTEP_EVERY_ID;
    }
    first = first ? ecs_get_alive(ecstep.world, first) : 0;
    if (!known || known->first != first || known->second != second) {
        known = (ecstep_id_t*)ecstep_ensure(&ecstep.ids, id, sizeof *known);
        known->first = first;
        known->second = second;
        ecstep_declare_id(id, first ? form : (uint32_t)ECSTEP_EVERY_ID, known);
    }
    return known;
}
