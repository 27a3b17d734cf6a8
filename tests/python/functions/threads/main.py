"""Each case's result is the same under any fair schedule, so it can be compared with real threads."""

import asyncio
import contextlib
import contextvars
import functools
import gc
import logging
import logging.handlers
import queue
import sqlite3
import sys
import tempfile
import threading
import time
import traceback
import weakref
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.pool import ThreadPool

CASES = []
VARIABLE = contextvars.ContextVar("variable", default="unset")


def case(function):
    CASES.append(function)
    return function


def start(target, *values, **options):
    thread = threading.Thread(target=target, args=values, **options)
    thread.start()
    return thread


def run_all(*targets):
    for thread in [start(target) for target in targets]:
        thread.join()


def outcome(work):
    try:
        return work()
    except Exception as error:
        return type(error).__name__


# This worker is suspended when the snapshot is taken, and lasts between requests.
JOBS, DONE = queue.Queue(), []


def work_for_ever():
    while True:
        DONE.append(JOBS.get() ** 2)
        JOBS.task_done()


start(work_for_ever, daemon=True)


@case
def a_worker_from_loading_serves():
    DONE.clear()
    for number in range(4):
        JOBS.put(number)
    JOBS.join()
    return DONE


@case
def two_threads_take_turns():
    turns, order = [threading.Semaphore(1), threading.Semaphore(0)], []

    def play(side):
        for number in range(3):
            turns[side].acquire()
            order.append(f"{side}:{number}")
            turns[1 - side].release()

    run_all(functools.partial(play, 1), functools.partial(play, 0))
    return order


@case
def a_small_queue_joins_producers_and_consumers():
    items, totals = queue.Queue(1), []

    def consume():
        total = 0
        for item in iter(items.get, None):
            total += item
            items.task_done()
        else:
            totals.append(total)

    consumers = [start(consume) for _ in range(3)]
    run_all(*[lambda: [items.put(number) for number in range(20)]] * 2)
    items.join()
    for _ in consumers:
        items.put(None)
    return [[thread.join() for thread in consumers], len(totals), sum(totals)]


@case
def waits_pass_through_every_kind_of_call():
    barrier, seen = threading.Barrier(5), []

    class Meeting:
        def __call__(self, name, fails=False):
            VARIABLE.set(name)
            for _ in range(3):
                barrier.wait(30)
            if fails:
                try:
                    {}[name]
                finally:
                    int(name)
            return VARIABLE.get()

        def method(self, *values, **named):
            return self(*values, **named)

    def fail():
        try:
            raise OSError
        except OSError:
            try:
                meeting.method(*["failing"], **{"fails": True})
            except ValueError as error:
                frames = [frame.name for frame in traceback.extract_tb(error.__traceback__)]
                seen.append(f"{frames} {error.__context__!r}")
            seen.append(repr(sys.exception()))

    meeting, context = Meeting(), contextvars.Context()
    run_all(
        lambda: seen.append(meeting("instance")),
        lambda: seen.append(functools.partial(meeting.method, "partial")(fails=False)),
        lambda: seen.append(f"{context.run(meeting, 'context')} {VARIABLE.get()} {context[VARIABLE]}"),
        lambda: seen.append(contextvars.Context().run(contextvars.Context().run, *[meeting, "nested"])),
        fail,
    )
    return sorted(seen)


@case
def threads_wait_inside_generators():
    lock, items, found = threading.Lock(), queue.Queue(), []

    @contextlib.contextmanager
    def slowly():
        with lock:
            time.sleep(0.01)
        yield

    def produce():
        with slowly():
            items.put(1)

    consumer = start(lambda: found.append(sum(items.get() for _ in range(3))))
    run_all(produce, produce, produce)
    consumer.join()
    return found


@case
def each_thread_has_its_own_state():
    class Held:
        pass

    local, barrier, seen, held = threading.local(), threading.Barrier(2), {}, []
    local.value = "main"
    VARIABLE.set("main")

    def look():
        before = [hasattr(local, "value"), VARIABLE.get()]
        local.value, local.held = threading.current_thread().name, Held()
        held.append(weakref.ref(local.held))
        barrier.wait()
        gc.collect()
        seen[local.value] = [*before, threading.get_ident() == threading.current_thread().ident != main_ident]

    main_ident = threading.get_ident()
    for thread in [start(look, name=name) for name in "ab"]:
        thread.join()
    return [seen, local.value, [reference() for reference in held]]


