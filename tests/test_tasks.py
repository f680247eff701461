"""Background work: the latest request wins, visitors take turns, and caches stay bounded."""

import asyncio
import gc
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from unittest.mock import Mock

import pytest

from dashboard.state import results, workers
from dashboard.state.courier import Courier
from dashboard.state.policy import LOCAL, Policy
from dashboard.state.results import Memo, mock_source
from dashboard.state.tasks import Task
from dashboard.state.workers import Account
from pfof_engine import InputError, MockSettings
from pfof_engine.parallel import checkpoint, parallel_map, threads

PATIENCE = 30


class Desk:
    """Stands in for a page: the test's thread runs what the workers send."""

    def __init__(self):
        self._inbox, self.tasks = SimpleQueue(), []
        self.send = self._inbox.put

    def send_later(self, action, milliseconds, wanted):
        pass

    def task(self, lane="quick", account=None, policy=LOCAL):
        self.tasks.append(Task(self, lane, account or Account(), policy))
        return self.tasks[-1]

    def finish(self, *tasks):
        while any(task.running for task in tasks):
            self._inbox.get(timeout=PATIENCE)()


class Endless:
    """Work that counts its steps until it is called off."""

    def __init__(self):
        self.steps = 0

    def __call__(self):
        while True:
            checkpoint()
            time.sleep(0.002)
            self.steps += 1


@pytest.fixture
def desk(monkeypatch):
    """On a machine of one core, whatever this one has."""
    monkeypatch.setattr(workers, "_CORES", 1)
    monkeypatch.setattr(workers, "thread_count", lambda: 1)
    monkeypatch.setattr(workers, "_ABSENT", 1.0)  # a busy test machine must not pass for a lock
    yield (desk := Desk())
    for task in desk.tasks:
        task.cancel()
    desk.finish(*desk.tasks)
    assert until(lambda: not workers._table.tickets)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.005)
    return condition()


def test_a_courier_made_on_another_thread_wakes_the_servers_loop():
    async def serve():
        document, woken = Mock(), asyncio.Event()
        server = document.session_context.server_context.application_context
        server.io_loop.asyncio_loop = asyncio.get_running_loop()
        document.add_next_tick_callback = lambda deliver: woken.set()
        threading.Timer(0.05, lambda: Courier(document).send_later(print, 1)).start()
        return await woken.wait()

    with ThreadPoolExecutor(1) as thread:  # Playwright may have this thread's event loop
        assert thread.submit(asyncio.run, asyncio.wait_for(serve(), PATIENCE)).result()


def test_the_latest_request_wins(desk):
    task, shown, ran = desk.task("slow"), [], []
    task.submit(Endless(), shown.append)
    for k in range(5):
        task.submit(lambda k=k: ran.append(k) or k, shown.append)
    desk.finish(task)
    assert shown == ran == [4]


def test_a_quick_answer_goes_ahead_of_many_costly_visitors(desk):
    costly = [Endless() for _ in range(6)]
    for work in costly:
        desk.task().submit(work, print)
    assert until(lambda: all(work.steps > 70 for work in costly))

    def steps_of_others_meanwhile():
        before = sum(work.steps for work in costly)
        parallel_map(time.sleep, [0.002] * 20)
        return sum(work.steps for work in costly) - before

    task, shown = desk.task(), []
    task.submit(steps_of_others_meanwhile, shown.append)
    desk.finish(task)
    assert shown[0] < 20  # with no turns they would make 120


def test_more_tasks_do_not_earn_a_visitor_more_time(desk):
    greedy, many, one = Account(), [Endless() for _ in range(4)], Endless()
    for work in many:
        desk.task(account=greedy).submit(work, print)
    desk.task().submit(one, print)
    assert until(lambda: one.steps > 400)
    assert sum(work.steps for work in many) < 2 * one.steps


