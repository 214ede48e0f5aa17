// Toggles, watched and unwatched loops, and DontFragment pairs with values. It compiles on every release of flecs 4.
#include "flecs.h"
#define ECSTEP_IMPLEMENTATION
#include "ecstep.h"

struct Motor { int turns; };
struct Wear { int worn; };
struct Stock { int parts; };
struct Owes { int coins; };
struct Broken {};

int main() {
    flecs::world world;
    auto motor = world.component<Motor>().member<int>("turns").add(flecs::CanToggle);
    auto wear = world.component<Wear>().member<int>("worn");
    auto stock = world.component<Stock>().member<int>("parts");
    auto lathe = world.entity("Lathe").set<Motor>({0}).set<Wear>({0});
    auto drill = world.entity("Drill").set<Motor>({0}).set<Wear>({0});
    auto saw = world.entity("Saw").set<Motor>({0}).set<Wear>({0});
    auto shelf = world.entity("Shelf").set<Stock>({9});
    auto bare = world.entity();
    lathe.enable<Motor>();
    drill.disable<Motor>();
    saw.enable<Motor>();
    world.component<Broken>();

#ifdef EcsIdDontFragment
    world.component<Owes>().member<int>("coins").add(flecs::DontFragment);
    lathe.set<Owes>(shelf, {3}).set<Owes>(saw, {5});
    drill.set<Owes>(lathe, {7});
    world.system<Owes>("Repay").term_at(0).second(shelf).each([=](flecs::entity e, Owes &owes) {
        owes.coins--;
        drill.mut(e).remove<Owes>(lathe); // flecs's own query for all pairs would stop at this one
    });
#endif

    world.system<Motor, Wear>("Run").each([](Motor &m, Wear &w) { m.turns++; w.worn += 2; });
    world.system<const Wear>("Switch").each([=](flecs::entity e, const Wear &w) {
        if (e == lathe && w.worn == 4) flecs::entity(lathe).disable<Motor>();
        if (e == saw && w.worn == 6) e.add<Broken>();
    });
    world.system<const Wear>("Service").without<Motor>().each([&](const Wear &) {
        static_cast<Stock*>(ecs_get_mut_id(world, shelf, stock))->parts--; // this is outside its query
    });
    world.system<const Wear>("Inspect").with<Broken>().optional().cache_kind(flecs::QueryCacheNone)
        .each([](flecs::iter &it, size_t, const Wear &w) { if (w.worn == 4) it.skip(); });

    ecstep_record(world);
    for (int frame = 1; frame <= 4; frame++) {
        if (frame == 4) drill.enable<Motor>();
        world.progress(1);
        for (flecs::entity e : {lathe, drill, saw}) {
            unsigned id = (unsigned)e.id();
            printf("%d %u Motor %d\n", frame, id, static_cast<const Motor*>(ecs_get_id(world, e, motor))->turns);
            printf("%d %u Wear %d\n", frame, id, static_cast<const Wear*>(ecs_get_id(world, e, wear))->worn);
            printf("%d %u toggle|Motor %d\n", frame, id, e.enabled<Motor>());
        }
        printf("%d %u Stock %d\n", frame, (unsigned)shelf.id(), static_cast<const Stock*>(ecs_get_id(world, shelf, stock))->parts);
    }
    return !bare.is_alive();
}
