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

#ifdef FLECS_META
/* Writes the numbers inside `count` values of a type as fields, such as at_x and m_0. */
static void ecstep_fields(ecs_entity_t type, int32_t count, const char *name, int32_t offset, int *room) {
    ecs_world_t *world = ecstep.world;
    const ecs_type_info_t *info = ecs_get_type_info(world, type);
    const EcsStruct *members = (const EcsStruct*)ecs_get_id(world, type, ecs_id(EcsStruct));
    const EcsArray *array = (const EcsArray*)ecs_get_id(world, type, ecs_id(EcsArray));
    const EcsEnum *constants = (const EcsEnum*)ecs_get_id(world, type, ecs_id(EcsEnum));
    const EcsPrimitive *primitive = (const EcsPrimitive*)ecs_get_id(world, type, ecs_id(EcsPrimitive));
    char inner[256];
    uint32_t kind = ECSTEP_UNSIGNED;
    int32_t i;
    if (!info || !*room || count > ECSTEP_MOST_ELEMENTS) {
        return;
    }
    if (count > 1) {
        for (i = 0; i < count; i ++) {
            snprintf(inner, sizeof inner, "%.200s_%d", *name ? name : "value", (int)i);
            ecstep_fields(type, 1, inner, offset + i * info->size, room);
        }
    } else if (members) {
        for (i = 0; i < ecs_vec_count(&members->members); i ++) {
            const ecs_member_t *member = (const ecs_member_t*)ecs_vec_first(&members->members) + i;
            snprintf(inner, sizeof inner, "%.120s%s%.120s", name, *name ? "_" : "", member->name);
            ecstep_fields(member->type, member->count, inner, offset + member->offset, room);
        }
    } else if (array) {
        ecstep_fields(array->type, array->count, name, offset, room);
    } else if (constants) {
#if ECSTEP_FLECS < 40004
        ecstep_fields(ecs_id(ecs_i32_t), 1, name, offset, room);
#else
        ecstep_fields(constants->underlying_type, 1, name, offset, room);
#endif
    } else if (primitive ? primitive->kind != EcsString : ecs_has_id(world, type, ecs_id(EcsBitmask))) {
        ecs_primitive_kind_t is = primitive ? primitive->kind : EcsU32;
        if (is == EcsBool) {
            kind = ECSTEP_BOOL;
        } else if (is == EcsF32 || is == EcsF64) {
            kind = ECSTEP_FLOAT;
        } else if (is == EcsEntity) {
            kind = ECSTEP_ENTITY;
        } else if (is == EcsChar || is == EcsIPtr || (is >= EcsI8 && is <= EcsI64)) {
            kind = ECSTEP_SIGNED;
        }
        ecstep_u32(kind);
        ecstep_u32((uint32_t)info->size);
        ecstep_u32((uint32_t)offset);
        ecstep_text(*name ? name : "value");
        -- *room;
    }
}
#endif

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
    known->size = info && info->size <= ECSTEP_MOST_VALUE_BYTES ? (uint32_t)info->size : 0;
    if (info && id != ecs_id(EcsParent)) {
        /* The bytes of a type such as std::string change whenever its row moves. */
        if ((is_built_in && ecstep_is_built_in(info->component)) || (info->hooks.move && !has_reflection)) {
            known->size = 0;
        }
    }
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
#ifdef FLECS_META
    if (known->size && has_reflection) {
        int room = ECSTEP_MOST_FIELDS;
        ecstep_fields(info->component, 1, "", 0, &room);
    }
#endif
    ecstep_close();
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
