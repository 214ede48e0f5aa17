"""Who did what, why and on which line, in the committed traces of tests/bevy."""

import pytest

from ecstep import events as ev
from ecstep.adapters.bevy.functions import functions_in
from ecstep.adapters.bevy.names import condition_name, distinct, is_of_engine, plain
from ecstep.adapters.bevy.reader import BevyReader
from ecstep.adapters.bevy.records import Source
from ecstep.adapters.bevy.sources import Sources
from ecstep.analysis.origin.authors import author_of
from ecstep.narration import narrate
from ecstep.recording.index_file import open_index, write_index
from support.bevy import TRACES
from support.bevy_files import recorded
from support.bevy_records import steps_in
from support.storage import checked_recording
from support.traces import read_all


def line_at(recording, site):
    file, line = ev.split_site(site)
    return recording.catalog.sources[file].text.splitlines()[line - 1].strip() if site else ""


def deeds(recording, kind, *types):
    """Return the system and the line of each such step that touches the component."""
    id_ = recording.catalog.registry.by_name[kind].id
    steps = [
        at for at, _ in recording.scan(range(len(recording)), set(types)) if id_ in recording.touched(at).ids
    ]
    acts = [author_of(recording, at) for at in steps]
    return {(recording.catalog.system(one.system), line_at(recording, one.sites[0])) for one in acts}


def test_each_change_has_its_system_and_line():
    arena = recorded("arena")
    assert deeds(arena, "Health", ev.CellWritten) == {
        ("take_hits", "healths.get_mut(hit.target)?.0 -= hit.damage;")
    }
    assert deeds(arena, "Ammo", ev.CellWritten) == {("shoot", "ammo.0 -= 1;")}
    assert deeds(arena, "Hurt", ev.RowMoved) == {
        ("take_hits", "commands.entity(hit.target).insert(Hurt);"),
        ("heal", ""),
    }
    assert deeds(arena, "Health", ev.EntityDeleted) == {("bury", "commands.entity(entity).despawn();")}
    assert {name for name, _ in deeds(arena, "Name", ev.RowMoved)} == {"set_up", "spawn_creeps", "judge"}
    assert not steps_in(arena, ev.Unexplained, ev.RowsReordered)


def test_an_observer_has_the_name_of_its_system_and_a_step_for_each_trigger():
    arena = recorded("arena")
    captions = [narrate(one, arena.catalog).caption for one in steps_in(arena, ev.EffectLanded, ev.ValueSet)]
    assert captions.count("The commands of bury trigger the observer count_kill.") == 3  # creeps
    assert 'Score is now { kills: 1, last: "Ant", names: ["Ant"] }.' in captions


def test_frames_have_their_time_and_their_fixed_steps():
    arena = recorded("arena")
    assert [one.dt for one in steps_in(arena, ev.FrameStarted)[:3]] == [0, 0.02, 0.02]
    walk = arena.catalog.labelled_systems()["walk"].system
    repeats = [one.repeat for one in steps_in(arena, ev.SystemStarted) if one.system == walk]
    assert repeats[:5] == [0, 0, 0, 1, 0]  # steps of 15 ms, in frames of 20


def test_messages_are_counted_where_they_are_reflected():
    arena = recorded("arena")
    written, expired = (steps_in(arena, one) for one in (ev.MessagesWritten, ev.MessagesExpired))
    counts = {arena.catalog.id(one.id): one.count for one in written}
    assert (counts["Messages<Hit>"], counts["Messages<Cheer>"]) == (1, 0)
    assert sum(one.count for one in expired) == sum(one.count for one in written) == 6


def test_the_notes_say_how_to_see_the_names_of_states():
    read_all(reader := BevyReader(TRACES / "assorted.trace"))
    assert any("numbered from 0 in State<Light>." in note for note in reader.facts.notes)


def test_the_notes_name_only_types_that_the_game_can_reflect():
    read_all(reader := BevyReader(TRACES / "arena.trace"))
    threads, unread, messages = reader.facts.notes
    assert ("one thread" in threads, " for Ammo." in unread, " in Messages<Cheer> " in messages) == (
        True,
    ) * 3


