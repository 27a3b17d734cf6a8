"""Waits for one of the host's pollables, while other threads or tasks run. Each wait drops its pollable."""

import asyncio
import os
import select
from typing import Any

from wit_world.imports import monotonic_clock, poll

import _clibs
from scission_runtime.threads import scheduler, sockets


def descriptor_of(pollable: Any) -> int:
    """The descriptor must be closed before the pollable is dropped."""
    return _clibs.pollable_descriptor(pollable.handle)


def wait(pollable: poll.Pollable, seconds: float | None) -> None:
    with pollable:
        if scheduler.others:
            return _wait_in_turns(pollable, seconds)
        if seconds is None:
            return pollable.block()
        with monotonic_clock.subscribe_duration(int(seconds * 1e9)) as deadline:
            if 0 not in poll.poll([pollable, deadline]):
                raise TimeoutError("timed out")


def _wait_in_turns(pollable: poll.Pollable, seconds: float | None) -> None:
    descriptor = descriptor_of(pollable)
    try:
        if not sockets.repeat(pollable.ready, [(descriptor, select.POLLIN)], seconds):
            raise TimeoutError("timed out")
    finally:
        os.close(descriptor)


async def wait_in_loop(pollable: poll.Pollable, seconds: float | None) -> None:
    loop, is_ready = asyncio.get_running_loop(), asyncio.Event()
    with pollable:
        descriptor = descriptor_of(pollable)
        try:
            loop.add_reader(descriptor, is_ready.set)
            async with asyncio.timeout(seconds):
                await is_ready.wait()
        finally:
            loop.remove_reader(descriptor)
            os.close(descriptor)
