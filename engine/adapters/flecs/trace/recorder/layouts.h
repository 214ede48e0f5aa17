/* ---- What the bytes of a value mean ---- */

#define ECSTEP_MOST_VALUE_BYTES (1 << 20) /* a digest stands for the rest */
#define ECSTEP_MOST_NESTING 24
#define ECSTEP_MOST_STRINGS 256 /* in one value */
#define ECSTEP_MOST_CHARACTERS 120
#define ECSTEP_MOST_KNOWN_TEXTS 262144

enum { ECSTEP_LAYOUT = 40, ECSTEP_TEXT }; /* records */
enum { /* the parts of a layout */
    ECSTEP_BOOL, ECSTEP_UNSIGNED, ECSTEP_SIGNED, ECSTEP_FLOAT, ECSTEP_ENTITY, ECSTEP_CHARACTERS,
    ECSTEP_STRING, ECSTEP_UNKNOWN, ECSTEP_ARRAY, ECSTEP_STRUCT, ECSTEP_HANDLE
};

/* A string whose characters lie outside the value. The trace holds the text's number in its place. */
typedef struct ecstep_string_t {
    size_t offset, size;
    ecs_entity_t opaque; /* the type that gives the text, or 0 for a char pointer */
} ecstep_string_t;

static ecs_map_t ecstep_known_texts;

static uint64_t ecstep_digest(const char *data, size_t size) {
    uint64_t digest = 0xCBF29CE484222325u ^ size, word;
    size_t at;
    for (at = 0; at < size; at += sizeof word) {
        word = 0;
        memcpy(&word, data + at, size - at < sizeof word ? size - at : sizeof word);
        digest = (digest ^ word) * 0x9E3779B97F4A7C15u;
        digest ^= digest >> 32;
    }
    return digest;
}

/* Writes a record if the text is new. The empty text has the number 0. */
static uint64_t ecstep_text_number(const char *text) {
    size_t length = text ? strlen(text) : 0;
    uint64_t number = length ? ecstep_digest(text, length) : 0;
    ecs_map_init_if(&ecstep_known_texts, NULL);
    if (number && !ecs_map_get(&ecstep_known_texts, number)) {
        if (ecstep_known_texts.count >= ECSTEP_MOST_KNOWN_TEXTS) {
            ecs_map_clear(&ecstep_known_texts);
        }
        ecs_map_insert(&ecstep_known_texts, number, 1);
        ecstep_open(ECSTEP_TEXT);
        ecstep_u64(number);
        ecstep_u32(length > ECSTEP_MOST_CHARACTERS);
        ecstep_bytes(text, length > ECSTEP_MOST_CHARACTERS ? ECSTEP_MOST_CHARACTERS : length);
        ecstep_close();
    }
    return number;
}

static void ecstep_forget_texts(void) {
    ecs_map_fini(&ecstep_known_texts);
    memset(&ecstep_known_texts, 0, sizeof ecstep_known_texts);
}

#ifdef FLECS_META
#define ECSTEP_META(type, T) ((const T*)ecs_get_id(ecstep.world, type, ecs_id(T)))

static int ecstep_take_text(const ecs_serializer_t *serializer, ecs_entity_t type, const void *value) {
    if (type == ecs_id(ecs_string_t) && value) {
        *(uint64_t*)serializer->ctx = ecstep_text_number(*(const char *const*)value);
    }
    return 0;
}

static int ecstep_skip_member(const ecs_serializer_t *serializer, const char *name) {
    (void)serializer;
    (void)name;
    return 0;
}

static uint64_t ecstep_opaque_text_number(ecs_entity_t type, const void *value) {
    const EcsOpaque *opaque = ECSTEP_META(type, EcsOpaque);
    uint64_t number = 0;
    ecs_serializer_t serializer = {ecstep_take_text, ecstep_skip_member, ecstep.world, &number};
    if (opaque && opaque->serialize) {
        opaque->serialize(&serializer, value);
    }
    return number;
}

