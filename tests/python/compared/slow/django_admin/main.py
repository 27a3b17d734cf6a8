"""Django's admin, on an SQLite database that the first request makes."""

import functools
import tempfile

from django.conf import settings
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application

CONTRIB = "django.contrib"
settings.configure(
    SECRET_KEY="only for this test",
    ALLOWED_HOSTS=["*"],
    ROOT_URLCONF="urls",
    STATIC_URL="static/",
    TIME_ZONE="Europe/Paris",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{tempfile.gettempdir()}/admin.db"}},
    INSTALLED_APPS=[f"{CONTRIB}.{name}" for name in ("admin", "auth", "contenttypes", "sessions", "messages")],
    MIDDLEWARE=[
        f"{CONTRIB}.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        f"{CONTRIB}.auth.middleware.AuthenticationMiddleware",
        f"{CONTRIB}.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {
                "context_processors": [
                    "django.template.context_processors.request",
                    f"{CONTRIB}.auth.context_processors.auth",
                    f"{CONTRIB}.messages.context_processors.messages",
                ]
            },
        }
    ],
)
django_app = get_wsgi_application()


@functools.cache
def make_database():
    from django.contrib.auth.models import User

    call_command("migrate", verbosity=0)
    User.objects.create_superuser("zoë", "zoe@example.com", "correct horse")


def app(environ, start_response):
    make_database()
    return django_app(environ, start_response)
