/* ecstep.h records the frames of a flecs program, for the ecstep debugger.
 *
 * In one C99 or C++11 file of the program:
 *
 *     #define ECSTEP_IMPLEMENTATION
 *     #include "ecstep.h"
 *     ...
 *     ecstep_record(world);      // once, at any time before the main loop
 *
 * Nothing happens unless the environment names a file:
 *
 *     ECSTEP_TRACE=game.trace    the file to write, which `ecstep game.trace` opens
 *     ECSTEP_FIRST=600           the first frame to record; the default is 1
 *     ECSTEP_FRAMES=100          how many frames to record; the default is all
 *
 * How it works. Each system and observer gets a wrapper, so no entity is created. Observers on every id
 * report moves and sets as they happen. flecs does not show its command queue, so a numbered marker event
 * is queued after each callback: what a merge does before a marker arrives is put down to that callback.
 * After each system and merge, all tables are compared with a copy, and the differences are written.
 */

#ifndef ECSTEP_H
#define ECSTEP_H

#include "flecs.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Records this world if ECSTEP_TRACE is set. Call it outside a frame. One world of a process is recorded. */
void ecstep_record(ecs_world_t *world);

/* Records from the next frame on, whatever ECSTEP_FIRST says. ECSTEP_FRAMES counts from there. */
void ecstep_start(ecs_world_t *world);

/* Records no frame after the current one, until ecstep_start. A system may call either of the two. */
void ecstep_stop(ecs_world_t *world);

#ifdef __cplusplus
}
#endif

#endif /* ECSTEP_H */

#if defined(ECSTEP_IMPLEMENTATION) && !defined(ECSTEP_IMPLEMENTED)
#define ECSTEP_IMPLEMENTED

/* The wrappers are written into structs that flecs hands out as const, which another version may change. */
#if !defined(ECSTEP_UNTESTED_FLECS) && \
    (FLECS_VERSION_MAJOR != 4 || FLECS_VERSION_MINOR != 1 || FLECS_VERSION_PATCH != 6)
#error "ecstep.h is tested with flecs 4.1.6 only. Use that version, or define ECSTEP_UNTESTED_FLECS to try this one."
#elif !defined(FLECS_PIPELINE)
#error "ecstep.h needs the pipeline addon of flecs. Define FLECS_PIPELINE."
#else

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The file, which ecstep's docs/trace-format.md describes ---- */

#define ECSTEP_FORMAT 1u
#define ECSTEP_BLOCK_CHECK 0xEC57E9B1u
#define ECSTEP_MOST_FILE_MB 8192u
#define ECSTEP_MOST_FRAME_MB 128u
#define ECSTEP_MOST_WORKERS 64
#define ECSTEP_MOST_FIELDS 64
#define ECSTEP_MOST_ELEMENTS 16
#define ECSTEP_MOST_VALUE_BYTES 65536
#define ECSTEP_NONE 0xFFFFFFFFu

enum { /* records */
    ECSTEP_NAME = 1, ECSTEP_ID, ECSTEP_TABLE, ECSTEP_CODE, ECSTEP_ROWS, ECSTEP_CELLS, ECSTEP_COMPARED,
    ECSTEP_FRAME, ECSTEP_STARTED, ECSTEP_VISIT, ECSTEP_ENDED, ECSTEP_MARKER, ECSTEP_MERGED, ECSTEP_PLACED,
    ECSTEP_VALUES, ECSTEP_OBSERVED, ECSTEP_RETURNED
};
enum { /* the forms of an id */
    ECSTEP_PLAIN, ECSTEP_PAIR, ECSTEP_NUMBER_PAIR, ECSTEP_TOGGLE, ECSTEP_OVERRIDE, ECSTEP_EVERY_TARGET,
    ECSTEP_ANY_TARGET, ECSTEP_EVERY_ID
};
enum { /* the types of a field */
    ECSTEP_BOOL, ECSTEP_UNSIGNED, ECSTEP_SIGNED, ECSTEP_FLOAT, ECSTEP_ENTITY
};
enum { /* what a VALUES record reports */
    ECSTEP_SET, ECSTEP_WRITTEN, ECSTEP_GAINED, ECSTEP_LOST
};

/* ---- State ---- */

typedef struct ecstep_buffer_t {
    char *data;
    size_t size, capacity;
    bool is_full; /* something did not fit, so the contents are of no use */
} ecstep_buffer_t;

typedef struct ecstep_id_t {
    uint32_t number, size; /* the size is 0 if no value is recorded */
    ecs_entity_t first, second;
} ecstep_id_t;

/* A table, or the holders of one DontFragment id, as the trace last described it. */
typedef struct ecstep_table_t {
    struct ecstep_table_t *next;
    ecs_map_t *index; /* in which it is found by `key` */
    uint64_t key;
    uint32_t number, id_count, row_count, last_comparison;
    ecs_id_t *ids;
    uint32_t *sizes;
    ecstep_buffer_t *columns; /* the entities, and then one for each id */
    ecstep_buffer_t holders;  /* of a DontFragment id, while they are being gathered */
} ecstep_table_t;

/* A system or observer, with the functions that its wrappers replace. */
typedef struct ecstep_code_t {
    ecs_run_action_t run;
    ecs_iter_action_t callback;
    bool is_declared;
} ecstep_code_t;

typedef struct ecstep_visit_t {
    uint64_t table; /* a pointer, as wide as the numbers that follow */
    uint32_t serial, offset, count, field_count; /* an id and a source follow for each field */
} ecstep_visit_t;

/* Entities that are about to lose an id. Only afterwards can flecs tell where they went. */
typedef struct ecstep_leaving_t {
    ecs_table_t *table;
    size_t count; /* that many entities follow */
} ecstep_leaving_t;

typedef struct ecstep_worker_t {
    ecs_iter_next_action_t next; /* the running system's own */
    ecstep_buffer_t visits;
    uint32_t serial, markers_sent;
    bool is_busy, has_visit, has_seen_tables;
} ecstep_worker_t;

static struct {
    ecs_world_t *world;
    const ecs_world_info_t *info;
    FILE *file;
    char *path;
    uint64_t file_size;
    ecstep_buffer_t block, scratch, leaving, before_observers;
    size_t record_start;
    bool was_used, has_failed, has_asserts;

    /* Workers read these during a frame, so they change only between frames. */
    bool is_wanted;
    int64_t first_frame;