/* Each constant is a child of its type, and holds its value in a pair. */
static void ecstep_constants(ecs_entity_t type) {
    ecs_world_t *world = ecstep.world;
    ecs_iter_t it;
    int32_t i;
    for (it = ecs_children(world, type); ecs_children_next(&it); ) {
        for (i = 0; i < it.count; i ++) {
            ecs_entity_t held = ecs_get_target(world, it.entities[i], EcsConstant, 0);
            const ecs_type_info_t *info = held ? ecs_get_type_info(world, held) : NULL;
            const char *name = ecs_get_name(world, it.entities[i]);
            uint64_t value = 0;
            if (info && info->size <= (ecs_size_t)sizeof value && name) {
                memcpy(&value, ecs_get_id(world, it.entities[i], ecs_pair(EcsConstant, held)), (size_t)info->size);
                ecstep_u32(1);
                ecstep_u64(value);
                ecstep_text(name);
            }
        }
    }
}

static uint32_t ecstep_kind_of_number(ecs_entity_t type) {
    const EcsPrimitive *primitive = ECSTEP_META(type, EcsPrimitive);
    ecs_primitive_kind_t is = primitive ? primitive->kind : ECSTEP_META(type, EcsEnum) ? EcsI32 : EcsU32;
#if ECSTEP_FLECS >= 40004
    if (ECSTEP_META(type, EcsEnum) && ECSTEP_META(type, EcsEnum)->underlying_type) {
        return ecstep_kind_of_number(ECSTEP_META(type, EcsEnum)->underlying_type);
    }
#endif
    return is == EcsBool ? ECSTEP_BOOL : is == EcsF32 || is == EcsF64 ? ECSTEP_FLOAT :
        is == EcsEntity ? ECSTEP_ENTITY :
        is == EcsChar || is == EcsIPtr || (is >= EcsI8 && is <= EcsI64) ? ECSTEP_SIGNED : ECSTEP_UNSIGNED;
}

static void ecstep_part(uint32_t kind, ecs_size_t size) {
    ecstep_u32(kind);
    ecstep_u32((uint32_t)size);
}

/* Describes `count` values of a type. `room` is how many strings each may add to the id's list. */
static void ecstep_describe(ecstep_id_t *known, ecs_entity_t type, int32_t count, size_t offset, int room, int depth) {
    const ecs_type_info_t *info = ecs_get_type_info(ecstep.world, type);
    const EcsStruct *members = ECSTEP_META(type, EcsStruct);
    const EcsArray *array = ECSTEP_META(type, EcsArray);
    const EcsOpaque *opaque = ECSTEP_META(type, EcsOpaque);
    const EcsPrimitive *primitive = ECSTEP_META(type, EcsPrimitive);
    const char *name = ecs_get_name(ecstep.world, type);
    bool is_flags = ecs_has_id(ecstep.world, type, ecs_id(EcsBitmask));
    bool is_string = opaque ? opaque->as_type == ecs_id(ecs_string_t) : primitive && primitive->kind == EcsString;
    ecs_size_t size = info ? info->size : 0;
    size_t first = known->strings.size, last, at;
    ecstep_string_t string;
    int32_t i;
    if (!size || depth > ECSTEP_MOST_NESTING) {
        ecstep_part(ECSTEP_UNKNOWN, size);
    } else if (count > 1 && primitive && primitive->kind == EcsChar) {
        ecstep_part(ECSTEP_CHARACTERS, count);
    } else if (count > 1) {
        ecstep_part(ECSTEP_ARRAY, count);
        ecstep_describe(known, type, 1, offset, room / count, depth + 1);
        for (last = known->strings.size, i = 1; i < count && first < last; i ++) {
            for (at = first; at < last; at += sizeof string) {
                memcpy(&string, known->strings.data + at, sizeof string);
                string.offset += (size_t)i * (size_t)size;
                ecstep_append(&known->strings, &string, sizeof string);
            }
        }
    } else if (is_string && room && size >= 8) {
        ecstep_part(ECSTEP_STRING, size);
        string.offset = offset;
        string.size = (size_t)size;
        string.opaque = opaque ? type : 0;
        ecstep_append(&known->strings, &string, sizeof string);
    } else if (opaque && opaque->as_type == ecs_id(ecs_entity_t) && size == 16 && name &&
        (!strcmp(name, "entity") || !strcmp(name, "entity_view")))
    {
        ecstep_part(ECSTEP_HANDLE, size);
    } else if (members && !opaque) {
        ecstep_part(ECSTEP_STRUCT, size);
        for (i = 0; i < ecs_vec_count(&members->members); i ++) {
            const ecs_member_t *member = (const ecs_member_t*)ecs_vec_first(&members->members) + i;
            ecstep_u32(1);
            ecstep_u32((uint32_t)member->offset);
            ecstep_text(member->name);
            ecstep_describe(known, member->type, member->count, offset + (size_t)member->offset, room, depth + 1);
        }
        ecstep_u32(0);
    } else if (array && !opaque) {
        ecstep_describe(known, array->type, array->count, offset, room, depth + 1);
    } else if (!is_string && (primitive || is_flags || ECSTEP_META(type, EcsEnum))) {
        ecstep_part(ecstep_kind_of_number(type), size);
        ecstep_u32(is_flags);
        if (!primitive) {
            ecstep_constants(type);
        }
        ecstep_u32(0);
    } else {
        ecstep_part(ECSTEP_UNKNOWN, size);
    }
}
#endif

