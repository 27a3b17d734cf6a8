"""An ASGI application behind Mangum."""

from mangum import Mangum
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route


async def item(request):
    return JSONResponse({**request.path_params, "tag": request.query_params["tag"], "body": await request.json()})


handler = Mangum(Starlette(routes=[Route("/items/{name}", item, methods=["POST"])]))