    int64_t frames_per_start, frames_left, last_frame;
    bool start_is_asked, stop_is_asked, awaits_frame_end, in_frame, is_manual_frame;
    bool is_continuous; /* the last frame was recorded, and the next will be */

    ecs_map_t codes, ids, tables, sparse_tables, names;
    ecstep_table_t *all_tables;
    uint32_t id_count, table_count, comparisons;

    ecs_table_t *last_placed_table;
    ecs_entity_t last_placed;
    int64_t batched, discarded, commands;
    uint32_t markers_due, observer_serial, observer_depth;
    bool has_news, has_merged, merge_had_news;

    ecstep_worker_t workers[ECSTEP_MOST_WORKERS];
    ecs_os_mutex_t mutex;
    ecs_os_cond_t condition;
    int32_t waiting;
    uint32_t meetings;
    bool is_abandoned;
} ecstep;

/* ---- Writing ---- */

static void ecstep_fail(const char *problem, const char *reason) {
    if (!ecstep.has_failed) {
        fprintf(stderr, "ecstep: %s %s: %s. The program goes on without recording.\n",
            problem, ecstep.path, reason);
    }
    ecstep.has_failed = true;
}

static bool ecstep_reserve(ecstep_buffer_t *buffer, size_t size) {
    if (size > buffer->capacity && !buffer->is_full) {
        size_t capacity = size + size / 2 + 64;
        void *data = size > ((size_t)ECSTEP_MOST_FRAME_MB << 20) ? NULL : realloc(buffer->data, capacity);
        if (data) {
            buffer->data = (char*)data;
            buffer->capacity = capacity;
        }
        buffer->is_full = !data;
    }
    return !buffer->is_full;
}

static void ecstep_append(ecstep_buffer_t *buffer, const void *data, size_t size) {
    if (size && ecstep_reserve(buffer, buffer->size + size)) {
        memcpy(buffer->data + buffer->size, data, size);
        buffer->size += size;
    }
}

/* Gives up if this buffer has lost anything. */
static bool ecstep_is_whole(const ecstep_buffer_t *buffer) {
    if (buffer->is_full) {
        ecstep_fail("cannot add a frame to", "it takes more than 128 MB, or more memory than there is");
    }
    return !buffer->is_full;
}

static void ecstep_bytes(const void *data, size_t size) { ecstep_append(&ecstep.block, data, size); }
static void ecstep_u32(uint32_t value) { ecstep_bytes(&value, sizeof value); }
static void ecstep_u64(uint64_t value) { ecstep_bytes(&value, sizeof value); }
static void ecstep_f64(double value) { ecstep_bytes(&value, sizeof value); }

static void ecstep_text(const char *text) {
    size_t length = text ? strlen(text) : 0;
    ecstep_u32((uint32_t)length);
    ecstep_bytes(text, length);
}

/* Writes a string that flecs has allocated, and frees it. */
static void ecstep_new_text(char *text) {
    ecstep_text(text);
    ecs_os_free(text);
}

/* Records do not nest, so get the numbers of ids and tables before opening one. */
static void ecstep_open(int record) {
    uint8_t tag = (uint8_t)record;
    ecstep_bytes(&tag, 1);
    ecstep_u32(0);
    ecstep.record_start = ecstep.block.size;
}

static void ecstep_close(void) {
    uint32_t size = (uint32_t)(ecstep.block.size - ecstep.record_start);
    if (!ecstep.block.is_full) {
        memcpy(ecstep.block.data + ecstep.record_start - sizeof size, &size, sizeof size);
    }
}

static void ecstep_empty_record(int record) {
    ecstep_open(record);
    ecstep_close();
}

static void ecstep_write(const void *data, size_t size) {
    if (size && !ecstep.has_failed && fwrite(data, 1, size, ecstep.file) != size) {
        ecstep_fail("cannot write to", strerror(errno));
    }
    ecstep.file_size += size;
}

/* The file is unbuffered, so a crash loses only the frame that was under way. An empty block ends the file. */
static void ecstep_write_block(void) {
    static const char padding[8] = {0};
    uint64_t head[2], sum = 0, sum_of_sums = 0;
    const uint64_t *word, *end;
    size_t size;
    ecstep_bytes(padding, (8 - ecstep.block.size % 8) % 8);
    size = ecstep.block.size;
    ecstep.block.size = 0;
    if (!ecstep_is_whole(&ecstep.block)) {
        return;
    }
    if (size && ecstep.file_size + size + 2 * sizeof head > (uint64_t)ECSTEP_MOST_FILE_MB << 20) {
        ecstep_fail("cannot add a frame to", "a trace holds 8 GB at most");
        return;
    }
    word = (const uint64_t*)(const void*)ecstep.block.data;
    for (end = size ? word + size / 8 : word; word != end; word ++) {
        sum += *word;
        sum_of_sums += sum;
    }
    head[0] = (uint64_t)size | (uint64_t)((uint32_t)size ^ ECSTEP_BLOCK_CHECK) << 32;
    head[1] = sum ^ (sum_of_sums << 32 | sum_of_sums >> 32);
    ecstep_write(head, sizeof head);
    ecstep_write(ecstep.block.data, size);
}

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
        ecstep_fields(constants->underlying_type, 1, name, offset, room);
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
            first && ecs_has_id(world, first, EcsSingleton)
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
    return ecstep_copy_of(&ecstep.tables, flecs_table_id(table), type->array, (uint32_t)type->count);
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

/* Returns the values of an id that has no column, as one array that lasts until the next call. */
static const void *ecstep_gather(const ecs_entity_t *entities, size_t count, ecs_id_t id, size_t size) {
    size_t row;
    ecstep_reserve(&ecstep.scratch, count * size);
    if (!ecstep_is_whole(&ecstep.scratch)) {
        return NULL;
    }
    for (row = 0; row < count; row ++) {
        const void *value = ecs_get_id(ecstep.world, entities[row], id);
        if (value) {
            memcpy(ecstep.scratch.data + row * size, value, size);
        } else {
            memset(ecstep.scratch.data + row * size, 0, size);
        }
    }
    return ecstep.scratch.data;
}

