"""The lock that the tasks of one invocation share."""

from threading import Condition
from time import sleep

_BACK_OFF_SECONDS = (0.001, 0.002, 0.004, 0.008, 0.016, 0.032)


class TaskLock(Condition):
    """A thread that finds it taken tries again shortly, and queues only if that does not help.

    One that queues is given the lock before it has the GIL, so the thread that is running has to queue next.
    From then on, many quick tasks would change threads at each use of the lock.
    """

    def __enter__(self) -> bool:
        for seconds in _BACK_OFF_SECONDS:
            if self.acquire(False):
                return True
            sleep(seconds)
        return self.acquire()
