"""How a case can end. The value is the exit status of both_sides.py."""

from enum import Enum


class Outcome(Enum):
    PASSES = 0
    FAILS_NATIVELY = 1
    DIFFERS = 3

    @classmethod
    def of_status(cls, status):
        return cls(status) if status in cls else cls.FAILS_NATIVELY
