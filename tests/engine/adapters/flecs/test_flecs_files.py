"""Files as people really save them, and files that are no flecs world."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ecstep import EcsError
from ecstep.adapters.flecs.building import build
from ecstep.adapters.flecs.layouts import Layouts
from ecstep.adapters.flecs.report import commonest_query, report
from ecstep.adapters.flecs.switches import Switches
from ecstep.adapters.flecs.world.decoding import MOST_BYTES
from ecstep.adapters.flecs.world.reading import read_world
from support.flecs import AT_ORIGIN, BUILT_IN, component, entity, fleets, harbour, under_parent, write_world

RESULTS = [*harbour(), entity(540, "Café 🚀", components=AT_ORIGIN)]
TEXT = json.dumps({"results": RESULTS}, ensure_ascii=False)
PRETTY = json.dumps({"results": RESULTS}, indent=2)


@pytest.fixture
def read(tmp_path):
    def read(data):
        path = tmp_path / "world.json"
        data = json.dumps({"results": data}) if isinstance(data, list) else data
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return read_world(path)

    return read


def summary(saved):
    world = build(saved)
    position = world._core.registry.by_name["Position"]
    rows = [
        (table.type, [(e.name, str(e.get(position))) for e in table.entities]) for table in world.tables()
    ]
    return rows, saved.omissions, saved.warnings


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-8-sig"),
        ("\ufeff" + TEXT + "\r\n").encode("utf-16-le"),
        ("\ufeff" + TEXT).encode("utf-16-be"),
        TEXT.encode("utf-16-le"),
        TEXT.encode("utf-16-be"),
        TEXT + "\0",
        PRETTY.replace("\n", "\r\n"),
        json.dumps({"results": RESULTS[::-1]}, sort_keys=True),
        json.dumps({"results": RESULTS + RESULTS[-1:]}),
    ],
    ids=[
        "bom",
        "powershell",
        "utf-16-be",
        "utf-16-no-bom",
        "utf-16-be-no-bom",
        "nul",
        "pretty-crlf",
        "reordered",
        "written-twice",
    ],
)
def test_the_same_world_however_it_is_saved(read, data):
    assert summary(read(data)) == summary(read(TEXT))


@pytest.mark.parametrize("keeps_id", [lambda _: False, lambda id_: id_ % 2], ids=["none", "some"])
def test_named_entities_need_no_id(read, keeps_id):
    written = [{key: one[key] for key in one if key != "id" or keeps_id(one["id"])} for one in RESULTS]
    (rows, *notes), (expected_rows, *expected_notes) = summary(read(written)), summary(read(TEXT))
    assert {type_: sorted(members) for type_, members in rows} == {
        type_: sorted(members) for type_, members in expected_rows
    }
    assert notes == expected_notes


def types_in(saved):
    return {e.name: set(table.type) for table in build(saved).tables() for e in table.entities}


def test_without_an_id_a_name_is_a_path_and_missing_parents_are_created(read):
    saved = read([{"name": "Port.Dock.Ship"}, {"parent": "Port.Dock", "name": "v1\\.2"}])
    parents = {name: [id_ for id_ in ids if "ChildOf" in id_] for name, ids in types_in(saved).items()}
    in_dock = ["(ChildOf, Dock)"]
    assert parents == {"Port": [], "Dock": ["(ChildOf, Port)"], "Ship": in_dock, "v1.2": in_dock}
    assert "names Port and Port.Dock only as a parent" in saved.warnings[0]


@pytest.mark.parametrize("first", [{"name": "Ship", "tags": ["Old"]}, entity(7, "Ship", tags=["Old"])])
def test_without_an_id_a_repeated_name_replaces_the_earlier_entry(read, first):
    saved = read([first, {"name": "Ship", "tags": ["New"]}])
    assert (saved.entity_count, types_in(saved)["Ship"] & {"Old", "New"}) == (1, {"New"})
    assert "lists Ship more than once" in saved.warnings[0]


def test_a_reference_by_id_never_means_an_entity_that_has_none(read):
    assert "(Likes, #1)" in types_in(read([{"name": "Ann", "pairs": {"Likes": "#1"}}]))["Ann"]


def test_another_encoding_is_refused_with_the_line_and_the_byte(read):
    text = json.dumps({"results": RESULTS}, indent=2, ensure_ascii=False).replace(" 🚀", "")
    line = text[: text.index("é")].count("\n") + 1
    with pytest.raises(EcsError, match=f"world.json is not JSON in UTF-8 or UTF-16: line {line} .* 0xE9"):
        read(text.encode("cp1252"))


def test_half_a_surrogate_pair_is_replaced(read):
    assert list(read([entity(500, "a\ud800")]).names.values()) == ["a\ufffd"]


@pytest.mark.slow
@pytest.mark.parametrize("data", [TEXT.encode(), TEXT.encode("utf-16")[:900], PRETTY.encode()[:900]])
def test_a_file_cut_anywhere_says_so(read, data):
    for size in range(4, len(data)):
        with pytest.raises(EcsError, match=r"world\.json is cut off"):
            read(data[:size])


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        ("", "is empty"),
        ("HTTP/1.1 200 OK\r\n\r\n{}", "is not JSON: it starts with 'HTTP/1.1"),
        (b"\x89PNG\r\n\x1a\n\xff\x00", "is not JSON"),
        ('{"results": [1 2], "a": 1}', "not valid JSON: expecting ',' delimiter at line 1, column 16"),
        ('{"results": [{"name":"a\\x", "id": 1}]}', "Before 4.1.6, flecs does not escape"),
        (TEXT + TEXT, "more text after its JSON ends"),
        ("[1, 2]", "no flecs world: it holds a list"),
        ('{"version": 1, "scripts": {}}', "an object with 'version' and 'scripts'"),
        ('{"error": "no such thing"}', "the error message 'no such thing'"),
        ('{"name": "Ship", "components": {}}', "a single entity"),
        ([], "holds no entities"),
        ([{"name": "Luke", "id": 1, "height": 172}], "no flecs world"),
        ([{"name": "Ship", "fields": {}}], "the result of a query"),
        ([{"ids": [["Position"]], "entities": ["Ship"]}], "as flecs 3 does"),
        ([entity(1, "A"), {"name": "B", "id": 2, "tags": 3}], r"results\[1\]\.tags"),
        ([entity(1, "A"), entity(1, "B")], "two different entities with the id 1: A and B"),
        ([entity(1, "A"), entity(2, "A"), entity(3, "B", "A")], "two entities at the path A"),
        ([entity(1, "Ship", "Dock")], r"missing parent: Ship \(id 1\) is a child of Dock"),
        (
            [entity(1, "A"), {"name": "#2", "tags": ["T"]}],
            r'no "id" and no name of its own, at `results\[1\]',
        ),
        ([entity(1, "A"), {"tags": ["T"]}], 'no "id" and no name'),
        ([{"name": "A"}, {"parent": "#1", "name": "B"}], "missing parent: B is a child of #1"),
        ([{"parent": "a." * 500 + "a", "name": "B"}], "missing parent"),
        ([{"name": "bulbasaur", "url": "/1"}], "no flecs world"),
        ([under_parent(1, None, "#2")], "missing parent: #1"),
        ([entity(1, None, "#2"), entity(2, None, "#1")], "cycle in its hierarchy: #1 -> #2 -> #1"),
        ([entity(1, "A", "B"), entity(2, "B", "A")], "cycle in its hierarchy: A -> B -> A"),
        ([entity(1, "A", "A.B"), entity(2, "B", "A")], "cycle in its hierarchy: A -> B -> A"),
        ([entity(1, "A", "A")], "cycle in its hierarchy: A -> A"),
        ("[" * 1_000_000, "nested too deep"),
        ('{"a":' * 101 + "1" + "}" * 101, "nested too deep"),
        ('{"results": ' + "9" * 5_000 + "}", "a number"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_gets_its_cause(read, data, problem):
    with pytest.raises(EcsError, match=problem):
        read(data)


def test_brackets_in_a_name_are_no_nesting(read):
    assert read([entity(1, '\\"' + "[{" * 200)]).entity_count == 1


def test_a_huge_file_is_refused_unread(tmp_path):
    with (path := tmp_path / "huge.json").open("wb") as file:
        file.truncate(MOST_BYTES + 1)
    with pytest.raises(EcsError, match="257 MB, and the limit is 256 MB"):
        read_world(path)


def test_flecs_4_0_leaves_out_a_parent_that_has_no_ids(read):
    declared = component(16, "Position")
    declared["components"]["(flecs.core.Identifier,flecs.core.Symbol)"] = None
    (table,) = build(read([declared, entity(501, None, "#500")])).tables()
    assert table.type == ("(ChildOf, #500)",)


@pytest.mark.parametrize(
    ("built_in", "children", "warns"), [([], 1, True), ([], 2, False), (BUILT_IN, 1, False)]
)
def test_lost_parent_children(read, built_in, children, warns):
    family = [entity(500, "Squad"), *(under_parent(501 + n, None, "Squad") for n in range(children))]
    advice = [
        "serialize_builtin and serialize_modules" in text for text in read([*built_in, *family]).warnings
    ]
    assert advice == ([True] if warns else [])


def test_lost_modules(read):
    (warning,) = read([entity(500, tags=["game.Moving"])]).warnings
    assert "lacks the modules that declare game.Moving" in warning


def test_progress_is_reported(tmp_path):
    said = []
    read_world(write_world(tmp_path, fleets(10_000)), said.append)
    assert len({text for text in said if text.startswith("Sorting the entities")}) == 3


PATHS = st.sampled_from(
    [
        "A",
        "B",
        "A.B",
        "#1",
        "#2",
        "#0",
        "",
        "(A,B)",
        "(A,)",
        "(,",
        "toggle|A",
        "@1",
        "Parent",
        "flecs",
        "\\",
        "#²",
    ]
    + [
        f"flecs.core.{name}"
        for name in ("Parent", "ChildOf", "DontFragment", "Exclusive", "Union", "Component")
    ]
    + ["flecs.meta.struct", "(flecs.core.constant,A)", "(Identifier, Name)", "NaN", "1e5", "members", "value"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | PATHS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(PATHS, inner, max_size=2),
    max_leaves=4,
)
ENTITIES = st.fixed_dictionaries(
    {"name": PATHS},
    optional={
        "id": st.integers(1, 6) | st.sampled_from([2**32, 2**31, 2**62 + 1]),
        "parent": st.sampled_from(["A", "#1"]),
        "tags": st.lists(PATHS, max_size=3),
        "pairs": st.dictionaries(PATHS, PATHS | st.lists(PATHS, max_size=2), max_size=2),
        "components": st.dictionaries(PATHS, VALUES, max_size=3),
    },
)


@pytest.mark.slow
@settings(max_examples=300)
@given(st.lists(ENTITIES, min_size=1, max_size=4, unique_by=lambda one: one.get("id", one["name"])))
def test_any_entities_are_refused_or_all_kept(tmp_path, results):
    saved = None
    with suppress(EcsError):
        saved = read_world(write_world(tmp_path, results))
    if saved:
        result = report(Layouts(saved), Switches(), commonest_query(saved))
        assert sum(map(len, build(saved).tables())) + result.without_ids == saved.entity_count
