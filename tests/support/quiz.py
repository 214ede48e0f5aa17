"""A scene whose tour has questions to vote on, and the means to vote as a page does."""

import json

QUIZ = '''
from ecstep import Stop

def scene(world):
    """Quiz

    See [the lab](/lab) and [lesson two](/scene/commands).

    ---

    The folded secret.
    """
    Position = world.component("Position", x=int)
    Moving = world.tag("Moving")
    world.entity("Ship").set(Position, x=0)

    @world.system("Position")
    def Launch(it):
        for entity in it:
            entity.delete()
            entity.set(Position, x=5)

TOUR = [
    Stop("Welcome."),
    Stop(
        "The first secret.", ask="What happens to `Ship`?",
        choices=["It moves to `x=5`", "It is deleted", "Nothing"], answer=1, system="Launch", event="end",
    ),
    Stop("The second secret.", ask="And in frame 2?", choices=["Back", "Gone"], answer=1, frame=2),
    Stop("The end.", frame=2, event="end"),
]
'''


def say(tab, what, **details):
    tab.websocket.send(json.dumps({"say": what, **details}))


def vote(tab, poll, choice):
    say(tab, "vote", poll=poll["id"], choice=choice)
    return tab.reply()
