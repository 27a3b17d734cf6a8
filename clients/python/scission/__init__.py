"""Durable data for a function: `scission.state` has its keys, and `scission.queues` has calls and topics.

Their functions block. In `async def`, use the modules of the same names in `scission.aio`.
"""

from scission._errors import (
    Error,
    InvalidError,
    NoKeyspaceError,
    NotAcceptedError,
    NotANumberError,
    QuotaError,
    UnavailableError,
    VersionConflictError,
)

__all__ = [
    "Error",
    "InvalidError",
    "NoKeyspaceError",
    "NotANumberError",
    "NotAcceptedError",
    "QuotaError",
    "UnavailableError",
    "VersionConflictError",
]
