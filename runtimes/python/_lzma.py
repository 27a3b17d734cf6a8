"""The module under the standard library's `lzma`. Its behaviour and messages are those of CPython's, which is in C."""

import operator as _operator
from collections.abc import Buffer as _Buffer
from typing import Any as _Any
from typing import Self as _Self

import _clibs
import _coders

FORMAT_AUTO, FORMAT_XZ, FORMAT_ALONE, FORMAT_RAW = range(4)
# The rest are from lzma.h.
CHECK_NONE, CHECK_CRC32, CHECK_CRC64, CHECK_SHA256, CHECK_ID_MAX, CHECK_UNKNOWN = 0, 1, 4, 10, 15, 16
FILTER_LZMA1, FILTER_LZMA2 = 0x4000000000000001, 0x21
FILTER_DELTA, FILTER_X86, FILTER_POWERPC, FILTER_IA64, FILTER_ARM, FILTER_ARMTHUMB, FILTER_SPARC = range(3, 10)
MF_HC3, MF_HC4, MF_BT2, MF_BT3, MF_BT4 = 0x03, 0x04, 0x12, 0x13, 0x14
MODE_FAST, MODE_NORMAL = 1, 2
PRESET_DEFAULT, PRESET_EXTREME = 6, 1 << 31
_RUN, _FINISH = 0, 3
_OK, _STREAM_END, _NO_CHECK, _GET_CHECK, _MEM_ERROR, _OPTIONS_ERROR, _BUF_ERROR = 0, 1, 2, 4, 5, 8, 10
_MAX_FILTERS = 4

_MESSAGES = {
    3: "Unsupported integrity check",
    6: "Memory usage limit exceeded",
    7: "Input format not supported by decoder",
    _OPTIONS_ERROR: "Invalid or unsupported options",
    9: "Corrupt input data",
    _BUF_ERROR: "Insufficient buffer space",
    11: "Internal error",
}
#: In the order that `_clibs` takes and gives them.
_LZMA_OPTIONS = ("dict_size", "lc", "lp", "pb", "mode", "nice_len", "mf", "depth")


class LZMAError(Exception):
    """Call to liblzma failed."""


def _check_status(status: int) -> None:
    if status == _MEM_ERROR:
        raise MemoryError
    if status not in (_OK, _STREAM_END, _NO_CHECK, _GET_CHECK):
        raise LZMAError(_MESSAGES.get(status, f"Unrecognized error from liblzma: {status}"))


def _checked[T](status: int, result: T) -> T:
    _check_status(status)
    return result


def _unsigned(value: _Any, bits: int) -> int:
    number = _operator.index(value)
    if number < 0:
        raise ValueError("Cannot convert negative int")
    if number >> bits:
        raise OverflowError(f"Python int too large for C uint{bits}_t")
    return number


def _filter(spec: _Any) -> tuple[int, ...]:
    if not hasattr(type(spec), "__getitem__"):
        raise TypeError("Filter specifier must be a dict or dict-like object")
    try:
        filter_id = _unsigned(spec["id"], 64)
    except KeyError:
        raise ValueError('Filter specifier must have an "id" entry') from None
    given = {name: value for name, value in spec.items() if name != "id"}
    if filter_id in (FILTER_LZMA1, FILTER_LZMA2):
        preset = _unsigned(given.pop("preset", PRESET_DEFAULT), 32)
        if not (values := _clibs.lzma_preset(preset)):
            raise LZMAError(f"Invalid compression preset: {preset}")
        kind, defaults = "LZMA", dict(zip(_LZMA_OPTIONS, values, strict=True))
    elif filter_id == FILTER_DELTA:
        kind, defaults = "delta", {"dist": 1}
    elif FILTER_X86 <= filter_id <= FILTER_SPARC:
        kind, defaults = "BCJ", {"start_offset": 0}
    else:
        raise ValueError(f"Invalid filter ID: {filter_id}")
    try:
        if given.keys() <= defaults.keys():
            return (filter_id, *(_unsigned(value, 32) for value in (defaults | given).values()))
    except TypeError, ValueError, OverflowError:
        pass
    raise ValueError(f"Invalid filter specifier for {kind} filter")


def _chain(specs: _Any) -> list[tuple[int, ...]]:
    if specs is None:
        raise ValueError("Must specify filters for FORMAT_RAW")
    if isinstance(specs, dict):
        raise TypeError("dict is not a sequence")
    if len(specs) > _MAX_FILTERS:
        raise ValueError(f"Too many filters - liblzma supports a maximum of {_MAX_FILTERS}")
    return [_filter(specs[index]) for index in range(len(specs))]


