import asyncio
import threading

from asgiref.sync import async_to_sync, sync_to_async


async def inner():
    await asyncio.sleep(0.001)
    return await sync_to_async(threading.current_thread)()


def comes_back_to_this_thread():
    return async_to_sync(inner)() is threading.current_thread()


def call():
    return [comes_back_to_this_thread(), asyncio.run(sync_to_async(comes_back_to_this_thread)())]
