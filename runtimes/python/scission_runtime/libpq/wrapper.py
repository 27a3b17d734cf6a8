"""The names that psycopg takes from a wrapper of libpq."""

from scission_runtime.libpq.connection import PGcancel, PGconn
from scission_runtime.libpq.conninfo import Conninfo
from scission_runtime.libpq.escaping import Escaping
from scission_runtime.libpq.results import PGresult

__all__ = ["Conninfo", "Escaping", "PGcancel", "PGcancelConn", "PGconn", "PGresult", "version"]
__impl__ = "python"
#: psycopg chooses features by this. Version 16 has pipelines, but not chunked rows or `PGcancelConn`.
__build_version__ = 160000


class PGcancelConn:
    """psycopg needs the name, whatever the version."""


def version() -> int:
    return __build_version__