static const void *ecstep_values(ecs_table_t *table, int32_t offset, int32_t count, ecs_id_t id, size_t size) {
    int32_t column = ecs_table_get_column_index(ecstep.world, table, id);
    return column >= 0 ? ecs_table_get_column(table, column, offset) :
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

/* ---- Declaring systems and observers ---- */

/* Returns what a term uses that the debugger cannot evaluate, or NULL. */
static const char *ecstep_beyond(const ecs_term_t *term) {
    ecs_entity_t second = ECS_TERM_REF_ID(&term->second);
    if (term->oper != EcsAnd && term->oper != EcsOr && term->oper != EcsNot && term->oper != EcsOptional) {
        return "an operator on a list of ids";
    }
    if (term->flags_ & (EcsTermIsScope | EcsTermIsMember | EcsTermIsToggle | EcsTermIdInherited)) {
        return term->flags_ & EcsTermIsScope ? "a scope" : term->flags_ & EcsTermIsMember ? "a member" :
            term->flags_ & EcsTermIsToggle ? "a component that can be toggled" : "an id that others derive from";
    }
    if (term->first.id & EcsIsVariable) {
        return ecs_term_match_0(term) ? NULL : "a variable or wildcard in place of an id";
    }
    if (((term->src.id & EcsIsVariable) && !ecs_term_match_this(term)) ||
        ((term->second.id & EcsIsVariable) && second != EcsWildcard && second != EcsAny))
    {
        return "a variable";
    }
    if (ECS_TERM_REF_ID(&term->first) >= EcsPredEq && ECS_TERM_REF_ID(&term->first) <= EcsPredLookup) {
        return "a comparison";
    }
    if ((term->flags_ & EcsTermTransitive) && ECS_TERM_REF_ID(&term->first) != EcsIsA) {
        return "a transitive relationship";
    }
    if ((term->src.id & EcsUp) && term->trav != EcsIsA && term->trav != EcsChildOf) {
        return "traversal of another relationship than ChildOf or IsA";
    }
    return ECS_IS_PAIR(term->id) && !ECS_PAIR_SECOND(term->id) ? "a pair without a target" : NULL;
}

static void ecstep_terms(const ecs_query_t *query) {
    const char *beyond = NULL;
    int i, count = query ? query->term_count : 0;
    for (i = 0; i < count && !beyond; i ++) {
        beyond = ecstep_beyond(&query->terms[i]);
    }
    ecstep_new_text(count ? ecs_query_str(query) : NULL);
    ecstep_text(beyond);
    for (i = 0; i < count; i ++) {
        const ecs_term_t *term = &query->terms[i];
        bool goes_up = (term->src.id & EcsUp) != 0;
        const bool flags[] = {
            ecs_term_match_this(term), term->oper == EcsOr, term->oper == EcsNot, term->oper == EcsOptional,
            (term->src.id & EcsSelf) != 0, goes_up && term->trav == EcsIsA, goes_up && term->trav == EcsChildOf,
            (term->src.id & EcsCascade) != 0
        };
        ecstep_u32(ecstep_id(term->id)->number);
        ecstep_u32((uint32_t)term->inout);
        ecstep_u32(ecstep_bits(flags, sizeof flags / sizeof *flags));
        ecstep_u64(term->src.id & EcsIsVariable ? 0 : ECS_TERM_REF_ID(&term->src));
    }
}

static void ecstep_timer(const ecs_system_t *system) {
    double interval = 0;
    int32_t rate = 0;
#ifdef FLECS_TIMER
    if (system && system->tick_source && ecs_is_alive(ecstep.world, system->tick_source)) {
        ecs_entity_t source = system->tick_source;
        const EcsTimer *timer = (const EcsTimer*)ecs_get_id(ecstep.world, source, ecs_id(EcsTimer));
        const EcsRateFilter *filter = (const EcsRateFilter*)ecs_get_id(ecstep.world, source, ecs_id(EcsRateFilter));
        interval = timer && !timer->single_shot ? (double)timer->timeout : 0;
        rate = filter && !filter->src && filter->rate > 0 ? filter->rate : 0;
    }
#else
    (void)system;
#endif
    ecstep_f64(interval);
    ecstep_u32((uint32_t)rate);
}

static void ecstep_declare(ecs_entity_t entity) {
    ecs_world_t *world = ecstep.world;
    ecstep_code_t *code = (ecstep_code_t*)ecstep_find(&ecstep.codes, entity);
    const ecs_system_t *system;
    const ecs_observer_t *observer;
    const ecs_query_t *query;
    ecs_entity_t phase, above;
    uint32_t depth = 0;
    int i;
    if (!code || code->is_declared) {
        return;
    }
    code->is_declared = true;
    system = ecs_has_id(world, entity, EcsSystem) ? ecs_system_get(world, entity) : NULL;
    observer = system ? NULL : ecs_observer_get(world, entity);
    query = system ? system->query : observer ? observer->query : NULL;
    for (i = 0; query && i < query->term_count; i ++) {
        ecstep_id(query->terms[i].id);
    }
    above = phase = ecs_get_target(world, entity, EcsDependsOn, 0);
    for (; above; above = ecs_get_target(world, above, EcsDependsOn, 0)) {
        depth ++;
    }
    {
        const bool flags[] = {
            !system, ecstep_is_built_in(entity), system && system->immediate, system && system->multi_threaded
        };
        ecstep_open(ECSTEP_CODE);
        ecstep_u64(entity);
        ecstep_u32(ecstep_bits(flags, sizeof flags / sizeof *flags));
    }
    ecstep_u32(depth);
    ecstep_timer(system);
    ecstep_text(ecs_get_name(world, entity));
    ecstep_text(phase ? ecs_get_name(world, phase) : NULL);
    ecstep_u32(observer ? (uint32_t)observer->event_count : 0);
    for (i = 0; observer && i < observer->event_count; i ++) {
        ecstep_text(ecs_is_valid(world, observer->events[i]) ? ecs_get_name(world, observer->events[i]) : NULL);
    }
    ecstep_terms(query);
    ecstep_close();
}

/* Calls a function for each entity that has the id, prefabs and disabled ones too. */
static void ecstep_for_each(ecs_id_t id, void (*function)(ecs_entity_t)) {
    ecs_iter_t it;
    int32_t i;
    for (it = ecs_each_id(ecstep.world, id); ecs_each_next(&it); ) {
        for (i = 0; i < it.count; i ++) {
            function(it.entities[i]);
        }
    }
}

/* ---- Moves and sets, as they happen ---- */

static bool ecstep_is_listening(void) {
    ecs_flags32_t flags = ecs_world_get_flags(ecstep.world);
    return !(flags & EcsWorldMultiThreaded) && !ecstep.has_failed &&
        (ecstep.in_frame || (ecstep.is_continuous && !(flags & EcsWorldQuit)));
}

static ecs_table_t *ecstep_table_of(ecs_entity_t entity) {
    ecs_table_t *table;
    if (!ecs_is_alive(ecstep.world, entity)) {
        return NULL;
    }
    table = ecs_get_table(ecstep.world, entity);
    return table ? table : ecs_table_find(ecstep.world, NULL, 0);
}

/* Without a table, the entities have been deleted. */
static void ecstep_placed(ecs_table_t *table, const ecs_entity_t *entities, size_t count) {
    uint32_t number;
    if (count == 1 && *entities == ecstep.last_placed && table == ecstep.last_placed_table) {
        return; /* one move is reported once for each id that it adds */
    }
    ecstep.last_placed = count == 1 ? *entities : 0;
    ecstep.last_placed_table = table;
    number = table ? ecstep_table(table)->number : ECSTEP_NONE;
    ecstep_open(ECSTEP_PLACED);
    ecstep_u32(number);
    ecstep_u32((uint32_t)(ecstep.info->cmd.batched_command_count - ecstep.batched));
    ecstep_bytes(entities, count * sizeof *entities);
    ecstep_close();
    ecstep.batched = ecstep.info->cmd.batched_command_count;
    ecstep.has_news = true;
}

/* Writes where those have gone who were about to lose an id, if they have left by now. */
static void ecstep_follow_leavers(bool is_last_chance) {
    ecstep_buffer_t *list = &ecstep.leaving;
    size_t at = 0, kept = 0, stayed = 0;
    while (at < list->size && (is_last_chance || stayed < 16) && ecstep_is_whole(list)) {
        const ecstep_leaving_t *group = (const ecstep_leaving_t*)(const void*)(list->data + at);
        const ecs_entity_t *entities = (const ecs_entity_t*)(const void*)(group + 1);
        size_t size = sizeof *group + group->count * sizeof *entities, start, stop;
        if (!is_last_chance && ecstep_table_of(entities[0]) == group->table) {
            if (kept != at) {
                memmove(list->data + kept, group, size);
            }
            kept += size;
            stayed ++;
        } else {
            for (start = 0; start < group->count; start = stop) {
                ecs_table_t *table = ecstep_table_of(entities[start]);
                for (stop = start + 1; stop < group->count && ecstep_table_of(entities[stop]) == table; ) {
                    stop ++;
                }
                ecstep_placed(table, entities + start, stop - start);
            }
        }
        at += size;
    }
    if (kept != at) {
        memmove(list->data + kept, list->data + at, list->size - at);
        list->size -= at - kept;
    }
}

static void ecstep_await_leavers(const ecs_iter_t *it) {
    ecstep_buffer_t *list = &ecstep.leaving;
    size_t size = (size_t)it->count * sizeof(ecs_entity_t);
    ecstep_leaving_t group;
    if (list->size < size || memcmp(list->data + list->size - size, it->entities, size)) {
        group.table = it->table;
        group.count = (size_t)it->count;
        ecstep_append(list, &group, sizeof group);
        ecstep_append(list, it->entities, size);
    }
}

static void ecstep_values_record(uint32_t what, ecs_id_t id, const ecs_iter_t *it, const void *values) {
    const ecstep_id_t *known = ecstep_id(id);
    ecstep_open(ECSTEP_VALUES);
    ecstep_u32(what);
    ecstep_u32(known->number);
    ecstep_u32((uint32_t)it->count);
    ecstep_bytes(it->entities, (size_t)it->count * sizeof(ecs_entity_t));
    ecstep_bytes(values, values ? (size_t)it->count * known->size : 0);
    ecstep_close();
    ecstep.has_news = true;
}

static bool ecstep_has_rows(const ecs_iter_t *it) {
    return it->count && it->table && it->offset + it->count <= ecs_table_count(it->table) &&
        ecs_table_entities(it->table)[it->offset] == it->entities[0] &&
        ecstep_table_of(it->entities[0]) == it->table;
}

/* Brings the trace up to date with an event. The program's observers may hear of it before ours do. */
static void ecstep_catch_up(const ecs_iter_t *it) {
    ecs_id_t id = it->event_id;
    bool is_sparse = (ecs_id_get_flags(ecstep.world, id) & EcsIdDontFragment) != 0;
    uint32_t size;
    int32_t i;
    ecstep_follow_leavers(false);
    if (!ecstep_has_rows(it)) {
        return;
    }
    if (it->event != EcsOnRemove) {
        ecstep_placed(it->table, it->entities, (size_t)it->count);
    }
    if ((it->event != EcsOnAdd && it->event != EcsOnSet) || !ecs_owns_id(ecstep.world, it->entities[0], id)) {
        return;
    }
    if (is_sparse) {
        ecstep_values_record(ECSTEP_GAINED, id, it, NULL);
    }
    if (id == ecs_pair(ecs_id(EcsIdentifier), EcsName)) {
        for (i = 0; i < it->count; i ++) {
            ecstep_note_name(it->entities[i]);
        }
    } else if (it->event == EcsOnSet) {
        size = ecstep_id(id)->size;
        ecstep_values_record(ECSTEP_SET, id, it,
            size ? ecstep_values(it->table, it->offset, it->count, id, size) : NULL);
    }
}

static void ecstep_wrap(ecs_entity_t entity);

static void ecstep_on_change(ecs_iter_t *it) {
    int32_t i;
    if (!ecstep.world) {
        return;
    }
    if (it->event == EcsOnSet && ECS_IS_PAIR(it->event_id) && ECS_PAIR_FIRST(it->event_id) == ecs_id(EcsPoly)) {
        for (i = 0; i < it->count; i ++) {
            ecstep_wrap(it->entities[i]);
        }
    }
    if (!ecstep_is_listening() || !it->count || it->sources[0]) {
        return;
    }
    ecstep_catch_up(it);
    if (it->event == EcsOnRemove) {
        if (ecs_id_get_flags(ecstep.world, it->event_id) & EcsIdDontFragment) {
            ecstep_values_record(ECSTEP_LOST, it->event_id, it, NULL);
        } else {
            ecstep_await_leavers(it);
        }
    }
}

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
    ecstep.in_frame = ecstep.is_continuous = true;
    ecstep.is_manual_frame = is_manual;
    ecstep.has_merged = false;
}

