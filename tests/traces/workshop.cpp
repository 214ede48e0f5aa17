// Components that are hard to show: nested, wide, partly reflected, with enums, strings and move hooks.
#include "flecs.h"
#define ECSTEP_IMPLEMENTATION
#include "ecstep.h"
#include <cstdio>
#include <string>

enum class Mood { Calm, Busy = 4, Broken = -1 };
struct Point { float x, y; };
struct Place { Point at; float at_x; };
struct Task { flecs::entity tool; Mood mood; uint32_t skills; };
struct Clock { float period; float elapsed; };    // only the first is reflected
struct Lamp { float power; bool is_on, is_hot; }; // the last is not, and lies where padding could
struct Shelf { int32_t bins[1000]; Point pegs[6]; };
struct Pose { float m[16]; };
struct Sign { std::string text; const char *maker; char code[8]; };
struct Diary { std::string page; int32_t count; }; // no reflection, and it moves by code
struct Heat { float degrees; };                    // no reflection
struct Dials { int8_t all[70]; };                  // reflected as 70 members
struct Floor { uint8_t tiles[1100000]; };
struct Oiled {};

int main(int count, char **) {
    flecs::world world;
    world.component<std::string>().opaque(flecs::String).serialize(
        [](const flecs::serializer *out, const std::string *text) {
            const char *letters = text->c_str();
            return out->value(flecs::String, &letters);
        });
    ecs_bitmask_desc_t skills = {};
    skills.constants[0].name = "Saw";
    skills.constants[1].name = "Drill";
    skills.constants[2].name = "Weld";
    flecs::entity_t skill = ecs_bitmask_init(world, &skills);
    world.component<Mood>();
    world.component<Point>().member<float>("x").member<float>("y");
    world.component<Place>().member<Point>("at").member<float>("at_x");
    world.component<Task>().member<flecs::entity>("tool").member<Mood>("mood").member(skill, "skills");
    world.component<Clock>().member<float>("period");
    world.component<Lamp>().member<float>("power").member<bool>("is_on");
    world.component<Shelf>().member<int32_t>("bins", 1000).member<Point>("pegs", 6);
    world.component<Pose>().member<float>("m", 16);
    world.component<Sign>().member<std::string>("text").member(flecs::String, "maker").member<char>("code", 8);
    auto dials = world.component<Dials>();
    for (int i = 0; i < 70; i ++) {
        dials.member<int8_t>(("d" + std::to_string(i)).c_str());
    }

    static const Lamp lamp = {60, true, false};
    auto lathe = world.entity("Lathe").set<Heat>({20});
    auto ada = world.entity("Ada").set<Place>({{1, 2}, 3}).set<Task>({}).set<Clock>({2, 0}).set<Lamp>(lamp)
        .set<Shelf>({}).set<Pose>({{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}}).set<Dials>({})
        .set<Sign>({"open", "Ada", "a1"}).set<Diary>({"monday", 0});
    world.entity("Bo").set<Sign>({"shut", nullptr, ""}).set<Diary>({"a long day, and a longer night", 0});
    world.entity("Cy").set<Sign>({"away", nullptr, ""}).set<Diary>({"off", 0});
    if (count > 1) { // too large for a trace that is kept
        world.entity("Hall").add<Floor>();
        world.system<Floor>("Sweep").each([](Floor &f) { f.tiles[70000] ++; f.tiles[1099999] ++; });
    }

    world.system<Place>("Walk").each([](Place &p) { p.at.x += 1; p.at_x -= 1; });
    world.system<Task>("Assign").each([=](Task &t) {
        t.tool = lathe;
        t.mood = t.mood == Mood::Busy ? Mood::Broken : Mood::Busy;
        t.skills = 5;
    });
    world.system<Clock, Lamp>("Tick").each([](Clock &c, Lamp &l) { c.elapsed += 0.5f; l.is_hot = true; });
    world.system<Shelf>("Stock").each([](Shelf &s) { s.bins[17] += 2; s.pegs[5].y += 1; });
    world.system<Pose>("Lean").each([](Pose &p) { p.m[12] += 1; p.m[13] += 2; });
    world.system<Dials>("Turn").each([](Dials &d) { d.all[69] ++; });
    world.system<Heat>("Warm").each([](Heat &h) { h.degrees += 2.5f; });
    world.system<Sign, Diary>("Write").with<Clock>().each([&](Sign &s, Diary &d) {
        s.text = d.count ? std::string(200, 'z') + std::to_string(d.count) : "back at \"two\"";
        s.code[1] ++;
        d.count ++;
    });
    world.system<const Diary>("Oil").each([](flecs::entity e, const Diary &) { // only moves rows
        e.has<Oiled>() ? e.remove<Oiled>() : e.add<Oiled>();
    });

    ecstep_record(world);
    for (int frame = 1; frame <= 3; frame ++) {
        world.progress(1);
        const Place *place = static_cast<const Place*>(ecs_get_id(world, ada, world.id<Place>()));
        const Shelf *shelf = static_cast<const Shelf*>(ecs_get_id(world, ada, world.id<Shelf>()));
        printf("%d %d Place %g %g %g\n", frame, (int)ada.id(), place->at.x, place->at.y, place->at_x);
        printf("# %d Shelf.bins[17]=%d Shelf.pegs[5].y=%g\n", frame, shelf->bins[17], shelf->pegs[5].y);
    }
}
