"""Makes the bindings lend `bytes` to the host. componentize-py copies each argument instead, and never frees the copy.

The caller's arguments keep the object alive during an import's call. Nothing would keep an export's result alive, so
no export of the world may return a `list<u8>`.
"""

import re

from native.cache import BuildError

#: The part of `wit_dylib_pop_list` that sets local 4, which is the address that the host gets.
_COPY = re.compile(
    rb"\x20\x00\x41\x01\x10.{5}\x21\x04"  # It allocates.
    rb"(?P<find>\x20\x03\x41\x08\x6a\x20\x01\x10.{5}\x20\x00\x20\x03\x28\x02\x0c\x22\x05\x47\x0d\x09)"
    rb"\x02\x40\x20\x00\x45\x0d\x00\x20\x04"
    rb"(?P<address>\x20\x03\x28\x02\x08)"  # This loads the address of the object's own bytes.
    rb"\x20\x00\xfc\x0a\x00\x00\x0b",  # It copies.
    re.DOTALL,
)
_SET_LOCAL_4, _NOP = b"\x21\x04", b"\x01"


def lend(component: bytes) -> bytes:
    """The new code has the length of the old, so nothing moves."""
    patched, count = _COPY.subn(
        lambda old: (old["find"] + old["address"] + _SET_LOCAL_4).ljust(len(old[0]), _NOP), component
    )
    if count != 1:
        raise BuildError(
            "componentize-py's wit_dylib_pop_list has changed; if it no longer leaks, remove byte_lists.py"
        )
    return patched
