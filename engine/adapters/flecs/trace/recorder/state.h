/* ---- State ---- */

typedef struct ecstep_buffer_t {
    char *data;
    size_t size, capacity;
    bool is_full; /* something did not fit, so the contents are of no use */
} ecstep_buffer_t;

typedef struct ecstep_id_t {
    uint32_t number, size; /* the size is 0 if no value is recorded */
    uint32_t real_size;
    ecstep_buffer_t strings; /* where a value has them */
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
    const ecstep_id_t **known;
    ecstep_buffer_t *columns; /* the entities, and then one for each id */
    ecstep_buffer_t holders;  /* of a DontFragment id, while they are being gathered */
} ecstep_table_t;

/* A column, as the last walk over the tables found it. */
typedef struct ecstep_listed_t {
    ecstep_table_t *copy;
    const void *values; /* NULL if they have to be gathered anew each time */
    uint32_t column, size;
    char kept[24]; /* most columns are tiny, and are quicker to compare if their copies lie side by side */
} ecstep_listed_t;

/* A system or observer, with the functions that its wrappers replace. */
typedef struct ecstep_code_t {
    ecs_run_action_t run;
    ecs_iter_action_t callback;
    bool is_declared, refuses_watching;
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
    char *path;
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

    ecstep_buffer_t list; /* of ecstep_listed_t */
    int64_t listed_after;
    int32_t listed_rows, root_rows;
    bool list_holds;

    ecs_map_t toggles; /* by an id's hash and an entity: that entity, and its bit */
    int64_t commands_before_toggles;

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
