/* The game's own calls of the C functions. These come last, so that the recorder's calls stay plain. */
#if defined(ECSTEP_HOOKS) && !defined(ECSTEP_VOID)
#ifdef __cplusplus
template <class Result, class... Parameters> struct ecstep_hook {
    Result (*function)(Parameters...);
    ECSTEP_INLINE Result operator()(Parameters... arguments) const {
        [[maybe_unused]] ecstep_after<0> after;
        return function(arguments...);
    }
};

template <class Result, class... Parameters>
ECSTEP_INLINE ecstep_hook<Result, Parameters...> ecstep_hooked(Result (*function)(Parameters...)) {
    return {function};
}

#define ECSTEP_VOID(function, ...) ecstep_hooked(::function)(__VA_ARGS__)
#define ECSTEP_POINTER ECSTEP_VOID
#define ECSTEP_ENTITY_OF ECSTEP_VOID
#else
static ECSTEP_INLINE void *ecstep_pointer_from(void *result) { ecstep_called(0); return result; }
static ECSTEP_INLINE ecs_entity_t ecstep_entity_from(ecs_entity_t result) { ecstep_called(0); return result; }

#define ECSTEP_VOID(function, ...) (function(__VA_ARGS__), ecstep_called(0))
#define ECSTEP_POINTER(function, ...) ecstep_pointer_from(function(__VA_ARGS__))
#define ECSTEP_ENTITY_OF(function, ...) ecstep_entity_from(function(__VA_ARGS__))
#endif

#define ecs_add_id(...) ECSTEP_VOID(ecs_add_id, __VA_ARGS__)
#define ecs_remove_id(...) ECSTEP_VOID(ecs_remove_id, __VA_ARGS__)
#define ecs_set_id(...) ECSTEP_VOID(ecs_set_id, __VA_ARGS__)
#define ecs_modified_id(...) ECSTEP_VOID(ecs_modified_id, __VA_ARGS__)
#define ecs_delete(...) ECSTEP_VOID(ecs_delete, __VA_ARGS__)
#define ecs_clear(...) ECSTEP_VOID(ecs_clear, __VA_ARGS__)
#define ecs_enable(...) ECSTEP_VOID(ecs_enable, __VA_ARGS__)
#define ecs_enable_id(...) ECSTEP_VOID(ecs_enable_id, __VA_ARGS__)
#define ecs_delete_with(...) ECSTEP_VOID(ecs_delete_with, __VA_ARGS__)
#define ecs_remove_all(...) ECSTEP_VOID(ecs_remove_all, __VA_ARGS__)
#define ecs_enqueue(...) ECSTEP_VOID(ecs_enqueue, __VA_ARGS__)
#define ecs_ensure_id(...) ECSTEP_POINTER(ecs_ensure_id, __VA_ARGS__)
#define ecs_ensure_modified_id(...) ECSTEP_POINTER(ecs_ensure_modified_id, __VA_ARGS__)
#define ecs_emplace_id(...) ECSTEP_POINTER(ecs_emplace_id, __VA_ARGS__)
#define ecs_clone(...) ECSTEP_ENTITY_OF(ecs_clone, __VA_ARGS__)
#define ecs_entity_init(...) ECSTEP_ENTITY_OF(ecs_entity_init, __VA_ARGS__)
#define ecs_set_name(...) ECSTEP_ENTITY_OF(ecs_set_name, __VA_ARGS__)
#define ecs_new_w_id(...) ECSTEP_ENTITY_OF(ecs_new_w_id, __VA_ARGS__)
#define ecs_new_w_parent(...) ECSTEP_ENTITY_OF(ecs_new_w_parent, __VA_ARGS__)
#endif
