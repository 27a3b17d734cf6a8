import asyncio
import contextlib

from starlette.applications import Starlette
from starlette.responses import JSONResponse, StreamingResponse
from starlette.routing import Mount, Route


@contextlib.asynccontextmanager
async def lifespan(_):
    yield {"greeting": "hello"}


def user(request):
    response = JSONResponse([request.state.greeting, request.path_params, request.query_params.getlist("tag")], 201)
    response.set_cookie("seen", "1")
    return response


async def echo(request):
    return JSONResponse(await request.json())


async def count():
    for number in range(3):
        await asyncio.sleep(0.001)
        yield f"{number}\n"


def links(request):
    return JSONResponse([request.url.path, request.url_for("user", name="a").path, request.scope["root_path"]])


routes = [
    Mount("/mount", routes=[Route("/links", links)]),
    Route("/users/{name}", user),
    Route("/echo", echo, methods=["POST"]),
    Route("/count", lambda _: StreamingResponse(count())),
]
app = Starlette(routes=routes, lifespan=lifespan)
