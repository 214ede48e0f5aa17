// Systems and observers that flecs does not call although their queries match, and prefabs with C++ types.
#include <cstdio>

#define ECSTEP_IMPLEMENTATION
#include "ecstep.h"

struct Health { int hp; };
struct Armour { int points; };
struct Speed { int pace; };
struct Alert {};

struct Soldier {};  // a prefab with data,
struct Veteran {};  // one that adds nothing to its base,
struct Sentry {};   // and one with only a tag

struct Kitchen {
    Kitchen(flecs::world &world) {
        world.system<Health>("Feed").each([](Health &health) { health.hp += 2; });
    }
};

int main() {
    flecs::world world;
    ecstep_record(world);

    world.component<Health>().member<int>("hp");
    world.component<Armour>().member<int>("points").add(flecs::OnInstantiate, flecs::Inherit);
    world.component<Speed>().member<int>("pace").add(flecs::CanToggle).add(flecs::OnInstantiate, flecs::Inherit);
    world.component<Alert>().add(flecs::OnInstantiate, flecs::Inherit);

    auto soldier = world.prefab("Soldier").set(Armour{3}).set(Health{20});  // by name, as a script does
    auto veteran = world.prefab<Veteran>().is_a<Soldier>();
    world.prefab<Sentry>().add<Alert>();
    auto ada = world.entity("Ada").is_a<Veteran>().set(Speed{1});
    auto ben = world.entity("Ben").is_a<Sentry>().set(Health{10}).set(Speed{2});
    ben.disable<Speed>();

    auto kitchen = world.import<Kitchen>();
    auto night = world.entity("Night").add(flecs::Phase).depends_on(flecs::PostUpdate);
    auto heal = world.system<Health>("Heal").each([](Health &health) { health.hp++; });
    world.system<Health, const Armour>("Soak").each([](flecs::entity one, Health &health, const Armour &armour) {
        health.hp -= 5 - armour.points;
        one.modified<Health>();
    });
    world.system("Patrol").with<Alert>().each([](flecs::entity) {});
    world.system<const Speed>("March").each([](const Speed &) {});
    world.system<Speed>("Sprint").run([](flecs::iter &it) {  // ecstep.h cannot watch this loop
        while (ecs_query_next(const_cast<ecs_iter_t*>(it.c_ptr()))) {
            for (int row = 0; row < it.c_ptr()->count; row++) {
                ecs_field(it.c_ptr(), Speed, 0)[row].pace++;
            }
        }
    });
    world.system<const Health>("Drill").kind(0).each([](const Health &) {});
    world.system<const Health>("Muster").rate(2).each([](const Health &) {});
    world.system<const Health>("Arrive").kind(flecs::OnStart).each([](const Health &) {});
    world.system<const Health>("Sleep").kind(night).each([](const Health &) {});
    auto medic = world.observer<const Health>("Medic").event(flecs::OnSet).each([](const Health &) {});

    for (int frame = 1; frame <= 5; frame++) {
        if (frame == 2) {
            heal.disable();
        } else if (frame == 3) {
            night.disable();
            kitchen.disable();
        } else if (frame == 4) {
            medic.disable();
        } else if (frame == 5) {
            heal.enable();
            ben.set(Health{1});
        }
        world.progress(1);
        for (flecs::entity one : {soldier, veteran, ada, ben}) {
            std::printf("%d %llu Health hp=%d\n", frame, (unsigned long long)one.id(), one.get<Health>().hp);
        }
    }
}
