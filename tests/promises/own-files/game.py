def scene(world):
    """A game of one's own"""
    Position = world.component("Position", x=float)
    Rare = world.tag("Rare", dont_fragment=True)
    world.entity("Pawn").set(Position, x=1)
    world.spawn(40, Position).add(Rare)
