// Entities become instances of a prefab, a few at a time and by the hundred, in systems and between frames.
// After each frame it prints lines of "frame entity component field=value".
#include <cstdio>

#define ECSTEP_IMPLEMENTATION
#include "ecstep.h"

struct Height { int metres; };
struct Seed {};
struct Watched {};

int main() {
    flecs::world world;
    ecstep_record(world);
    world.component<Height>().member<int>("metres");

    auto tree = world.prefab("Tree").set(Height{3});
    world.observer<Height>("Measure").with<Watched>().event(flecs::OnSet).each([](Height &) {});
    for (int i = 0; i < 210; i++) {
        world.entity().add<Seed>();
    }
    world.system("Sprout").with<Seed>().each([=](flecs::entity seed) { seed.remove<Seed>().is_a(tree); });

    auto pear = world.entity("Pear").set(Height{1}).add<Watched>();
    for (int frame = 1; frame <= 2; frame++) {
        world.progress(1);
        world.each([&](flecs::entity one, const Height &height) {
            std::printf("%d %llu Height metres=%d\n", frame, (unsigned long long)one.id(), height.metres);
        });
        std::printf("%d %llu Height metres=3\n", frame, (unsigned long long)tree.id());
        world.entity("Apple").add<Watched>().is_a(tree);
        pear.get_mut<Height>().metres++;  // Measure is not told
    }
}
