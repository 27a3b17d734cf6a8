"""Django's own backend for PostgreSQL: migrations, and then the admin."""

import uuid

import django
import psycopg
from django.conf import settings
from django.contrib import admin
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.urls import path

settings.configure(
    SECRET_KEY="test",
    ALLOWED_HOSTS=["*"],
    ROOT_URLCONF=__name__,
    STATIC_URL="static/",
    DATABASES={"default": {"ENGINE": "django.db.backends.postgresql"}},
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    INSTALLED_APPS=[
        f"django.contrib.{name}" for name in ("admin", "auth", "contenttypes", "messages", "postgres", "sessions")
    ],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": ["django.contrib.auth.context_processors.auth"]},
        }
    ],
)
django.setup()
urlpatterns = [path("admin/", admin.site.urls)]


def admin_after_migrating(login):
    from django.contrib.auth.models import Group, User
    from django.contrib.postgres.aggregates import ArrayAgg

    name = f"django_{uuid.uuid4().hex}"
    with psycopg.connect(**login, autocommit=True) as server:
        server.execute(f"create database {name}")
    connection.settings_dict.update(NAME=name, OPTIONS={**login, "dbname": name})
    try:
        call_command("migrate", verbosity=0)
        User.objects.create_superuser("root", password="secret")
        client = Client()
        logins = [client.post("/admin/login/", {"username": "root", "password": one}) for one in ("wrong", "secret")]
        added = [client.post("/admin/auth/group/add/", {"name": "é's \\"}) for _ in range(2)]
        listing = client.get("/admin/auth/group/", {"q": "é"}).text
        return [
            [answer.status_code for answer in logins + added],
            ["already exists" in added[1].text, "1 group" in listing],
            Group.objects.aggregate(names=ArrayAgg("name")),
            [user.last_login.tzname() for user in User.objects.iterator()],
        ]
    finally:
        connection.close()