/* If a frame's last merge did nothing, the comparison at the start of the next frame is enough. */
static void ecstep_end_merge(bool is_last) {
    if (ecstep.has_merged) {
        ecstep_empty_record(ECSTEP_MERGED);
        if (!is_last || ecstep.merge_had_news || ecstep.has_news) {
            ecstep_compare();
        }
    }
    ecstep.has_merged = ecstep.merge_had_news = false;
}

static void ecstep_end_frame(void) {
    if (ecstep.in_frame) {
        ecstep_end_merge(true);
        ecstep_write_block();
        ecstep.in_frame = false;
        ecstep.frames_left --;
    }
    ecstep_decide();
}

static void ecstep_on_frame_end(ecs_world_t *world, void *context) {
    (void)world;
    (void)context;
    ecstep.awaits_frame_end = false;
    ecstep_end_frame();
}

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
        info->cmd.other_count;
}

/* Counts from now on what flecs merges, folds into batches and passes over. */
static void ecstep_reset_counts(void) {
    ecstep.commands = ecstep_commands_merged();
    ecstep.batched = ecstep.info->cmd.batched_command_count;
    ecstep.discarded = ecstep.info->cmd.discard_count;
}

static void ecstep_on_marker(ecs_iter_t *it) {
    const EcsComponent *numbers = (const EcsComponent*)it->param;
    bool is_of_observer;
    if (!ecstep.world || !ecstep_is_marker(it) || !ecstep.in_frame) {
        return;
    }
    is_of_observer = (uint32_t)numbers->size == ECSTEP_NONE;
    ecstep_follow_leavers(false);
    ecstep.has_news = ecstep.has_news || ecstep.commands != ecstep_commands_merged();
    if (ecstep.has_news || is_of_observer) {
        ecstep_open(ECSTEP_MARKER);
        ecstep_u32((uint32_t)numbers->size);
        ecstep_u32((uint32_t)numbers->alignment);
        ecstep_u32((uint32_t)(ecstep.info->cmd.discard_count - ecstep.discarded));
        ecstep_close();
        ecstep.merge_had_news = true;
    }
    ecstep_reset_counts();
    if (!is_of_observer) {
        ecstep.has_news = false;
        ecstep.has_merged = true;
    }
    ecstep.markers_due -= ecstep.markers_due > 0;
    if (ecstep.is_manual_frame && !ecstep.markers_due && !ecstep.workers[0].is_busy) {
        ecstep_end_frame();
    }
}

