/* Casts from floating point that give x86-64's results and flags. WebAssembly's own saturate, and report nothing. */
#pragma once

#include <float.h>

#include "numpy/npy_math.h"

#define TRUNCATE(value, limit) \
    ((value) - -(limit) > -1 && (value) < (limit) ? (npy_int64)(value) : (npy_set_floatstatus_invalid(), (npy_int64)-(limit)))

/* x86-64 converts to 32 or 64 signed bits, and gives the lowest such integer for a value that is out of range. */
#define FLOAT_TO_INTEGER(Integer, operand)                                                           \
    ({                                                                                               \
        __auto_type value_ = (operand);                                                              \
        int is_signed_ = (Integer)-1 < 0;                                                            \
        (Integer)(sizeof(Integer) < 4 || (sizeof(Integer) == 4 && is_signed_) ? TRUNCATE(value_, 0x1p31) \
                  : sizeof(Integer) == 8 && !is_signed_ && value_ >= 0x1p63                          \
                      ? TRUNCATE(value_ - 0x1p63, 0x1p63) ^ NPY_MIN_INT64                            \
                      : TRUNCATE(value_, 0x1p63));                                                   \
    })

/* `LIMITS` is the prefix of the narrow type's names in float.h. */
#define NARROW_FLOAT(Narrow, LIMITS, operand)                                                  \
    ({                                                                                         \
        __auto_type value_ = (operand);                                                        \
        Narrow narrow_ = (Narrow)value_;                                                       \
        if (fabs(narrow_) > LIMITS##_MAX && narrow_ != value_) npy_set_floatstatus_overflow(); \
        if (fabs(narrow_) < LIMITS##_MIN && narrow_ != value_) npy_set_floatstatus_underflow(); \
        narrow_;                                                                               \
    })
