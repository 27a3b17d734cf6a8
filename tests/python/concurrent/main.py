"""Starlette endpoints that wait at the gate, some while they hold one of a pool's two connections."""

import functools
import os

import httpx
import requests
import sqlalchemy
from psycopg_pool import ConnectionPool
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute

GATE, DATABASE = os.environ["GATE"], os.environ["DATABASE"]
QUERY = "select pg_backend_pid(), pg_sleep(0.01)"
pool = ConnectionPool(DATABASE, min_size=2, open=False)
engine = sqlalchemy.create_engine(DATABASE.replace("postgresql", "postgresql+psycopg"), pool_size=2, max_overflow=0)
client = functools.cache(lambda: httpx.AsyncClient(timeout=None))
arrivals = []


def with_psycopg(request):
    arrivals.append(request)
    pool.open()
    with pool.connection(timeout=600) as connection:
        requests.get(GATE)
        return PlainTextResponse(str(connection.execute(QUERY).fetchone()[0]))


def with_sqlalchemy(request):
    arrivals.append(request)
    with engine.begin() as connection:
        requests.get(GATE)
        return PlainTextResponse(str(connection.scalar(sqlalchemy.text(QUERY))))


async def with_httpx(request):
    return PlainTextResponse(str((await client().get(GATE)).status_code))


async def relay(request):
    answer = await client().post(request.query_params["to"], content=request.stream())
    return PlainTextResponse(answer.text)


async def count_arrivals(websocket):
    await websocket.accept()
    async for _ in websocket.iter_text():
        await websocket.send_text(str(len(arrivals)))


endpoints = (with_psycopg, with_sqlalchemy, with_httpx, relay)
routes = [Route(f"/{endpoint.__name__}", endpoint, methods=["GET", "POST"]) for endpoint in endpoints]
app = Starlette(routes=[*routes, WebSocketRoute("/", count_arrivals)])