/* ---- Observers ---- */

/* Keeps the values in an observer's rows before it runs, and afterwards writes those that it has changed. */
static void ecstep_watch_rows(const ecs_iter_t *it, size_t at, bool has_run) {
    ecstep_buffer_t *before = &ecstep.before_observers;
    const ecs_type_t *type = ecs_table_get_type(it->table);
    int32_t i;
    for (i = 0; i < type->count && ecstep_is_whole(before); i ++) {
        size_t size = ecstep_id(type->array[i])->size, total = size * (size_t)it->count;
        const void *now = size ? ecstep_values(it->table, it->offset, it->count, type->array[i], size) : NULL;
        if (now && !has_run) {
            ecstep_append(before, now, total);
        } else if (now && memcmp(before->data + at, now, total)) {
            ecstep_values_record(ECSTEP_WRITTEN, type->array[i], it, now);
        }
        at += total;
    }
}

static void ecstep_observe(ecs_iter_t *it, ecs_iter_action_t action) {
    const ecs_iter_t rows = *it; /* the observer may change its iterator */
    size_t kept;
    uint32_t serial, id;
    bool has_rows;
    if (ecstep_is_marker(it)) {
        return;
    }
    if (!ecstep_is_listening()) {
        action(it);
        return;
    }
    ecstep_declare(it->system);
    ecstep_catch_up(it);
    id = ecstep_id(it->event_id)->number;
    serial = ++ ecstep.observer_serial;
    ecstep_open(ECSTEP_OBSERVED);
    ecstep_u64(it->system);
    ecstep_u32(serial);
    ecstep_u32(id);
    ecstep_text(ecs_get_name(ecstep.world, it->event));
    if (it->count) {
        ecstep_bytes(it->entities, (size_t)it->count * sizeof(ecs_entity_t));
    } else if (it->field_count && it->sources[0]) {
        ecstep_u64(it->sources[0]);
    }
    ecstep_close();
    ecstep.has_news = true;
    kept = ecstep.before_observers.size;
    if ((has_rows = ecstep_has_rows(&rows))) {
        ecstep_watch_rows(&rows, kept, false);
    }
    ecstep.observer_depth ++;
    action(it);
    ecstep.observer_depth --;
    ecstep_follow_leavers(false);
    if (has_rows && ecstep_has_rows(&rows)) {
        ecstep_watch_rows(&rows, kept, true);
    }
    ecstep.before_observers.size = kept;
    ecstep_empty_record(ECSTEP_RETURNED);
    if (ecstep.in_frame) {
        ecstep.markers_due += ecstep_send_marker(rows.world, ECSTEP_NONE, serial);
    }
}

static void ecstep_observer_run(ecs_iter_t *it) {
    ecstep_observe(it, ((const ecstep_code_t*)ecstep_find(&ecstep.codes, it->system))->run);
}

static void ecstep_observer_callback(ecs_iter_t *it) {
    it->callback = ((const ecstep_code_t*)ecstep_find(&ecstep.codes, it->system))->callback;
    ecstep_observe(it, it->callback);
}

/* ---- Systems ---- */

/* Waits for all workers. Returns false if recording has been given up, and they may never come. */
static bool ecstep_meet(int32_t workers) {
    bool is_abandoned;
    uint32_t meeting;
    if (workers == 1) {
        return true;
    }
    ecs_os_mutex_lock(ecstep.mutex);
    meeting = ecstep.meetings;
    if (++ ecstep.waiting == workers) {
        ecstep.waiting = 0;
        ecstep.meetings ++;
        ecs_os_cond_broadcast(ecstep.condition);
    }
    while (meeting == ecstep.meetings && !ecstep.is_abandoned) {
        ecs_os_cond_wait(ecstep.condition, ecstep.mutex);
    }
    is_abandoned = ecstep.is_abandoned;
    ecs_os_mutex_unlock(ecstep.mutex);
    return !is_abandoned;
}

static void ecstep_abandon(const char *reason) {
    ecstep_fail("cannot add a frame to", reason);
    ecs_os_mutex_lock(ecstep.mutex);
    ecstep.is_abandoned = true;
    ecs_os_cond_broadcast(ecstep.condition);
    ecs_os_mutex_unlock(ecstep.mutex);
}

