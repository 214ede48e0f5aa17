"""Decorators with their queries and events written out."""

import pytest

from ecstep import events as ev
from ecstep.server.views.code.declared_words import as_declared


def declared(query, events=()):
    return ev.SystemDeclared(0, "Act", query, events=events, site=1)


@pytest.mark.parametrize(
    ("written", "system", "shown"),
    [
        ('system(f"Größe({way})", name="é")', declared("Größe(up)"), 'system("Größe(up)", name="é")'),
        ("system(query=terms)", declared("A, B"), 'system(query="A, B")'),
        ("observer(terms, events)", declared("A", ("OnAdd", "OnSet")), 'observer("A", [OnAdd, OnSet])'),
        (
            "observer('Größe', events=[one])",
            declared("Größe", ("OnAdd",)),
            "observer('Größe', events=[OnAdd])",
        ),
        ('system(f"{a},"\n  "B")', declared("A,B"), 'system(f"{a},"\n  "B")'),
    ],
)
def test_what_the_file_works_out_is_written_out_on_its_own_line(written, system, shown):
    source = "@world.{}\ndef Act(it): pass"
    assert as_declared(source.format(written), [system]) == source.format(shown)


def test_a_decorator_that_declared_several_systems_stays_as_it_is():
    source = "@world.system(query)\ndef Act(it): pass"
    assert as_declared(source, [declared("A"), declared("B")]) == source
