import httpx
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import FileResponse, JSONResponse
from starlette.routing import Route


async def echo(request):
    return JSONResponse({"path": request.path_params, "body": await request.json()})


routes = [Route("/echo/{number:int}", echo, methods=["POST"]), Route("/file", lambda _request: FileResponse(__file__))]
app = Starlette(routes=routes, middleware=[Middleware(GZipMiddleware)])


async def call():
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://shop") as client:
        responses = [await client.post("/echo/1", json=["é"]), await client.get("/file"), await client.get("/echo/1")]
        return [[one.status_code, one.headers.get("content-encoding"), one.text] for one in responses]
