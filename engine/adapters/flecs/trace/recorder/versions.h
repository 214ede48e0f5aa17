/* ---- Stand-ins for what older releases of flecs lack ---- */

/* The other parts are written for the latest release. Each stand-in is taken back at the end of this file. */

/* The release as 4mmpp. Two releases give the number of the one before them. */
#if ECSTEP_FLECS_SAYS == 40001 && defined(EcsWorldFrameInProgress)
#define ECSTEP_FLECS 40002
#elif ECSTEP_FLECS_SAYS == 40004 && defined(ECS_TYPE_HOOK_CMP)
#define ECSTEP_FLECS 40005
#else
#define ECSTEP_FLECS ECSTEP_FLECS_SAYS
#endif

#define ECSTEP_NOBODYS_ID EcsScopeClose /* no entity has it */

#if ECSTEP_FLECS < 40105
#define ECS_IS_VALUE_PAIR(id) false
#define FLECS_IDEcsParentID_ ECSTEP_NOBODYS_ID
#endif

#if ECSTEP_FLECS < 40100
#define EcsDontFragment ECSTEP_NOBODYS_ID
#define EcsIdDontFragment 0u
#define EcsEntityHasDontFragment 0u
#endif

#if ECSTEP_FLECS < 40005
#define flecs_components_get(world, id) ecs_id_in_use(world, id)
#endif

#if ECSTEP_FLECS < 40003
/* The flags follow the public part of the world. */
static ecs_flags32_t ecstep_stored_flags(const ecs_world_t *world) {
    return *(const ecs_flags32_t*)(const void*)(ecs_get_world_info(world) + 1);
}
#endif

#if ECSTEP_FLECS == 40002
#define ecs_world_get_flags ecstep_stored_flags
#elif ECSTEP_FLECS < 40002
#define EcsQueryMatchNothing 0u
#define EcsWorldFrameInProgress (1u << 8)

/* No flag marks a frame, but each frame begins by advancing the world's time, unless that stands still. */
static double ecstep_time_between_frames;

static void ecstep_note_time(ecs_world_t *world, void *context) {
    (void)context;
    ecstep_time_between_frames = (double)ecs_get_world_info(world)->world_time_total;
}

static ecs_flags32_t ecstep_world_flags(const ecs_world_t *world) {
    const ecs_world_info_t *info = ecs_get_world_info(world);
    ecs_flags32_t flags = ecstep_stored_flags(world);
    bool has_advanced = (double)info->world_time_total != ecstep_time_between_frames;
    return has_advanced || (flags & EcsWorldReadonly) ? flags | EcsWorldFrameInProgress : flags;
}

#define ecs_world_get_flags ecstep_world_flags
#define ecs_run_post_frame(stage, action, context) \
    (ecs_run_post_frame(stage, ecstep_note_time, NULL), ecs_run_post_frame(stage, action, context))
#endif

#if ECSTEP_FLECS < 40001
typedef struct ecstep_table_start_t { /* how a table begins */
    uint64_t id;
    ecs_flags32_t flags;
    int16_t column_count;
    ecs_type_t type;
    ecs_vec_t entities;
} ecstep_table_start_t;

static const ecs_entity_t *ecstep_table_entities(const ecs_table_t *table) {
    return (const ecs_entity_t*)((const ecstep_table_start_t*)(const void*)table)->entities.array;
}

#define ecs_table_entities ecstep_table_entities
#endif

static void ecstep_prepare_stand_ins(ecs_world_t *world) {
#if ECSTEP_FLECS < 40002
    ecstep_note_time(world, NULL);
#endif
    (void)world;
}

