// Entities that are also declarations, and writes that no query announces.
#include <cmath>
#include <cstdio>
#include "flecs.h"
#define ECSTEP_IMPLEMENTATION
#include "ecstep.h"

struct Health { float hp; };
struct Armour { float points; };
struct Medic {};
struct Boss {};
struct Orc {};
struct Chief {};
struct Retired {};
enum class Mood { Calm, Angry };
namespace hero { struct Controls { Controls(flecs::world &world) { world.module<Controls>(); } }; }

int main() {
    flecs::world world;
    world.component<Health>().member<float>("hp");
    world.component<Armour>().member<float>("points").add(flecs::OnInstantiate, flecs::Inherit);
    world.import<hero::Controls>();
    auto camp = world.entity("Camp").set<Health>({50});
    auto hero = world.entity("hero").set<Health>({2});
    auto guide = world.entity("guide").add(flecs::Module).set<Health>({3});
    world.component<Boss>().child_of(camp).set<Health>({4});
    world.component<Retired>().set<Health>({5}).disable();
    world.entity("Stowaway").child_of(flecs::Flecs).set<Health>({6});
    world.entity(flecs::World).set<Health>({7});
    world.component<Mood>().lookup("Angry").set<Health>({8});
    world.prefab<Orc>().set<Armour>({9});
    world.prefab<Chief>().is_a<Orc>();
    world.entity("Grunt").is_a<Chief>().set_alias("grunt");
    world.entity("Nurse").add<Medic>().set<Health>({10});
    world.entity().add<Medic>().set<Health>({11});
    world.observer<Armour>("Dent").event(flecs::OnRemove).each([](Armour &) {}).set<Health>({12});

    world.system<Health>("Hurt").each([=](flecs::entity e, Health &health) {
        health.hp = e == hero && health.hp < 2 ? NAN : health.hp - 1;
    }).set<Health>({13});
    // Only the callback with Nurse writes: to Camp, and to the medic that the other callback has.
    world.system("Heal").with<Medic>().each([&](flecs::entity e) {
        if (e.name() == "Nurse") {
            camp.get_mut<Health>().hp += 100;
            world.each([&](flecs::entity other, Medic) { other.get_mut<Health>().hp += other != e; });
            world.entity();
            guide.remove<Health>();
        }
    });
    world.system<const Armour>("Inspect").each([](const Armour &) {});
    world.system("Count").with(flecs::Phase).with(flecs::DependsOn, flecs::OnStore).each([](flecs::entity) {});
    world.entity("Late").add(flecs::Phase).depends_on(flecs::OnStore);
    world.system("ByHand").kind(0).run([](flecs::iter &) {});

    ecstep_record(world);
    auto all = world.query_builder<const Health>().query_flags(EcsQueryMatchDisabled).build();
    for (int frame = 1; frame <= 3; frame++) {
        world.progress(1);
        all.each([=](flecs::entity e, const Health &health) {
            printf("%d %llu Health hp=%g\n", frame, (unsigned long long)e.id(), health.hp);
        });
    }
}