static void ecstep_end_visit(ecs_world_t *stage, ecstep_worker_t *worker) {
    if (worker->has_visit) {
        worker->markers_sent += ecstep_send_marker(stage, (uint32_t)(worker - ecstep.workers), worker->serial);
    }
}

/* Without an iterator, the visit only gives the system's last marker a number. */
static void ecstep_visit(ecstep_worker_t *worker, const ecs_iter_t *it) {
    ecstep_visit_t visit;
    int8_t i;
    memset(&visit, 0, sizeof visit);
    visit.count = ECSTEP_NONE;
    if (it) {
        ecstep_end_visit(it->world, worker);
        visit.table = it->count ? (uintptr_t)it->table : 0;
        visit.offset = (uint32_t)it->offset;
        visit.count = (uint32_t)it->count;
        visit.field_count = it->flags & EcsIterIsValid ? (uint32_t)it->field_count : 0;
    }
    visit.serial = ++ worker->serial;
    ecstep_append(&worker->visits, &visit, sizeof visit);
    for (i = 0; i < (int8_t)visit.field_count; i ++) {
        uint64_t field[2] = {0, 0};
        if (ecs_field_is_set(it, i)) {
            field[0] = ecs_field_id(it, i);
            field[1] = ecs_field_src(it, i);
        }
        ecstep_append(&worker->visits, field, sizeof field);
    }
    worker->has_visit = true;
}

static bool ecstep_next(ecs_iter_t *it) {
    ecstep_worker_t *worker = &ecstep.workers[ecs_stage_get_id(it->world)];
    bool has_result;
    it->next = worker->next;
    has_result = it->next(it);
    it->next = ecstep_next;
    worker->has_seen_tables = true;
    if (has_result) {
        ecstep_visit(worker, it);
    }
    return has_result;
}

/* Does what flecs would have done without the wrapper. With a worker, it also notes each table. */
static void ecstep_call(ecs_iter_t *it, const ecs_system_t *system, ecs_run_action_t run, ecstep_worker_t *worker) {
    ecs_iter_action_t action = it->callback;
    ecs_iter_t *query_it = it->chain_it ? it->chain_it : it;
    if (run) {
        /* With its asserts on, flecs refuses a replaced `next` in ecs_query_next, which C code may call
         * directly, and in it.changed(). A C++ system is known by the context that it frees. */
        if (worker && (!ecstep.has_asserts || (system->run_ctx_free && it->next != ecs_query_next))) {
            worker->next = it->next;
            it->next = ecstep_next;
        }
        run(it);
        return;
    }
    query_it->next = ecs_query_next;
    if (worker) {
        worker->has_seen_tables = true;
    }
    if (system->query->flags & EcsQueryMatchNothing) { /* flecs finishes this iterator itself */
        bool is_first_worker = it == query_it || !it->priv_.iter.worker.index;
        if (!system->query->term_count || (is_first_worker && ecs_query_next(query_it))) {
            if (worker) {
                ecstep_visit(worker, query_it);
            }
            action(query_it);
        }
        return;
    }
    if (it != query_it) {
        while (ecs_iter_next(it)) {
            if (worker) {
                ecstep_visit(worker, it);
            }
            action(it);
        }
        return;
    }
    while (ecs_query_next(it)) {
        if (worker) {
            ecstep_visit(worker, it);
        }
        action(it);
    }
}

static void ecstep_write_visits(ecstep_worker_t *worker) {
    const char *at = worker->visits.data, *end = at ? at + worker->visits.size : at;
    while (at != end && ecstep_is_whole(&worker->visits)) {
        const ecstep_visit_t *visit = (const ecstep_visit_t*)(const void*)at;
        const uint64_t *fields = (const uint64_t*)(const void*)(visit + 1);
        uint32_t i, table = visit->table ? ecstep_table((ecs_table_t*)(uintptr_t)visit->table)->number : ECSTEP_NONE;
        uint32_t numbers[FLECS_TERM_COUNT_MAX];
        for (i = 0; i < visit->field_count; i ++) {
            bool is_of_note = fields[2 * i] && (fields[2 * i + 1] || ECS_IS_PAIR(fields[2 * i]));
            numbers[i] = is_of_note ? ecstep_id(fields[2 * i])->number : ECSTEP_NONE;
        }
        ecstep_open(ECSTEP_VISIT);
        ecstep_u32((uint32_t)(worker - ecstep.workers));
        ecstep_u32(visit->serial);
        ecstep_u32(table);
        ecstep_u32(visit->offset);
        ecstep_u32(visit->count);
        for (i = 0; i < visit->field_count; i ++) {
            if (numbers[i] != ECSTEP_NONE) {
                ecstep_u32(i);
                ecstep_u32(numbers[i]);
                ecstep_u64(fields[2 * i + 1]);
            }
        }
        ecstep_close();
        at = (const char*)(fields + 2 * visit->field_count);
    }
    worker->visits.size = 0;
}

static void ecstep_begin_system(const ecs_iter_t *it, int32_t workers, bool is_in_frame) {
    if (ecstep.in_frame && ecstep.is_manual_frame && is_in_frame) {
        ecstep.is_manual_frame = false; /* its commands were still waiting, so it joins this frame */
    }
    if (ecstep.in_frame) {
        ecstep_end_merge(false);
    } else {
        ecstep_begin_frame(it, !is_in_frame);
    }
    ecstep_declare(it->system);
    ecstep_open(ECSTEP_STARTED);
    ecstep_u64(it->system);
    ecstep_u32((uint32_t)workers);
    ecstep_f64((double)it->delta_system_time);
    ecstep_close();
}

static void ecstep_end_system(int32_t workers) {
    int32_t i;
    for (i = 0; i < workers; i ++) {
        ecstep_write_visits(&ecstep.workers[i]);
        ecstep.markers_due += ecstep.workers[i].markers_sent;
        ecstep.workers[i].markers_sent = 0;
    }
    ecstep_open(ECSTEP_ENDED);
    ecstep_u32(ecstep.workers[0].has_seen_tables);
    ecstep_close();
    ecstep_compare();
    ecstep_reset_counts();
    ecstep.has_news = ecstep.has_merged = ecstep.merge_had_news = false;
    if (ecstep.is_manual_frame && !ecstep.markers_due) {
        ecstep_end_frame();
    }
}

