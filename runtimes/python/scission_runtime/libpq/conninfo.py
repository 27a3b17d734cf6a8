"""Reads connection strings, as `key=value` pairs or as URLs, and fills in libpq's defaults."""

import getpass
import os
import re
from urllib.parse import unquote

from psycopg import errors
from psycopg.pq.misc import ConninfoOption

type Settings = dict[str, str]

#: The values of `sslmode` that allow a connection without TLS.
WEAK_MODES = ("disable", "allow", "prefer")

#: Each option's environment variable and default.
_OPTIONS: dict[str, tuple[str | None, str | None]] = {
    "application_name": ("PGAPPNAME", None),
    "channel_binding": ("PGCHANNELBINDING", "prefer"),
    "client_encoding": ("PGCLIENTENCODING", None),
    "connect_timeout": ("PGCONNECT_TIMEOUT", None),
    "dbname": ("PGDATABASE", None),
    "gssencmode": ("PGGSSENCMODE", "prefer"),
    "host": ("PGHOST", None),
    "hostaddr": ("PGHOSTADDR", None),
    "load_balance_hosts": ("PGLOADBALANCEHOSTS", "disable"),
    "options": ("PGOPTIONS", ""),
    "password": ("PGPASSWORD", None),
    "port": ("PGPORT", "5432"),
    "ssl_max_protocol_version": ("PGSSLMAXPROTOCOLVERSION", None),
    "ssl_min_protocol_version": ("PGSSLMINPROTOCOLVERSION", "TLSv1.2"),
    "sslcert": ("PGSSLCERT", None),
    "sslkey": ("PGSSLKEY", None),
    "sslmode": ("PGSSLMODE", "prefer"),
    "sslnegotiation": ("PGSSLNEGOTIATION", "postgres"),
    "sslrootcert": ("PGSSLROOTCERT", None),
    "target_session_attrs": ("PGTARGETSESSIONATTRS", "any"),
    "user": ("PGUSER", None),
    **dict.fromkeys(["fallback_application_name", "sslpassword"], (None, None)),
    # These only tune the socket, which WASI does not allow.
    **dict.fromkeys(["keepalives", "keepalives_count", "keepalives_idle", "keepalives_interval"], (None, None)),
    "tcp_user_timeout": (None, None),
}
_UNSUPPORTED = {
    "passfile": "PGPASSFILE",
    "replication": None,
    "require_auth": "PGREQUIREAUTH",
    "service": "PGSERVICE",
    "sslcertmode": "PGSSLCERTMODE",
    "sslcrl": "PGSSLCRL",
    "sslcrldir": "PGSSLCRLDIR",
    "sslsni": "PGSSLSNI",
}
_OPTIONS |= {name: (variable, None) for name, variable in _UNSUPPORTED.items()}
_CHOICES = {
    "channel_binding": ("disable", "prefer", "require"),
    "gssencmode": ("disable", "prefer"),
    "ssl_max_protocol_version": ("TLSv1.2", "TLSv1.3"),
    "ssl_min_protocol_version": ("TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"),
    "sslmode": ("disable", "allow", "prefer", "require", "verify-ca", "verify-full"),
    "sslnegotiation": ("postgres", "direct"),
    "target_session_attrs": ("any", "read-write", "read-only", "primary", "standby"),
}
_MODES = _CHOICES.keys() - {"ssl_max_protocol_version", "ssl_min_protocol_version"}
_PAIR = re.compile(r"\s*([^\s=]+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|(?!')((?:[^\s\\]|\\.)*))", re.DOTALL)
_URL = re.compile(r"postgres(?:ql)?://(?:([^:@/]*)(?::([^@/]*))?@)?([^/?]*)(?:/([^?]*))?(?:\?(.*))?", re.DOTALL)


def parse(text: str) -> Settings:
    settings = _from_url(url) if (url := _URL.fullmatch(text)) else _from_pairs(text.strip())
    for name in settings.keys() - _OPTIONS.keys():
        raise errors.OperationalError(f'invalid connection option "{name}"\n')
    return settings


