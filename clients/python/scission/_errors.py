"""The exceptions that this package raises."""


class Error(Exception):
    """The base of this package's exceptions."""

    def __init__(self, message: str, status: int | None = None, code: str | None = None) -> None:
        super().__init__(message)
        #: The HTTP status of the platform's answer, if there was one.
        self.status = status
        #: The platform's name for the failure, such as `quota_keys` or `QueueFull`.
        self.code = code


class InvalidError(Error, ValueError):
    """A key, a name or another argument is not allowed."""


class NoKeyspaceError(Error):
    """The function was not given `--state`."""


class VersionConflictError(Error):
    """The key does not have the expected version, so nothing was written."""


class NotANumberError(Error):
    """An increment met a value that is not a whole number, or would overflow 64 bits."""


class QuotaError(Error):
    """A value or a message is too large, or the keyspace or the queues are full."""


class UnavailableError(Error):
    """The store did not answer. A write may or may not have happened."""


class NotAcceptedError(Error):
    """A call or a message was not queued, as when its function is missing or lacks `--async`."""