/* Calls a function, once or more, for each table that has ids and rows. */
static void ecstep_for_each_table(ecs_world_t *world, void (*function)(ecs_table_t*)) {
    const ecs_id_t wildcards[] = {EcsWildcard, ecs_pair(EcsWildcard, EcsWildcard)};
    ecs_iter_t it;
    int32_t i;
    /* Before 4.0.4, ecs_each_id first files the tables that have been filled or emptied, unless the world is
     * read-only. Doing that early would change the order in which systems get them. */
    if (ECSTEP_FLECS < 40004 && !(ecs_world_get_flags(world) & EcsWorldReadonly)) {
        ecs_entities_t all = ecs_get_entities(world);
        for (i = 0; i < all.alive_count; i ++) {
            const ecs_record_t *record = ecs_record_find(world, all.ids[i]);
            if (record && record->table && !ECS_RECORD_TO_ROW(record->row)) {
                function(record->table);
            }
        }
        return;
    }
    for (i = 0; i < 2; i ++) {
        for (it = ecs_each_id(world, wildcards[i]); ecs_each_next(&it); ) {
            function(it.table);
        }
    }
}

/* Before 4.1.1 the name EcsSingleton is not that of a trait. */
static bool ecstep_is_singleton(const ecs_world_t *world, ecs_entity_t component) {
#if ECSTEP_FLECS < 40101
    return ecs_has_id(world, component, ECSTEP_NOBODYS_ID);
#else
    return ecs_has_id(world, component, EcsSingleton);
#endif
}

/* Before 4.1.2, flecs does not list the flags of its build. */
static bool ecstep_was_built_with(const char *part_of_flag) {
#if ECSTEP_FLECS >= 40102
    const char **flag;
    for (flag = ecs_get_build_info()->flags; flag && *flag; flag ++) {
        if (strstr(*flag, part_of_flag)) {
            return true;
        }
    }
#endif
    (void)part_of_flag;
    return false;
}

static bool ecstep_flecs_may_assert(void) {
    const ecs_build_info_t *build = ecs_get_build_info();
    return build->debug || build->sanitize || ecstep_was_built_with("_ASSERT") || ECSTEP_FLECS < 40102;
}

/* Creates an observer without creating an entity. Returns false if that cannot be done. */
static bool ecstep_create_observer(ecs_world_t *world, ecs_observer_desc_t *desc) {
#if ECSTEP_FLECS >= 40105
    desc->global_observer = true;
#else
    /* Each needs an entity, so it borrows one that flecs has only as a word of its query language. */
    for (desc->entity = EcsPredEq; ecs_has_id(world, desc->entity, EcsObserver); desc->entity ++) {
        if (desc->entity == EcsScopeOpen) {
            return false;
        }
    }
#endif
#if ECSTEP_FLECS >= 40004
    { /* Observers run in an order that depends on their numbers, so ours are numbered far from the program's. */
        static uint64_t number = (uint64_t)1 << 62;
        const ecs_observer_t *any = NULL;
        uint64_t programs_number;
        ecs_iter_t it;
        for (it = ecs_each_id(world, EcsObserver); ecs_each_next(&it); ) {
            any = any || !it.count ? any : ecs_observer_get(world, it.entities[0]);
        }
        if (!any) {
            return false;
        }
        programs_number = any->observable->last_observer_id;
        any->observable->last_observer_id = number;
        ecs_observer_init(world, desc);
        number = any->observable->last_observer_id;
        any->observable->last_observer_id = programs_number;
    }
#else
    ecs_observer_init(world, desc);
#endif
    return true;
}

/* ---- What differs between C libraries. MSVC refuses the plain functions under /sdl. ---- */

/* Returns an environment variable without the spaces around it, which cmd's `set X=1 && game` leaves there,
 * or NULL if nothing remains. Free it with ecs_os_free. */
static char *ecstep_setting(const char *variable) {
    static const char spaces[] = " \t\r\n";
    char *text = NULL, *setting = NULL;
    size_t length = 0;
#ifdef _MSC_VER
    _dupenv_s(&text, &length, variable);
#else
    text = getenv(variable);
#endif
    if (text && text[strspn(text, spaces)]) {
        setting = ecs_os_strdup(text + strspn(text, spaces));
        for (length = strlen(setting); strchr(spaces, setting[length - 1]); ) {
            setting[-- length] = 0;
        }
    }
#ifdef _MSC_VER
    free(text);
#endif
    return setting;
}
