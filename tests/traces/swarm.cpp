// Hundreds of entities that are spawned, moved and deleted together, and a few mistakes that the findings
// should name. After each frame it prints a summary, as lines of "frame entity component field=value".
#include <cstdio>
#include <cstdlib>
#include <string>

#define ECSTEP_IMPLEMENTATION
#include "ecstep.h"

struct Fuel { int left; };
struct Heat { float degrees; };
struct Label { std::string text; };  // its bytes change when its row moves, so they are not recorded
struct Falling {};
struct Alarm {};
struct Seen {};
struct Logged {};

int main() {
    flecs::world world;
    ecstep_record(world);
    world.component<Fuel>().member<int>("left");
    world.component<Heat>().member<float>("degrees");

    auto tower = world.entity("Tower").set(Heat{0}).set(Label{"tower"});
    world.observer<Heat>("Thermostat").with<Label>().event(flecs::OnSet).each([](Heat &) {});

    world.system("Launch").run([](flecs::iter &it) {
        if (it.world().get_info()->frame_count_total == 0) {
            for (int i = 0; i < 240; i++) {
                it.world().entity().set(Fuel{1 + i % 3});
            }
        }
    });
    world.system<Fuel>("Burn").each([](flecs::entity rocket, Fuel &fuel) {
        if (--fuel.left == 0) {
            rocket.destruct();
        } else {
            rocket.add<Falling>();
        }
    });

    // Siren has no table yet when Watch queues its Alarm, and Cool keeps it from waking in that frame.
    world.system<const Heat>("Watch").without<Alarm>().each([](flecs::entity hot, const Heat &) {
        if (hot.world().get_info()->frame_count_total == 1) {
            hot.add<Alarm>();
        }
    });
    world.system("Siren").with<Alarm>().each([](flecs::entity) {});
    world.system<Heat>("Cool").each([](flecs::iter &it, size_t, Heat &heat) {
        if (it.world().get_info()->frame_count_total == 2) {
            heat.degrees /= heat.degrees;
        }
    });

    // flecs folds these two adds into one move, so the trace cannot tell which system queued which.
    world.system("Look").with<Heat>().without<Seen>().each([](flecs::entity one) { one.add<Seen>(); });
    world.system("Log").with<Heat>().without<Logged>().each([](flecs::entity one) { one.add<Logged>(); });

    for (int frame = 1; frame <= 4; frame++) {
        world.progress(1);
        world.each([&](flecs::entity rocket, const Fuel &fuel) {
            std::printf("%d %llu Fuel left=%d\n", frame, (unsigned long long)rocket.id(), fuel.left);
        });
        if (tower.has<Alarm>()) {
            std::printf("%d %llu Alarm\n", frame, (unsigned long long)tower.id());
        }
    }
    std::fflush(stdout);
    std::_Exit(0);  // as in a crash, the world is never destroyed
}
