// Components in a namespace, a system that writes a prefab's value, and an observer that writes a singleton.
// After each frame it prints lines of "frame entity component field=value".
#include <cstdio>

#define ECSTEP_IMPLEMENTATION
#include "ecstep.h"

namespace navy {
struct Armour { int points; };
struct Hull { int planks; };
struct Score { int sunk; };
}  // namespace navy
using namespace navy;

int main() {
    flecs::world world;
    ecstep_record(world);
    world.component<Armour>().member<int>("points").add(flecs::OnInstantiate, flecs::Inherit);
    world.component<Hull>().member<int>("planks");
    world.component<Score>().member<int>("sunk").add(flecs::Singleton);
    world.set(Score{0});

    auto ship = world.prefab("Ship").set(Armour{90});
    world.entity("Argo").is_a(ship).set(Hull{2});
    world.entity("Nina").is_a(ship).set(Hull{99});
    world.entity("Raft").set(Hull{99});

    world.system<Armour>("Rust").each([](Armour &armour) { armour.points--; });
    world.system<Hull>("Leak").each([](flecs::entity one, Hull &hull) {
        if (--hull.planks == 0) {
            one.destruct();
        }
    });
    world.observer<const Hull>("Count").event(flecs::OnRemove).each([](flecs::entity one, const Hull &) {
        if (Score *score = one.world().try_get_mut<Score>()) {
            score->sunk++;
        }
    });

    for (int frame = 1; frame <= 12; frame++) {
        world.progress(1);
        std::printf("%d %llu Armour points=%d\n", frame, (unsigned long long)ship.id(), ship.get<Armour>().points);
        std::printf("%d %llu Score sunk=%d\n", frame, (unsigned long long)world.id<Score>(), world.get<Score>().sunk);
    }
}
