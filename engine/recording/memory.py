"""A memory budget, which one recording has to itself, or several share."""

from collections.abc import Callable
from weakref import WeakKeyDictionary, WeakMethod

from .pages import Pages

DEFAULT_BUDGET = 256 * 2**20
# The rest of the budget is for frames on their way in, and for gaps that the allocator leaves.
_HELD_SHARE = 0.56
_IN_VIEW = 2  # recordings, as Compare shows two


class Memory:
    """The recording that holds most gives way, so a short run stays whole beside long ones."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.most_held = _HELD_SHARE * budget
        self._users: WeakKeyDictionary[Pages, WeakMethod[Callable[[], None]]] = WeakKeyDictionary()

    @property
    def held_bytes(self) -> int:
        return sum(pages.held_bytes for pages in self._users)

    def admit(self, pages: Pages, forget_states: Callable[[], None]) -> None:
        self._users[pages] = WeakMethod(forget_states)

    def make_room(self, asking: Pages) -> None:
        if asking.held_bytes <= self.most_held and len(self._users) == 1:
            return
        self._users[asking] = self._users.pop(asking)  # the one that was used last comes last
        if self.held_bytes <= self.most_held:
            return
        may_give = list(self._users)
        in_view = may_give[-_IN_VIEW:]
        while may_give and self.held_bytes > self.most_held:
            pages = max(may_give, key=lambda pages: pages.held_bytes)
            if pages not in in_view and (forget_states := self._users[pages]()):
                forget_states()
            if not pages.let_go_of_oldest(is_in_view=pages in in_view):
                may_give.remove(pages)
