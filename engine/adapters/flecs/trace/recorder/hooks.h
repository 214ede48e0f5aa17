/* ---- The line of each command, where this header comes before flecs.h ---- */

/* The functions that queue commands are followed by a note of who called them. ecstep reads lines only from ELF. */
#if !defined(FLECS_H) && defined(__GNUC__) && defined(__ELF__) && !defined(ECSTEP_NO_LINES)
#define ECSTEP_HOOKS
#define ECSTEP_INLINE inline __attribute__((always_inline))

#ifdef __cplusplus
extern "C" {
#endif
extern int ecstep_notes_calls;
void ecstep_note_call(int is_inside_flecs);
#ifdef __cplusplus
}
#endif

static ECSTEP_INLINE void ecstep_called(int is_inside_flecs) {
    if (__builtin_expect(ecstep_notes_calls, 0)) {
        ecstep_note_call(is_inside_flecs);
        __asm__ volatile(""); /* a tail call would lose the caller */
    }
}

#ifdef __cplusplus
struct ecs_world_t;

template <int IsInsideFlecs> struct ecstep_after {
    ECSTEP_INLINE ~ecstep_after() { ecstep_called(IsInsideFlecs); }
};

/* flecs's C++ lies in its namespace, where these objects hide the C functions that they call. */
#define ECSTEP_HIDE(function) \
    struct ecstep_hook_##function { \
        template <class World, class... Rest> ECSTEP_INLINE auto operator()(World world, Rest... rest) const { \
            [[maybe_unused]] ecstep_after<1> after; \
            return function(static_cast<ecs_world_t*>(world), rest...); \
        } \
    }; \
    namespace flecs { inline constexpr ecstep_hook_##function function{}; }

ECSTEP_HIDE(ecs_add_id) ECSTEP_HIDE(ecs_remove_id) ECSTEP_HIDE(ecs_set_id) ECSTEP_HIDE(ecs_modified_id)
ECSTEP_HIDE(ecs_delete) ECSTEP_HIDE(ecs_clear) ECSTEP_HIDE(ecs_enable) ECSTEP_HIDE(ecs_enable_id)
ECSTEP_HIDE(ecs_delete_with) ECSTEP_HIDE(ecs_remove_all) ECSTEP_HIDE(ecs_enqueue) ECSTEP_HIDE(ecs_clone)
ECSTEP_HIDE(ecs_ensure_id) ECSTEP_HIDE(ecs_ensure_modified_id) ECSTEP_HIDE(ecs_emplace_id)
ECSTEP_HIDE(ecs_entity_init) ECSTEP_HIDE(ecs_set_name) ECSTEP_HIDE(ecs_new_w_id) ECSTEP_HIDE(ecs_new_w_parent)
ECSTEP_HIDE(ecs_cpp_set) ECSTEP_HIDE(ecs_cpp_assign) ECSTEP_HIDE(ecs_cpp_new)
#undef ECSTEP_HIDE
#endif
#endif