def _from_pairs(text: str) -> Settings:
    settings, position = {}, 0
    while position < len(text):
        if not (pair := _PAIR.match(text, position)):
            word = text[position:].split()[0]
            problem = "unterminated quoted string" if "=" in text[position:] else f'missing "=" after "{word}"'
            raise errors.OperationalError(f"{problem} in connection info string\n")
        settings[pair[1]] = re.sub(r"(?s)\\(.)", r"\1", pair[2] or pair[3] or "")
        position = pair.end()
    return settings


def _from_url(url: re.Match[str]) -> Settings:
    user, password, servers, database, query = url.groups("")
    hosts, ports = [], []
    for server in servers.split(","):
        host, _, port = server[1:].partition("]") if server.startswith("[") else server.partition(":")
        hosts.append(host)
        ports.append(port.removeprefix(":"))
    parts = {"user": user, "password": password, "host": ",".join(hosts), "port": ",".join(ports), "dbname": database}
    settings = {name: unquote(value) for name, value in parts.items() if value}
    for parameter in filter(None, query.split("&")):
        name, equals, value = map(unquote, parameter.partition("="))
        if not equals:
            raise errors.OperationalError(f'missing key/value separator "=" in URI query parameter: "{name}"\n')
        settings.update({"sslmode": "require"} if (name, value) == ("ssl", "true") else {name: value})
    return settings


def with_defaults(given: Settings) -> Settings:
    chosen = {name: os.environ[key] for name, (key, _) in _OPTIONS.items() if key and key in os.environ} | given
    settings = {name: default for name, (_, default) in _OPTIONS.items() if default is not None}
    if chosen.get("sslrootcert") == "system":
        settings["sslmode"] = "verify-full"
    if os.environ.get("PGREQUIRESSL", "").startswith("1"):
        settings["sslmode"] = "require"
    # An empty mode is invalid, and must not stand for the lax default.
    settings |= {name: value for name, value in chosen.items() if value or name in _MODES}
    settings.setdefault("dbname", settings.setdefault("user", getpass.getuser()))
    return settings


def check(settings: Settings) -> None:
    for name in settings.keys() & _UNSUPPORTED.keys():
        raise ValueError(f'a function cannot use the connection option "{name}"; remove it')
    for name, choices in _CHOICES.items():
        if name in settings and settings[name] not in choices:
            raise ValueError(f'invalid {name} value: "{settings[name]}"; choose from {", ".join(choices)}')
    mode = settings["sslmode"]
    if settings["sslnegotiation"] == "direct" and mode in WEAK_MODES:
        raise ValueError(f'weak sslmode "{mode}" may not be used with sslnegotiation=direct')
    if settings.get("sslrootcert") == "system" and mode != "verify-full":
        raise ValueError(f'weak sslmode "{mode}" may not be used with sslrootcert=system (use "verify-full")')
    if settings["ssl_min_protocol_version"] > settings.get("ssl_max_protocol_version", "TLSv1.3"):
        raise ValueError("invalid SSL protocol version range")
    if mode == "verify-full" and "host" not in settings:
        raise ValueError("host name must be specified for a verified SSL connection")
    if not settings.get("hostaddr") and settings.get("host", "/").startswith(("/", "@")):
        raise ValueError("a function has no Unix sockets; give the server's host name, and grant it with --allow-host")


def options_of(settings: Settings) -> list[ConninfoOption]:
    def encoded(text: str | None) -> bytes | None:
        return None if text is None else text.encode()

    return [
        ConninfoOption(name.encode(), *map(encoded, (*known, settings.get(name))), b"", b"*" * ("password" in name), 20)
        for name, known in _OPTIONS.items()
    ]


class Conninfo:
    @staticmethod
    def get_defaults() -> list[ConninfoOption]:
        return options_of(with_defaults({}))

    @staticmethod
    def parse(conninfo: bytes) -> list[ConninfoOption]:
        return options_of(parse(conninfo.decode()))