class LZMACompressor(_coders.Compressor):
    """Compresses data incrementally, with a preset from 0 to 9 or with a chain of filters."""

    __slots__ = ()

    def __new__(cls, format: int = FORMAT_XZ, check: int = -1, preset: _Any = None, filters: _Any = None) -> _Self:
        format, check = _operator.index(format), _operator.index(check)
        if format != FORMAT_XZ and check not in (-1, CHECK_NONE):
            raise ValueError("Integrity checks are only supported by FORMAT_XZ")
        if preset is not None and filters is not None:
            raise ValueError("Cannot specify both preset and filter chain")
        preset = PRESET_DEFAULT if preset is None else _unsigned(preset, 32)
        if format not in (FORMAT_XZ, FORMAT_ALONE, FORMAT_RAW):
            raise ValueError(f"Invalid container format: {format}")
        if filters is None and format != FORMAT_RAW:
            if format == FORMAT_XZ and not _clibs.lzma_preset(preset):
                raise LZMAError(_MESSAGES[_OPTIONS_ERROR])
            filters = [{"id": FILTER_LZMA2 if format == FORMAT_XZ else FILTER_LZMA1, "preset": preset}]
        chain = _chain(filters)
        if format == FORMAT_ALONE and [one[0] for one in chain] != [FILTER_LZMA1]:
            raise ValueError("Invalid filter chain for FORMAT_ALONE - must be a single LZMA1 filter")
        return super().__new__(
            cls, _checked(*_clibs.lzma_encoder(format, chain, CHECK_CRC64 if check == -1 else check))
        )

    def _step(self, data: _Buffer, offset: int, output: bytearray, finish: bool) -> tuple[bool, int, int]:
        status, offset, written = _clibs.lzma_step(self._stream, data, offset, output, _FINISH if finish else _RUN)
        _check_status(status)
        return status == _STREAM_END, offset, written


class LZMADecompressor(_coders.Decompressor):
    """Decompresses one stream incrementally."""

    __slots__ = ("_check",)
    _check: int
    _END_MESSAGE = "Already at end of stream"
    _REPORTS_HELD_OUTPUT = True

    def __new__(cls, format: int = FORMAT_AUTO, memlimit: _Any = None, filters: _Any = None) -> _Self:
        format = _operator.index(format)
        if format == FORMAT_RAW and memlimit is not None:
            raise ValueError("Cannot specify memory limit with FORMAT_RAW")
        limit = 2**64 - 1 if memlimit is None else _unsigned(memlimit, 64)
        if format != FORMAT_RAW and filters is not None:
            raise ValueError("Cannot specify filters except with FORMAT_RAW")
        if format not in (FORMAT_AUTO, FORMAT_XZ, FORMAT_ALONE, FORMAT_RAW):
            raise ValueError(f"Invalid container format: {format}")
        chain = _chain(filters) if format == FORMAT_RAW else []
        self = super().__new__(cls, _checked(*_clibs.lzma_decoder(format, chain, limit)))
        self._check = CHECK_UNKNOWN if format in (FORMAT_AUTO, FORMAT_XZ) else CHECK_NONE
        return self

    @property
    def check(self) -> int:
        return self._check

    def _step(self, data: _Buffer, offset: int, output: bytearray, finish: bool) -> tuple[bool, int, int]:
        status, offset, written = _clibs.lzma_step(self._stream, data, offset, output, _RUN)
        if status in (_NO_CHECK, _GET_CHECK):
            # liblzma pauses after the header, before any output.
            self._check = _clibs.lzma_check(self._stream)
            return self._step(data, offset, output, finish)
        # liblzma calls it an error if two steps in a row make no progress, but the caller may yet bring more input.
        if status != _BUF_ERROR:
            _check_status(status)
        return status == _STREAM_END, offset, written


def is_check_supported(check_id: int, /) -> bool:
    """Tests whether the integrity check with this id is supported."""
    return _operator.index(check_id) in (CHECK_NONE, CHECK_CRC32, CHECK_CRC64, CHECK_SHA256)


def _encode_filter_properties(spec: _Any, /) -> bytes:
    return _checked(*_clibs.lzma_encode_properties([_filter(spec)]))


def _decode_filter_properties(filter_id: int, properties: _Buffer, /) -> dict[str, int]:
    values = _checked(*_clibs.lzma_decode_properties(_unsigned(filter_id, 64), properties))
    if filter_id == FILTER_LZMA1:
        return {"id": filter_id, "lc": values[1], "lp": values[2], "pb": values[3], "dict_size": values[0]}
    if filter_id != FILTER_LZMA2 and not FILTER_DELTA <= filter_id <= FILTER_SPARC:
        raise ValueError(f"Invalid filter ID: {filter_id}")
    name = {FILTER_LZMA2: "dict_size", FILTER_DELTA: "dist"}.get(filter_id, "start_offset")
    return {"id": filter_id} | ({name: values[0]} if values else {})
