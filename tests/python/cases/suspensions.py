"""Has two threads wait for each other inside generators, iterators and constructors, which pinned threads could not.

Each case must give what it gives without the waits. They repeat, because CPython specialises code that has run.
"""

import asyncio
import contextlib
import contextvars
import gc
import json
import sys
import threading
import traceback

barrier = None
variable = contextvars.ContextVar("variable")


def meet():
    if barrier:
        barrier.wait()


def numbers():
    meet()
    sent = yield 1
    try:
        meet()
        yield sent
    except KeyError:
        meet()
        yield "caught"
    meet()
    return 7


def delegating():
    result = yield from numbers()
    meet()
    yield result


def failing(error):
    meet()
    raise error
    yield


@contextlib.contextmanager
def managed():
    meet()
    yield 5
    meet()


class Made:
    def __init__(self, *values, result=None):
        with managed() as self.entered:
            self.ratio = 1 / len(values)
        return result


class Countdown:
    left = 2

    def __iter__(self):
        return self

    def __next__(self):
        meet()
        if not self.left:
            raise StopIteration
        self.left -= 1
        return self.left


def sending():
    generator = numbers()
    return next(generator), generator.send(4), next(generator, "ended"), next(generator, "still")


def throwing():
    generator = numbers()
    send = generator.send
    return send(None), send(2), generator.throw(KeyError()), next(generator)


def handling():
    try:
        raise KeyError("outer")
    except KeyError:
        return next(numbers()), repr(sys.exception())


def in_context():
    def reading():
        meet()
        yield variable.get()

    context = contextvars.copy_context()
    context.run(variable.set, 9)
    return context.run(next, reading()), variable.get(None)


CASES = [
    sending,
    throwing,
    handling,
    in_context,
    lambda: [[number for number in source] for source in (delegating(), Countdown())],  # noqa: C416 - `list` pins
    lambda: next(failing(ValueError("failed"))),
    lambda: next(failing(StopIteration())),
    lambda: vars(Made(1, 2)),
    lambda: Made(),
    lambda: Made(1, result=3),
]


def outcomes():
    found = []
    for case in CASES * 5:
        try:
            found.append(repr(case()))
        except Exception as error:
            found.append([repr(error), [frame.name for frame in traceback.extract_tb(error.__traceback__)]])
        gc.collect(0)
    return found


async def app(scope, receive, send):
    global barrier
    if scope["type"] == "http":
        alone, barrier = outcomes(), threading.Barrier(2)
        together = await asyncio.gather(asyncio.to_thread(outcomes), asyncio.to_thread(outcomes))
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": json.dumps([alone, *together]).encode()})