static void ecstep_system_run(ecs_iter_t *it) {
    ecs_world_t *stage = it->world;
    const ecs_system_t *system = ecs_system_get(ecstep.world, it->system);
    ecs_run_action_t run = ((const ecstep_code_t*)ecstep_find(&ecstep.codes, it->system))->run;
    ecs_flags32_t flags = ecs_world_get_flags(ecstep.world);
    bool is_in_frame = (flags & EcsWorldFrameInProgress) != 0;
    int32_t index = ecs_stage_get_id(stage);
    int32_t workers = (flags & EcsWorldMultiThreaded) && ecstep.mutex ? ecs_get_stage_count(ecstep.world) : 1;
    ecstep_worker_t *worker = &ecstep.workers[index % ECSTEP_MOST_WORKERS];
    if (!index && is_in_frame && !ecstep.awaits_frame_end) {
        ecstep.awaits_frame_end = true;
        ecs_run_post_frame(stage, ecstep_on_frame_end, NULL);
    }
    if (!index && ecstep_is_due() && ecs_get_stage_count(ecstep.world) > ECSTEP_MOST_WORKERS) {
        ecstep_fail("cannot add a frame to", "the world has more than 64 workers");
    }
    /* A system that another system or an observer runs counts as part of that one. */
    if (!ecstep_is_due() || workers > ECSTEP_MOST_WORKERS || index >= workers || worker->is_busy ||
        ecstep.observer_depth)
    {
        ecstep_call(it, system, run, NULL);
        return;
    }
    if (!index && workers > 1 && system->last_frame != ecstep.info->frame_count_total + 1) {
        ecstep_abandon("a system runs on threads outside the pipeline");
    }
    if (!ecstep_meet(workers)) {
        ecstep_call(it, system, run, NULL);
        return;
    }
    if (!index) {
        ecstep_begin_system(it, workers, is_in_frame);
    }
    ecstep_meet(workers);
    worker->is_busy = true;
    worker->has_visit = worker->has_seen_tables = false;
    ecstep_call(it, system, run, worker);
    if (!worker->has_visit) {
        ecstep_visit(worker, NULL);
    }
    ecstep_end_visit(stage, worker);
    worker->is_busy = false;
    ecstep_meet(workers);
    if (!index) {
        ecstep_end_system(workers);
    }
    ecstep_meet(workers);
}

/* Puts the wrappers in place, when a system or observer has been created or updated. */
static void ecstep_wrap(ecs_entity_t entity) {
    ecs_world_t *world = ecstep.world;
    const char *name = ecs_get_name(world, entity);
    ecs_system_t *system = NULL;
    ecs_observer_t *observer = NULL;
    ecstep_code_t *code;
    if (ecs_has_id(world, entity, ecs_pair(ecs_id(EcsPoly), EcsSystem))) {
        system = (ecs_system_t*)(uintptr_t)ecs_system_get(world, entity);
    } else if (ecs_has_id(world, entity, ecs_pair(ecs_id(EcsPoly), EcsObserver)) && !ecstep_is_built_in(entity) &&
        !(name && !strncmp(name, "debug_only_", 11))) /* flecs puts these checks under the program's ids */
    {
        observer = (ecs_observer_t*)(uintptr_t)ecs_observer_get(world, entity);
    }
    if (!system && !observer) {
        return;
    }
    code = (ecstep_code_t*)ecstep_ensure(&ecstep.codes, entity, sizeof *code);
    code->is_declared = false;
    if (system) {
        code->run = system->run == ecstep_system_run ? code->run : system->run;
        system->run = ecstep_system_run;
    } else {
        code->run = observer->run == ecstep_observer_run ? code->run : observer->run;
        code->callback = observer->callback == ecstep_observer_callback ? code->callback : observer->callback;
        observer->run = code->run ? ecstep_observer_run : NULL;
        observer->callback = code->run ? code->callback : ecstep_observer_callback;
    }
}

/* ---- Starting and ending ---- */

static void ecstep_unwrap(ecs_entity_t entity) {
    const ecstep_code_t *code = (const ecstep_code_t*)ecstep_find(&ecstep.codes, entity);
    ecs_observer_t *observer;
    ecs_system_t *system;
    if (code && ecs_has_id(ecstep.world, entity, EcsSystem)) {
        if ((system = (ecs_system_t*)(uintptr_t)ecs_system_get(ecstep.world, entity))) {
            system->run = code->run;
        }
    } else if (code && (observer = (ecs_observer_t*)(uintptr_t)ecs_observer_get(ecstep.world, entity))) {
        observer->run = code->run;
        observer->callback = code->callback;
    }
}

static void ecstep_free_values(ecs_map_t *map) {
    ecs_map_iter_t it = ecs_map_iter(map);
    while (ecs_map_next(&it)) {
        ecs_os_free(ecs_map_ptr(&it));
    }
    ecs_map_fini(map);
}

/* By now flecs has deleted the program's entities. That is no frame, so it is not written. */
static void ecstep_on_fini(ecs_world_t *world, void *context) {
    ecstep_table_t *copy;
    int i;
    (void)world;
    (void)context;
    ecstep.block.size = 0;
    ecstep.block.is_full = false;
    ecstep_write_block();
    if (fclose(ecstep.file)) {
        ecstep_fail("cannot write to", strerror(errno));
    }
    ecstep_for_each(EcsSystem, ecstep_unwrap);
    ecstep_for_each(EcsObserver, ecstep_unwrap);
    while ((copy = ecstep.all_tables)) {
        ecstep.all_tables = copy->next;
        ecstep_free_copy(copy);
    }
    ecstep_free_values(&ecstep.codes);
    ecstep_free_values(&ecstep.ids);
    ecs_map_fini(&ecstep.tables);
    ecs_map_fini(&ecstep.sparse_tables);
    ecs_map_fini(&ecstep.names);
    for (i = 0; i < ECSTEP_MOST_WORKERS; i ++) {
        free(ecstep.workers[i].visits.data);
    }
    free(ecstep.block.data);
    free(ecstep.scratch.data);
    free(ecstep.leaving.data);
    free(ecstep.before_observers.data);
    ecs_os_free(ecstep.path);
    if (ecstep.mutex) {
        ecs_os_mutex_free(ecstep.mutex);
        ecs_os_cond_free(ecstep.condition);
    }
    memset(&ecstep, 0, sizeof ecstep);
    ecstep.was_used = true;
}

