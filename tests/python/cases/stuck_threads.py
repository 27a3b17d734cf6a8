"""Threads that outlive their request, or that cannot work. The query names a case."""

import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from flask import current_app, request

done, pool = [], ThreadPoolExecutor(initializer=lambda: current_app.name)


def start(target, name, **options):
    thread = threading.Thread(target=target, name=name, **options)
    thread.start()
    return thread


def forget():
    start(lambda: time.sleep(0.2) or done.append("thread"), "forgotten")
    threading.Timer(0.1, done.append, ["timer"]).start()
    pool.submit(finish_job)


def finish_job():
    time.sleep(0.3)
    done.append(request.args["case"])
    print("all done")


def repeat():
    def beat():
        while True:
            time.sleep(60)

    start(beat, "heartbeat")


def pin():
    start(lambda: sum(queue.Queue().get() for _ in "ab"), "summer", daemon=True)


def deadlock():
    start(threading.Event().wait, "sleeper").join()


def interleave():
    first, second = queue.Queue(), queue.Queue()
    failures = []

    def play(own, other):
        try:
            sorted(range(2), key=lambda _: [other.put(1), own.get()])
        except RuntimeError as error:
            failures.append(error)
            other.put(1)

    for thread in [start(lambda: play(first, second), "ping"), start(lambda: play(second, first), "pong")]:
        thread.join()
    raise failures[0]


def look():
    return " ".join(sorted(done))


def main():
    try:
        return globals()[request.args["case"]]() or "answered"
    except RuntimeError as error:
        return str(error)
