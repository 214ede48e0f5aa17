"""How the bytes of a value are divided among columns."""

import struct

from hypothesis import given, settings
from hypothesis import strategies as st

from ecstep.adapters.inferred.value_columns import ValueColumns
from ecstep.events.layouts import Bytes, Member, Members, Repeated, Scalar, Text

FLOAT, INT = Scalar("float32"), Scalar("int32")


def struct_of(size, is_complete=False, **members):
    return Members(size, tuple(Member(name, *place) for name, place in members.items()), is_complete)


def test_debug_information_fills_what_reflection_leaves_out_and_knows_the_padding():
    reflected = struct_of(16, rate=(4, FLOAT))
    described = struct_of(16, True, flag=(0, Scalar("bool")), other_name=(4, INT), wait=(8, FLOAT))
    assert ValueColumns(16, [reflected]).names == ["bytes_at_0", "rate", "bytes_at_8"]
    assert ValueColumns(16, [reflected, described]).types == {
        "flag": "bool",
        "rate": "float32",
        "wait": "float32",
    }


def test_a_base_class_lends_its_members_and_a_hidden_one_keeps_a_column():
    derived = Members(8, (Member("", 0, struct_of(4, x=(0, INT))), Member("x", 4, INT)), True)
    assert ValueColumns(8, [derived]).value(struct.pack("<ii", 1, 2)) == {"x": 1, "x_": 2}


def test_bit_fields_keep_their_sign():
    bits = struct_of(4, True, low=(0, Scalar("int32", bits=(0, 3))), high=(0, Scalar("uint32", bits=(3, 5))))
    assert ValueColumns(4, [bits]).value(struct.pack("<I", 0b11111_110)) == {"low": -2, "high": 31}


def test_a_vector_has_a_column_for_each_element_and_a_matrix_one_for_all():
    pose = struct_of(76, at=(0, Repeated(FLOAT, 3)), m=(12, Repeated(Repeated(FLOAT, 4), 4)))
    assert ValueColumns(76, [pose]).names == ["at[0]", "at[1]", "at[2]", "m"]


LEAVES = st.sampled_from([INT, Scalar("uint8"), Scalar("entity"), Text(5), Bytes(3)])
LAYOUTS = st.recursive(
    LEAVES,
    lambda inner: (
        st.builds(Repeated, inner, st.integers(0, 6))
        | st.builds(
            Members,
            st.integers(0, 40),
            st.lists(
                st.builds(Member, st.sampled_from(["", "a", "b"]), st.integers(0, 24), inner), max_size=4
            ).map(tuple),
        )
    ),
    max_leaves=6,
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(LAYOUTS, max_size=2), st.integers(1, 48))
def test_whatever_is_described_each_byte_is_in_some_column(descriptions, size):
    columns = ValueColumns(size, descriptions)
    zeros = columns.value(bytes(size))
    for at in range(size):
        assert columns.value(bytes(at) + b"\1" + bytes(size - at - 1)) != zeros
