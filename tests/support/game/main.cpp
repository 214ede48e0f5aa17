#include <array>

#include "flecs.h"
#include "ecstep.h"

struct Vec { float x, y; };
enum class Mood : int8_t { Sad = -1, Calm, Wild = 100 };
struct Living { int health; };

namespace game {
struct Unit : Living {
    Vec path[2];
    short grid[2][2];
    Mood mood;
    flecs::entity target;
    ecs_entity_t home;
    char name[8];
    unsigned level : 3;
    int debt : 5;
    static int count;
    struct { bool is_seen; };
    std::array<double, 2> weights;
    void *pointer;
};
class Outer { public: struct Inner { int in_class; }; };
template <typename T, int N = 2> struct Box { T boxed[N]; };
namespace { struct Hidden { int anonymous; }; }
}

extern "C" void Steer(void *context);
volatile int work;

void Move(flecs::entity entity) {  // Move
    work = '}';  // neither this } nor that one ends it
    entity.add();  // call of Move
}  // end of Move

struct Aim {
    void operator()(flecs::entity) const { work = 2; }  // Aim
};

int main() {
    struct Local { int in_function; };
    int captured = 3;
    run_system(flecs::each(Move));
    run_system(flecs::each(Move));
    run_system(flecs::each(Aim()));
    run_system(flecs::each([&captured](flecs::entity entity) {  // lambda
        work = captured;
        entity.add();  // call of lambda
    }));  // end of lambda
    run_system(flecs::each(+[](flecs::entity) { work = 4; }));  // pointer
    run_system({Steer, (void*)1, nullptr});

    game::Unit unit = {{7}, {{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}, Mood::Sad, {{&unit, 1000}}, 9, "Ada", 5, -3};
    unit.is_seen = true;
    unit.weights[1] = 0.5;
    print_value(unit);
    print_value(game::Outer::Inner{1});
    print_value(game::Box<char16_t>{});
    print_value(game::Hidden{1});
    print_value(Local{1});
}
