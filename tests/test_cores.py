import os
import subprocess
import sys
import threading
import time

import pytest

from autorig.cores import shared, streamed

needs_forks = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="it needs two cores, and forks"
)


def test_results_keep_their_order_when_work_nests():
    assert shared(lambda row: shared(lambda column: row * column, range(4)), range(5)) == [
        [row * column for column in range(4)] for row in range(5)
    ]


def test_the_first_error_is_raised_when_nothing_runs_any_more():
    running = set()

    def work(item):
        running.add(item)
        time.sleep(0.05 if item else 0.01)
        running.remove(item)
        raise ValueError(item)

    with pytest.raises(ValueError, match="0"):
        shared(work, range(6))
    assert not running


def test_an_endless_stream_is_read_only_a_little_ahead():
    taken = []
    results = streamed(lambda item: item, (taken.append(item) or item for item in range(10**9)), 3)
    assert [next(results), next(results)] == [0, 1] and len(taken) <= 5
    results.close()


@needs_forks
def test_two_cores_work_at_once_and_only_a_command_forks():
    meeting = threading.Barrier(2, timeout=30)
    assert sorted(shared(lambda _: meeting.wait(), range(2))) == [0, 1]
    program = """
import os
from autorig import cores
for prepare in (lambda: None, cores.allow_forks):
    prepare()
    items, makers = zip(*cores.streamed_apart(lambda item: (item, os.getpid()), range(30)))
    print(items == tuple(range(30)), os.getpid() in makers)
"""
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60).stdout
    assert said.split() == ["True", "True", "True", "False"]


def said_by(program):
    start = "import os, time; from autorig import cores\ndef who(_): return os.getpid()\n"
    done = subprocess.run([sys.executable, "-c", start + program], capture_output=True, text=True, timeout=60)
    assert not done.stderr
    return done.stdout.split()


@needs_forks
def test_a_partner_works_only_within_a_partnership():
    program = """
print(cores.start_partner(os.getpid))
with cores.partnership():
    partner = cores.start_partner(os.getpid).result()
    print(partner != os.getpid(), cores.apart(who, 0) == partner)
print(cores.apart(who, 0) == os.getpid(), os.path.exists(f"/proc/{partner}"))
"""
    assert said_by(program) == ["None", "True", "True", "True", "False"]


@needs_forks
def test_work_done_ahead_serves_an_equal_item_and_no_other():
    program = """
def stamped(item): return item, time.perf_counter_ns()
with cores.partnership():
    cores.start_partner(os.getpid)
    early = cores.ahead(stamped, [1, 2]).result()
    print(cores.apart(stamped, [1, 2]) == early, cores.apart(stamped, [1, 3])[0] == [1, 3])
print(cores.apart(stamped, [1, 2]) == early)
"""
    assert said_by(program) == ["True", "True", "False"]


@needs_forks
def test_the_work_of_a_partner_that_died_is_done_here():
    program = """
with cores.partnership():
    print(cores.start_partner(lambda: os._exit(9)).exception() is not None, cores.apart(who, 0) == os.getpid())
"""
    assert said_by(program) == ["True", "True"]


@needs_forks
def test_an_interruption_does_not_wait_for_the_partner():
    program = """
try:
    with cores.partnership():
        first = cores.start_partner(lambda: time.sleep(3600))
        raise KeyboardInterrupt
except KeyboardInterrupt:
    print(first.done())
"""
    assert said_by(program) == ["True"]


def test_deferred_tools_of_numpy_load_only_when_they_are_used():
    program = (
        "import sys; from autorig.cores import tune_short_command; tune_short_command(); import scipy.spatial;"
        "print('numpy.f2py.crackfortran' in sys.modules, 'numpy.testing._private' in sys.modules);"
        "import numpy.testing; numpy.testing.assert_equal(1, 1); print('numpy.testing._private' in sys.modules)"
    )
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert said.split() == ["False", "False", "True"]