/* Observers run in an order that depends on their numbers, so ours are numbered far from the program's. */
static void ecstep_listen(ecs_id_t id, const ecs_entity_t *events, size_t count, ecs_iter_action_t callback) {
    static uint64_t number = (uint64_t)1 << 62;
    const ecs_observer_t *any = NULL;
    ecs_observer_desc_t desc;
    uint64_t programs_number;
    ecs_iter_t it;
    for (it = ecs_each_id(ecstep.world, EcsObserver); ecs_each_next(&it); ) {
        any = any || !it.count ? any : ecs_observer_get(ecstep.world, it.entities[0]);
    }
    if (!any) {
        ecstep_fail("cannot record to", "flecs has none of its own observers");
        return;
    }
    memset(&desc, 0, sizeof desc);
    memcpy(desc.events, events, count * sizeof *events);
    desc.query.terms[0].id = id;
    desc.query.terms[0].src.id = EcsSelf;
    desc.query.flags = EcsQueryMatchPrefab | EcsQueryMatchDisabled;
    desc.global_observer = true;
    desc.callback = callback;
    programs_number = any->observable->last_observer_id;
    any->observable->last_observer_id = number;
    ecs_observer_init(ecstep.world, &desc);
    number = any->observable->last_observer_id;
    any->observable->last_observer_id = programs_number;
}

/* Leaves `number` as it is if the variable is not set. */
static void ecstep_read_number(const char *variable, int64_t *number) {
    const char *text = getenv(variable);
    char *end, reason[128];
    if (text && *text) {
        *number = strtoll(text, &end, 10);
        if (*end || *number < 1) {
            snprintf(reason, sizeof reason, "%s must be a whole number from 1 up, not \"%.40s\"", variable, text);
            ecstep_fail("cannot record to", reason);
        }
    }
}

static bool ecstep_create_file(void) {
    const ecs_build_info_t *build = ecs_get_build_info();
    uint32_t versions[2];
    uint64_t run = (uint64_t)time(NULL) << 32 ^ (uint64_t)clock() ^ (uint64_t)(uintptr_t)ecstep.world << 8;
    versions[0] = ECSTEP_FORMAT;
    versions[1] = (uint32_t)(build->version_major << 16 | build->version_minor << 8 | build->version_patch);
    if (versions[1] != (FLECS_VERSION_MAJOR << 16 | FLECS_VERSION_MINOR << 8 | FLECS_VERSION_PATCH)) {
        ecstep_fail("cannot record to", "the flecs library has another version than flecs.h");
    }
    if (!ecstep.has_failed && !(ecstep.file = fopen(ecstep.path, "wb"))) {
        ecstep_fail("cannot create", strerror(errno));
    }
    if (ecstep.file) {
        setvbuf(ecstep.file, NULL, _IONBF, 0);
        ecstep_write("\211ECSTRC\n", 8);
        ecstep_write(versions, sizeof versions);
        ecstep_write(&run, sizeof run);
    }
    if (ecstep.file && ecstep.has_failed) {
        fclose(ecstep.file);
    }
    return !ecstep.has_failed;
}

void ecstep_record(ecs_world_t *world) {
    const ecs_entity_t changes[] = {EcsOnAdd, EcsOnRemove, EcsOnSet}, marker = ecs_id(EcsComponent);
    const char *path = getenv("ECSTEP_TRACE"), **flag;
    if (!path || !*path || ecstep.world == world) {
        return;
    }
    if (ecstep.was_used) {
        fprintf(stderr, "ecstep: only the first world that is passed to ecstep_record is recorded.\n");
        return;
    }
    ecstep.was_used = true;
    ecstep.world = (ecs_world_t*)(uintptr_t)ecs_get_world(world);
    ecstep.path = ecs_os_strdup(path);
    ecstep.frames_per_start = INT64_MAX;
    ecstep_read_number("ECSTEP_FIRST", &ecstep.first_frame);
    ecstep_read_number("ECSTEP_FRAMES", &ecstep.frames_per_start);
    if (ecs_world_get_flags(ecstep.world) & (EcsWorldFrameInProgress | EcsWorldReadonly)) {
        ecstep_fail("cannot record to", "ecstep_record must be called outside a frame");
    }
    if (!ecstep_create_file()) {
        ecs_os_free(ecstep.path);
        ecstep.world = NULL;
        return;
    }
    ecstep.info = ecs_get_world_info(ecstep.world);
    ecstep.has_asserts = ecs_get_build_info()->debug || ecs_get_build_info()->sanitize;
    for (flag = ecs_get_build_info()->flags; flag && *flag; flag ++) {
        ecstep.has_asserts = ecstep.has_asserts || strstr(*flag, "_ASSERT");
    }
    ecs_map_init(&ecstep.codes, NULL);
    ecs_map_init(&ecstep.ids, NULL);
    ecs_map_init(&ecstep.tables, NULL);
    ecs_map_init(&ecstep.sparse_tables, NULL);
    ecs_map_init(&ecstep.names, NULL);
    if (ecs_os_has_threading() || ecs_os_has_task_support()) {
        ecstep.mutex = ecs_os_mutex_new();
        ecstep.condition = ecs_os_cond_new();
    }
    ecstep_listen(EcsWildcard, changes, 3, ecstep_on_change);
    ecstep_listen(ecs_pair(EcsWildcard, EcsWildcard), changes, 3, ecstep_on_change);
    ecstep_listen(ecs_pair(ecs_id(EcsIdentifier), EcsName), &marker, 1, ecstep_on_marker);
    ecstep_for_each(EcsSystem, ecstep_wrap);
    ecstep_for_each(EcsObserver, ecstep_wrap);
    ecs_atfini(ecstep.world, ecstep_on_fini, NULL);
    ecstep.frames_left = ecstep.frames_per_start;
    ecstep.is_wanted = !ecstep.has_failed;
}

static void ecstep_ask(ecs_world_t *world, bool is_start) {
    if (ecstep.world && ecs_get_world(world) == ecstep.world) {
        ecstep.start_is_asked = is_start;
        ecstep.stop_is_asked = !is_start;
        if (!ecstep.in_frame && !ecstep.awaits_frame_end && !(ecs_world_get_flags(ecstep.world) & EcsWorldMultiThreaded)) {
            ecstep_decide();
        }
    }
}

void ecstep_start(ecs_world_t *world) {
    ecstep_ask(world, true);
}

void ecstep_stop(ecs_world_t *world) {
    ecstep_ask(world, false);
}

#ifdef __cplusplus
}
#endif

#endif /* the version of flecs */
#endif /* ECSTEP_IMPLEMENTATION */
