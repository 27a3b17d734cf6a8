"""The exceptions of `ssl`, and the host's failures as CPython would raise them."""

from wit_world.imports import tls

from scission_runtime.wasi.tls import constants


class SSLError(OSError):
    def __str__(self) -> str:
        return self.strerror if isinstance(self.strerror, str) else str(self.args)


class SSLCertVerificationError(SSLError, ValueError):
    verify_code: int
    verify_message: str


class SSLEOFError(SSLError):
    pass


class SSLSyscallError(SSLError):
    pass


class SSLWantReadError(SSLError):
    pass


class SSLWantWriteError(SSLError):
    pass


class SSLZeroReturnError(SSLError):
    pass


CLASSES: list[type[SSLError]] = [SSLError, *SSLError.__subclasses__()]
for _kind in CLASSES:
    _kind.__module__ = "ssl"

#: OpenSSL's codes and words, which programs look for.
_VERIFY_FAILURES = {
    tls.ErrorKind.NOT_YET_VALID: (9, "certificate is not yet valid"),
    tls.ErrorKind.EXPIRED: (10, "certificate has expired"),
    tls.ErrorKind.SELF_SIGNED: (18, "self-signed certificate"),
    tls.ErrorKind.UNTRUSTED_ROOT: (19, "self-signed certificate in certificate chain"),
    tls.ErrorKind.UNKNOWN_ISSUER: (20, "unable to get local issuer certificate"),
    tls.ErrorKind.BAD_CERTIFICATE: (28, "certificate rejected"),
    tls.ErrorKind.WRONG_PIN: (28, "certificate rejected"),
}


def _make[E: SSLError](kind: type[E], number: int, text: str, reason: str | None = None, library: str = "SSL") -> E:
    error = kind(number, f"[{library}: {reason}] {text}" if reason else text)
    vars(error).update(library=library if reason else None, reason=reason)
    return error


def failure(reason: str, detail: str, library: str = "SSL") -> SSLError:
    text = f"{reason.lower().replace('_', ' ')} ({detail})"
    return _make(SSLError, constants.SSL_ERROR_SSL, text, reason, library)


def unsupported(what: str, fix: str = "leave the setting out") -> SSLError:
    return failure("UNSUPPORTED", f"a function cannot {what}; {fix}")


def want_read() -> SSLWantReadError:
    return _make(SSLWantReadError, constants.SSL_ERROR_WANT_READ, "The operation did not complete (read)")


def want_write() -> SSLWantWriteError:
    return _make(SSLWantWriteError, constants.SSL_ERROR_WANT_WRITE, "The operation did not complete (write)")


def closed() -> SSLZeroReturnError:
    return _make(SSLZeroReturnError, constants.SSL_ERROR_ZERO_RETURN, "TLS/SSL connection has been closed (EOF)")


def cut_short() -> SSLEOFError:
    text = "EOF occurred in violation of protocol"
    return _make(SSLEOFError, constants.SSL_ERROR_EOF, text, "UNEXPECTED_EOF_WHILE_READING")


def from_host(error: tls.Error, name: str) -> SSLError:
    """`name` is the one that the server's certificate had to have."""
    if error.kind == tls.ErrorKind.WRONG_NAME:
        code, subject = (64, "IP address") if ":" in name or name.replace(".", "").isdecimal() else (62, "Hostname")
        return _unverified(code, f"{subject} mismatch, certificate is not valid for '{name}'.", error.message)
    if error.kind in _VERIFY_FAILURES:
        return _unverified(*_VERIFY_FAILURES[error.kind], error.message)
    if error.alert is not None and error.kind == tls.ErrorKind.ALERT:
        # OpenSSL names an alert for the version that introduced it.
        version = "SSLV3" if error.alert < 48 else "TLSV13" if error.alert == 116 else "TLSV1"
        return failure(f"{version}_ALERT_{constants.ALERTS.get(error.alert, error.alert)}", error.message)
    return failure("BAD_VALUE" if error.kind == tls.ErrorKind.INVALID_INPUT else "PROTOCOL_ERROR", error.message)


def _unverified(code: int, message: str, detail: str) -> SSLCertVerificationError:
    text = f"certificate verify failed: {message} ({detail})"
    error = _make(SSLCertVerificationError, constants.SSL_ERROR_SSL, text, "CERTIFICATE_VERIFY_FAILED")
    error.verify_code, error.verify_message = code, message
    return error
