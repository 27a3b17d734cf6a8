"""Django under ASGI, which moves each request between its event loop and a thread."""

import asyncio
import tempfile

from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.management import call_command
from django.db import transaction
from django.http import JsonResponse, StreamingHttpResponse
from django.urls import path


def stamp(get_response):
    def middleware(request):
        response = get_response(request)
        response["x-path"] = request.path
        return response

    return middleware


settings.configure(
    SECRET_KEY="only for this test",
    ALLOWED_HOSTS=["*"],
    ROOT_URLCONF=__name__,
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{tempfile.gettempdir()}/asgi.db"}},
    INSTALLED_APPS=[f"django.contrib.{name}" for name in ("auth", "contenttypes", "sessions")],
    MIDDLEWARE=["django.contrib.sessions.middleware.SessionMiddleware", f"{__name__}.stamp"],
)
app = get_asgi_application()

from django.contrib.auth.models import Group  # noqa: E402


def plain(request):
    call_command("migrate", verbosity=0)
    with transaction.atomic():
        Group.objects.get_or_create(name=request.POST["name"])
    request.session["name"] = request.POST["name"]
    return JsonResponse({"names": list(Group.objects.values_list("name", flat=True))})


async def awaiting(request):
    await Group.objects.aget_or_create(name="async")
    count, name = await asyncio.gather(Group.objects.acount(), request.session.aget("name"))
    return JsonResponse({"count": count, "name": name, "names": [one.name async for one in Group.objects.all()]})


async def unsafe(_request):
    return JsonResponse({"count": Group.objects.count()})


async def stream(_request):
    return StreamingHttpResponse(f"{group.name}\n" async for group in Group.objects.aiterator(1))


urlpatterns = [path(view.__name__, view) for view in (plain, awaiting, unsafe, stream)]