static void ecstep_declare_layout(ecstep_id_t *known, const ecs_type_info_t *info, bool has_reflection) {
    ecstep_open(ECSTEP_LAYOUT);
    ecstep_u32(known->number);
    ecstep_u32((uint32_t)info->size);
    ecstep_u32(info->hooks.move != NULL);
    if (has_reflection) {
#ifdef FLECS_META
        /* Without a constructor, a new value's pointers may be anything. */
        ecstep_describe(known, info->component, 1, 0, info->hooks.ctor ? ECSTEP_MOST_STRINGS : 0, 0);
#endif
    }
    ecstep_close();
}

/* Says whether the trace holds other bytes for a value than the value's own. */
static bool ecstep_is_rewritten(const ecstep_id_t *known) {
    return known->strings.size || known->real_size > ECSTEP_MOST_VALUE_BYTES;
}

/* Fills `known->size` bytes with what the trace holds for a constructed value. No record may be open. */
static void ecstep_copy_value(const ecstep_id_t *known, char *copy, const char *value) {
    const ecstep_string_t *strings = (const ecstep_string_t*)(const void*)known->strings.data;
    size_t kept = known->real_size > ECSTEP_MOST_VALUE_BYTES ? ECSTEP_MOST_VALUE_BYTES : known->size, i;
    uint64_t number;
    const char *text;
    memcpy(copy, value, kept);
    if (kept < known->real_size) {
        number = ecstep_digest(value + kept, known->real_size - kept);
        memcpy(copy + kept, &number, sizeof number);
    }
    for (i = 0; i < known->strings.size / sizeof *strings; i ++) {
        if (strings[i].offset + strings[i].size <= kept) {
            memcpy(&text, value + strings[i].offset, sizeof text);
#ifdef FLECS_META
            number = strings[i].opaque ? ecstep_opaque_text_number(strings[i].opaque, value + strings[i].offset) :
                ecstep_text_number(text);
#else
            number = ecstep_text_number(text);
#endif
            memset(copy + strings[i].offset, 0, strings[i].size);
            memcpy(copy + strings[i].offset, &number, sizeof number);
        }
    }
}

static void ecstep_free_layouts(void) {
    ecs_map_iter_t it = ecs_map_iter(&ecstep.ids);
    while (ecs_map_next(&it)) {
        free(((ecstep_id_t*)ecs_map_ptr(&it))->strings.data);
    }
    ecstep_forget_texts();
}
