"""What belongs to one worker and not to the world: its queue, its cursor and the system that it runs."""

from ..storage.listener import Cursor
from ..storage.operations import Operations
from .queue import Queue


class Stage:
    def __init__(self, number: int, operations: Operations) -> None:
        self.number = number
        self.queue = Queue(operations, number)
        self.cursor = Cursor()
        self.in_system = False
        self.deferring = False  # changes go to the queue
        self.is_threaded = False  # other workers run the same system