def test_the_order_of_a_schedule_survives_an_excerpt_and_an_index(tmp_path):
    arena = recorded("arena")
    names, update = arena.catalog, arena.catalog.orderings["Update"]
    assert ("take_hits", "bury") in {tuple(map(names.system, edge)) for edge in update.edges}
    excerpt = checked_recording(arena.excerpt(arena.outline.starts[-1], len(arena)))
    with (tmp_path / "index").open("w+b") as file:
        list(write_index(arena, file))
    for other in (excerpt, open_index(tmp_path / "index", 2**24)[0]):
        assert other.catalog.orderings == names.orderings


@pytest.mark.parametrize(
    ("name", "start", "query", "resources", "any_access"),
    [
        ("count<Ship>", "pub fn count<T", "Query<&Fuel, (With<Ship>, Allow<Disabled>)>", [], ""),
        (
            "Tower::listen",
            "pub fn listen(",
            "Query<Option<&Fuel>, Or<(With<Ship>, With<Rock>)>>",
            ["Radio"],
            "",
        ),
        ("build::{{closure}}", "", "", [], "in"),
    ],
)
def test_rarer_systems_are_declared(name, start, query, resources, any_access):
    oddities = recorded("oddities")
    system = oddities.catalog.labelled_systems()[name]
    assert line_at(oddities, system.site).startswith(start)
    assert (system.query, system.any_access, bool(system.site)) == (query, any_access, bool(start))
    assert [oddities.catalog.id(term.ids[0]) for term in system.resources] == resources


def test_rarer_changes_keep_their_system():
    oddities = recorded("oddities")
    assert deeds(oddities, "Fuel", ev.CellWritten) == {("leak", ""), ("refuel", "ship.0 += 2;")}
    assert deeds(oddities, "Name", ev.RowMoved) == {("order", 'commands.spawn(Name::new("Receipt"));')}
    syncs = [(one.why, one.commands, one.is_interrupted) for one in steps_in(oddities, ev.SyncPoint)]
    assert syncs[:3] == [("requested", 200, False), ("ordering", 0, True), ("ordering", 0, True)]
    assert {one.error for one in steps_in(oddities, ev.SystemStarted)} == {"", "not today"}


def test_functions_are_found_among_comments_and_strings():
    text = """/* fn a() { /* } */ */ const B: &str = r#"fn b() { " }"#;
trait T { fn declared(&self); }
mod inner { fn c<'a>(_: [u8; 2], _: impl Fn(&'a u8)) -> impl T {
    '}'; "\\"}";
} }
impl<X> T for Tower<X> where X: Copy { fn d() {} }"""
    assert list(functions_in(text)) == [(("inner", "c"), 3, 5), (("Tower", "d"), 6, 6)]


def test_a_function_is_never_taken_from_another_module():
    sources = Sources()
    for file in ("src/enemy/mod.rs", "a/src/player.rs", "b/src/player.rs"):
        sources.add_file(Source(file, "fn setup() {}", False))
    paths = ["game::enemy::setup", "game::menu::setup", "game::setup", "game::player::setup"]
    paths.append("Pipe(bevy_x::last<game::Mode>, game::enemy::setup)")
    assert [sources.lines_of(path)[1] for path in paths] == [1, 0, 0, 0, 1]


def test_names_are_longer_only_where_they_clash():
    paths = ["game::a::Hit", "game::b::Hit", "bevy_x::State<game::a::Mode>", "game::ui::Text"]
    assert [distinct(paths, {"Text"})[one] for one in paths] == [
        "a::Hit",
        "b::Hit",
        "State<Mode>",
        "ui::Text",
    ]
    paths = ["bevy_x::A<alloc::B>", "bevy_x::A<game::B>", "bevy_pong::A"]
    assert [is_of_engine(path, {"bevy_pong"}) for path in paths] == [True, False, False]


def test_closures_are_called_after_the_code_that_has_made_them():
    assert plain("<game::Ui as bevy_app::Plugin>::build::{{closure}}") == "game::Ui::build::{{closure}}"
    derived = "register_sub_state_systems_in_schedule<game::A>::{{closure}}"
    assert plain(f"<game::Mode as bevy_state::state::state_set::StateSet>::{derived}").endswith(
        "::apply_state_transition<game::A>"
    )
    assert plain("<game::Mode as bevy_state::state::state_set::StateSet>::f<game::A>").startswith(
        "bevy_state::"
    )
    both = "bevy_time::common_conditions::on_timer::{{closure}} && game::main::{{closure}}"
    assert condition_name(both) == "on_timer && main::{{closure}}"
