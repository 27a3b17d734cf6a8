import tempfile

from filelock import FileLock, Timeout


def call():
    with tempfile.TemporaryDirectory() as directory:
        first, second = FileLock(f"{directory}/lock"), FileLock(f"{directory}/lock")
        with first, first:
            held = first.lock_counter
            try:
                second.acquire(timeout=0.05)
            except Timeout as error:
                refusal = type(error).__name__
        with second:
            return held, refusal, first.is_locked, second.is_locked
