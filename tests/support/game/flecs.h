// A stand-in that we wrote. Like the real flecs.h, it calls the game's functions from a class template.
#include <stdint.h>

typedef uint64_t ecs_entity_t;
typedef void (*action_t)(void *context);
struct ecs_system_t { action_t action; void *callback_ctx, *run_ctx; };
typedef ecs_system_t ecs_observer_t;

extern "C" void queue_command();

namespace flecs {
struct id { void *world_; ecs_entity_t id_; };
struct entity : id {
    void add() const { queue_command(); __asm__(""); }
};

template <typename Func> struct each_delegate {
    Func func_;
    static void run(void *context) { static_cast<each_delegate*>(context)->func_(entity()); }
};

template <typename Func> ecs_system_t each(Func func) {
    return {each_delegate<Func>::run, new each_delegate<Func>{func}, nullptr};
}
}
