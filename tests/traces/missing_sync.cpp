// Arm queues a Target for an idle turret, but its query does not say so. Fire therefore misses that
// turret for a frame. With any argument, Arm gets the missing annotation.
#include <cstdio>

#define ECSTEP_IMPLEMENTATION
#include "ecstep.h"

struct Position { float x, y; };
struct Target { float distance; };
struct Ammo { int rounds; };
struct Turret {};

int main(int argc, char **) {
    flecs::world world;
    ecstep_record(world);

    world.component<Position>().member<float>("x").member<float>("y");
    world.component<Target>().member<float>("distance");
    world.component<Ammo>().member<int>("rounds");

    world.entity("North").add<Turret>().set(Position{0, 9}).set(Ammo{5}).set(Target{4});
    world.entity("South").add<Turret>().set(Position{0, -9}).set(Ammo{5});

    auto arm = world.system<const Position>("Arm");
    arm.with<Turret>().without<Target>();
    if (argc > 1) {
        arm.write<Target>();
    }
    arm.each([](flecs::entity turret, const Position &) { turret.set(Target{7}); });

    world.system<Ammo, const Target>("Fire").each([](Ammo &ammo, const Target &) { ammo.rounds--; });

    for (int frame = 1; frame <= 3; frame++) {
        world.progress(0.5f);
        world.each([&](flecs::entity turret, const Ammo &ammo) {
            std::printf("%d %llu Ammo rounds=%d\n", frame, (unsigned long long)turret.id(), ammo.rounds);
        });
    }
}
