import msgspec
import pytest

from ecstep import EcsError, Stop


def test_choices_and_their_answer_survive_the_way_from_a_worker():
    stop = Stop("Once.", ask="How often?", choices=["Twice", "Once"], answer=1, look="world")
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(stop), type=Stop) == stop
    assert Stop("Once.", ask="How often?", choices=("Once", "Twice")).answer == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"choices": "ab"}, "choices must be a list of texts"),
        ({"choices": None}, "choices must be a list of texts"),
        ({"choices": [1, 2]}, "choices must be a list of texts"),
        ({"choices": ["a", " "]}, "choices must be a list of texts"),
        ({"choices": ["a"]}, "choices must be from 2 to 8 texts"),
        ({"choices": list("abcdefghi")}, "choices must be from 2 to 8 texts"),
        ({"choices": ["a", "a "]}, "choices must be all different"),
        ({"choices": ["a", "b" * 201]}, "choices must be texts of up to 200 characters"),
        ({"ask": None}, "ask must be the question that its choices answer"),
        ({"answer": 2}, "answer must be the index of the right choice, from 0 to 1, not 2"),
        ({"answer": -1}, "answer must be the index"),
        ({"answer": True}, "answer must be the index"),
        ({"answer": "b"}, "answer must be the index"),
        ({"choices": [], "answer": 1}, "answer must be left out without choices"),
    ],
)
def test_a_question_that_cannot_be_voted_on_is_refused(arguments, message):
    with pytest.raises(EcsError, match=message):
        Stop("A note.", **{"ask": "Which?", "choices": ["a", "b"], **arguments})
