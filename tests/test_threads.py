import os
import threading
from queue import SimpleQueue

import pytest

from harpia_shared.threads import SpareThreads
from tests.support.servers import eventually


def thread_of_a_job(threads):
    found = SimpleQueue()
    threads.run(lambda: found.put(threading.current_thread()))
    return found.get(timeout=30)


def test_no_job_waits_for_another():
    threads, together = SpareThreads("test"), threading.Barrier(21)
    for _ in range(3):
        for _ in range(20):
            threads.run(together.wait)
        together.wait(timeout=30)


def test_a_thread_is_used_again_until_it_is_dismissed():
    threads = SpareThreads("test")
    used = {thread_of_a_job(threads) for _ in range(200)}
    assert len(used) < 100
    eventually(lambda: threads.dismiss() or not any(thread.is_alive() for thread in used))


def test_no_job_is_lost_to_a_thread_that_is_ending():
    threads = SpareThreads("test", idle_seconds=0)
    used = {thread_of_a_job(threads) for _ in range(500)}
    eventually(lambda: not any(thread.is_alive() for thread in used))


@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_a_forked_process_does_not_count_on_its_parents_threads():
    threads = SpareThreads("test")
    for _ in range(20):
        thread_of_a_job(threads)
    if not (child := os.fork()):
        status = 1
        try:
            thread_of_a_job(threads)
            status = 0
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