def test_a_visitors_cheap_job_does_not_wait_for_their_costly_one(desk, monkeypatch):
    monkeypatch.setattr(workers, "_COSTLY", 0.2)
    visitor, costly, cheap = Account(), Endless(), Endless()
    desk.task("slow", visitor).submit(costly, print)
    assert until(lambda: costly.steps > 150)
    desk.task("slow", visitor).submit(cheap, print)
    assert until(lambda: cheap.steps)


def test_only_two_costly_sweeps_grow_at_once(desk, monkeypatch):
    monkeypatch.setattr(workers, "_COSTLY", 0.02)
    sweeps = [Endless() for _ in range(3)]
    for work in sweeps:
        desk.task("slow").submit(work, print)
        assert until(lambda work=work: work.steps)
    assert until(lambda: min(sweeps[0].steps, sweeps[1].steps) > 150)
    assert sweeps[2].steps < 50
    desk.tasks[0].cancel()
    assert until(lambda: sweeps[2].steps > 60)


def test_a_shared_result_outlives_the_visitor_who_began_it(desk):
    memo, endless, shown = Memo(4), Endless(), []
    first, second, third = (desk.task() for _ in range(3))
    first.submit(lambda: memo.get("key", endless), shown.append)
    assert until(lambda: endless.steps)
    for task in (second, third):
        task.submit(lambda: memo.get("key", lambda: "made again"), shown.append)
    time.sleep(0.1)
    third.cancel()
    desk.finish(third)  # it does not have to wait for the first
    assert shown == []
    first.cancel()
    desk.finish(first, second)
    assert shown == ["made again"]


def test_a_job_that_waits_for_a_lock_does_not_keep_the_core(desk, monkeypatch):
    monkeypatch.setattr(workers, "_ABSENT", 0.1)
    monkeypatch.setattr(workers, "_BRIEF", PATIENCE)
    opened, inside, shown = threading.Event(), threading.Event(), []
    waiter, opener = desk.task(), desk.task("long")
    waiter.submit(lambda: inside.set() or opened.wait(5), shown.append)
    inside.wait(PATIENCE)
    opener.submit(opened.set, lambda result: None)
    desk.finish(waiter, opener)
    assert shown == [True]


@pytest.mark.parametrize(
    ("failure", "said"),
    [
        (InputError("Cannot read /srv/my data/a.fits: 3 km/s."), "Cannot read a.fits: 3 km/s."),
        (InputError(r"No C:\Users\x\a.csv or /tmp/b/c.csv."), "No a.csv or c.csv."),
        (FileNotFoundError(2, "Not found", "/home/x/a.csv"), "[Errno 2] Not found: 'a.csv'"),
        (KeyError("/home/x"), "Unexpected KeyError; the server's log has the details."),
    ],
)
def test_failures_name_no_server_path(desk, failure, said):
    def fail():
        raise failure

    task = desk.task(policy=Policy())
    task.submit(fail, print)
    desk.finish(task)
    assert task.error == said


def test_long_work_is_refused_where_studies_are_off(desk):
    task = desk.task("long", policy=Policy(studies=False))
    task.submit(Endless(), print)
    assert not task.running and "--allow-studies" in task.error


def test_all_mocks_share_one_bound_on_fields_and_those_in_use_are_kept(monkeypatch):
    monkeypatch.setattr(results, "CACHED_GALAXIES", 4000)
    for name in ("_mocks", "_mock_fields"):
        monkeypatch.setattr(results, name, results._CatalogMemo())

    def field(seed, sigma):
        return mock_source(MockSettings(area=0.02, seed=seed)).at(sigma, seed)

    with threads(1):
        in_use = field(0, 0.06)
        seen = [weakref.ref(field(seed, sigma)) for seed in range(1, 6) for sigma in (0.01, 0.06)]
    gc.collect()
    assert 0 < sum(len(each().catalog) for each in seen if each()) <= 4000
    assert field(0, 0.06) is in_use is not field(1, 0.06)
