import asyncio

from tenacity import RetryError, retry, retry_if_exception_type, stop_after_attempt, wait_exponential


def call():
    waits, failures = [], [OSError(), OSError()]

    @retry(
        retry=retry_if_exception_type(OSError),
        wait=wait_exponential(0.001),
        before_sleep=lambda state: waits.append(state.upcoming_sleep),
    )
    def flaky():
        if failures:
            raise failures.pop()
        return "done"

    @retry(stop=stop_after_attempt(2))
    async def broken():
        raise KeyError("k")

    try:
        asyncio.run(broken())
    except RetryError as error:
        return flaky(), waits, error.last_attempt.attempt_number, error.last_attempt.exception()
