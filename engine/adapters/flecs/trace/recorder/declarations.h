/* ---- Declaring systems and observers ---- */

/* Returns the id that holds the bit which a term asks for, if the debugger can evaluate that. */
static ecs_id_t ecstep_toggle_of(const ecs_term_t *term) {
    bool is_plain = ecs_term_match_this(term) && !(term->src.id & EcsUp) && !(term->flags_ & EcsTermIsOr) &&
        term->oper != EcsOr && !ecs_id_is_wildcard(term->id);
    return (term->flags_ & EcsTermIsToggle) && is_plain ? term->id | ECS_TOGGLE : 0;
}

/* Returns what a term uses that the debugger cannot evaluate, or NULL. */
static const char *ecstep_beyond(const ecs_term_t *term) {
    ecs_entity_t second = ECS_TERM_REF_ID(&term->second);
    if (term->oper != EcsAnd && term->oper != EcsOr && term->oper != EcsNot && term->oper != EcsOptional) {
        return "an operator on a list of ids";
    }
    if (term->flags_ & (EcsTermIsScope | EcsTermIsMember | EcsTermIdInherited)) {
        return term->flags_ & EcsTermIsScope ? "a scope" : term->flags_ & EcsTermIsMember ? "a member" :
            "an id that others derive from";
    }
    if ((term->flags_ & EcsTermIsToggle) && !ecs_term_match_0(term) && !ecstep_toggle_of(term)) {
        return "a component that can be toggled, in an alternative, in a wildcard or on another entity";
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
        uint32_t toggle = ecstep_toggle_of(term) ? ecstep_id(ecstep_toggle_of(term))->number + 1 : 0;
        ecstep_u32(ecstep_id(term->id)->number);
        ecstep_u32((uint32_t)term->inout);
        ecstep_u32(ecstep_bits(flags, sizeof flags / sizeof *flags) | toggle << 8);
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
        if (ecstep_toggle_of(&query->terms[i])) {
            ecstep_id(ecstep_toggle_of(&query->terms[i]));
        }
    }
    ecstep_note_functions(entity, code, system, observer);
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