@case
def locks_exclude_and_time_out():
    lock, reentrant, count, others = threading.Lock(), threading.RLock(), [0], []

    def add():
        for _ in range(3):
            with lock:
                before = count[0]
                time.sleep(0.001)
                count[0] = before + 1

    run_all(add, add, add)
    with lock, reentrant, reentrant:
        run_all(lambda: others.extend([reentrant.acquire(timeout=0.01), outcome(reentrant.release)]))
        began = time.monotonic()
        others += [lock.acquire(timeout=0.05), time.monotonic() - began >= 0.04, lock.acquire(False)]
    return [count, others, outcome(lock.release), outcome(lambda: threading.Barrier(2).wait(0.01))]


@case
def a_locked_database_is_waited_for():
    def insert():
        with contextlib.closing(sqlite3.connect(path, timeout=60)) as connection, connection:
            connection.execute("create table if not exists t (n)")
            connection.execute("insert into t values (1)")
            time.sleep(0.01)
            counts.append(connection.execute("select count(*) from t").fetchone()[0])

    with tempfile.TemporaryDirectory() as directory:
        path, counts = f"{directory}/locked.db", []
        run_all(insert, insert)
    return counts


@case
def joins_time_out_and_timers_fire():
    release, fired = threading.Event(), []
    thread = start(release.wait)
    thread.join(0.01)
    timers = [threading.Timer(0.01, release.set), threading.Timer(60, fired.append, ["cancelled"])]
    was_alive = thread.is_alive()
    for timer in timers:
        timer.start()
    thread.join()
    timers[1].cancel()
    timers[1].join()
    return [was_alive, thread.is_alive(), fired, outcome(thread.start)]


@case
def busy_loops_let_others_run():
    state = {"count": 0, "stop": False}

    def count():
        while not state["stop"]:
            state["count"] += 1

    thread = start(count)
    time.sleep(0.01)
    state["stop"] = True
    while thread.is_alive():
        pass
    return state["stop"]


@case
def exceptions_reach_the_hook():
    caught, hook = [], threading.excepthook
    threading.excepthook = lambda details: caught.append([details.thread.name, details.exc_type.__name__])
    start(lambda: time.sleep(0.001) or 1 / 0, name="failing").join()
    threading.excepthook = hook
    return caught


@case
def pools_run_jobs_side_by_side():
    barrier = threading.Barrier(3)
    with ThreadPoolExecutor(3) as executor, ThreadPool(3) as pool:
        return [
            sorted(executor.map(lambda _: barrier.wait(30), range(3))),
            executor.submit(lambda: executor.submit(pow, 2, 5).result()).result(),
            sorted(pool.map(lambda _: barrier.wait(30), range(3), 1)),
            list(pool.imap(abs, [-1, -2])),
            outcome(pool.apply_async(int, ["x"]).get),
        ]


@case
def jobs_have_pools_of_their_own():
    def add_up(count):
        time.sleep(0.01)
        with ThreadPoolExecutor(2) as inner:
            return sum(inner.map(int, range(count)))

    with ThreadPoolExecutor(3) as outer:
        return list(outer.map(add_up, [1500] * 3))


@case
def a_listener_logs_from_a_queue():
    records, handler = queue.SimpleQueue(), logging.handlers.BufferingHandler(10)
    logger = logging.Logger("queued")
    logger.addHandler(logging.handlers.QueueHandler(records))
    with logging.handlers.QueueListener(records, handler):
        logger.warning("a %s", "message")
    return [record.getMessage() for record in handler.buffer]


@case
def event_loops_and_threads_call_each_other():
    loop = asyncio.new_event_loop()
    thread = start(loop.run_forever)

    async def ask_the_other_loop():
        own, answer = asyncio.get_running_loop(), asyncio.Event()
        waiting = asyncio.gather(answer.wait(), asyncio.to_thread(own.call_soon_threadsafe, answer.set))
        future = asyncio.run_coroutine_threadsafe(asyncio.sleep(0.01, "slept"), loop)
        return [(await waiting)[0], await asyncio.wrap_future(future)]

    answers = asyncio.run(ask_the_other_loop())
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()
    return answers


def main():
    return {function.__name__: function() for function in CASES}
