import threading
import time
from concurrent.futures import ThreadPoolExecutor

from mtviewer.lazy import lazy


class Thing:
    def __init__(self, work):
        self.work = work

    @lazy
    def value(self):
        return self.work()


def test_threads_share_one_value():
    thing = Thing(lambda: time.sleep(0.02) or object())
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: thing.value, range(4)))) == 1


def test_two_objects_compute_at_once():
    meeting = threading.Barrier(2, timeout=10)
    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(lambda _: Thing(meeting.wait).value, range(2))) == {0, 1}
