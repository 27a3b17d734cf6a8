/* Sorts the values of numpy's floating-point types into the kinds that tell which error an operation had. */
#pragma once

#include <float.h>

#include "numpy/halffloat.h"
#include "numpy/ndarraytypes.h"
#include "numpy/npy_math.h"

/* These are bits, so that a set of them can describe a complex number or a whole array. */
enum { KIND_ZERO = 1, KIND_SUBNORMAL = 2, KIND_NORMAL = 4, KIND_INFINITE = 8, KIND_NAN = 16 };

/* Evenly spaced values of one type, aligned and in the machine's byte order. */
typedef struct {
    int type;
    const char *data;
    npy_intp stride;
} Run;

static inline const char *item(Run run, npy_intp index) { return run.data + index * run.stride; }

static inline int is_inexact(int type) { return PyTypeNum_ISFLOAT(type) || PyTypeNum_ISCOMPLEX(type); }

#define KIND(magnitude, smallest_normal)                                                     \
    ((magnitude) >= (smallest_normal) ? ((magnitude) == INFINITY ? KIND_INFINITE : KIND_NORMAL) \
     : (magnitude) == 0               ? KIND_ZERO                                            \
     : (magnitude) > 0                ? KIND_SUBNORMAL                                       \
                                      : KIND_NAN)

static inline int kind_of_parts(int real, int imaginary) {
    int both = real | imaginary, not_finite = both & (KIND_INFINITE | KIND_NAN);
    return not_finite ? not_finite : Py_MAX(real, imaginary);
}

/* An integer counts as normal. */
static inline int kind_of(int type, const char *value) {
    switch (type) {
        case NPY_HALF: return KIND(fabsf(npy_half_to_float(*(npy_half *)value)), 0x1p-14f);
        case NPY_FLOAT: return KIND(fabsf(*(float *)value), FLT_MIN);
        case NPY_DOUBLE: return KIND(fabs(*(double *)value), DBL_MIN);
        case NPY_LONGDOUBLE: return KIND(fabsl(*(long double *)value), LDBL_MIN);
        case NPY_CFLOAT: return kind_of_parts(kind_of(NPY_FLOAT, value), kind_of(NPY_FLOAT, value + sizeof(float)));
        case NPY_CDOUBLE: return kind_of_parts(kind_of(NPY_DOUBLE, value), kind_of(NPY_DOUBLE, value + sizeof(double)));
        case NPY_CLONGDOUBLE:
            return kind_of_parts(kind_of(NPY_LONGDOUBLE, value), kind_of(NPY_LONGDOUBLE, value + sizeof(long double)));
        default: return KIND_NORMAL;
    }
}

static inline int kinds_of_run(Run run, npy_intp count) {
    int kinds = 0;
    for (npy_intp i = 0; i < count; i++) kinds |= kind_of(run.type, item(run, i));
    return kinds;
}

/* The type is half, float or double. */
static inline double real_value(int type, const char *value) {
    return type == NPY_DOUBLE ? *(double *)value : type == NPY_FLOAT ? *(float *)value : npy_half_to_float(*(npy_half *)value);
}

/* Adding one to an exponent carries into the sign bit only if the exponent is all ones. The loop needs no branch. */
#define HAS_NO_FULL_EXPONENT(Bits, exponent, data, count)                                   \
    ({                                                                                      \
        Bits carries = 0;                                                                   \
        _Pragma("clang loop vectorize(enable) interleave_count(4)")                         \
        for (npy_intp i = 0; i < (count); i++) {                                            \
            carries |= (((const Bits *)(data))[i] & (exponent)) + ((exponent) & -(exponent)); \
        }                                                                                   \
        !(carries >> (sizeof(Bits) * CHAR_BIT - 1));                                        \
    })

static inline int is_all_finite(Run run, npy_intp count) {
    int parts = PyTypeNum_ISCOMPLEX(run.type) ? 2 : 1;
    if ((run.type == NPY_DOUBLE || run.type == NPY_CDOUBLE) && run.stride == parts * (int)sizeof(double)) {
        return HAS_NO_FULL_EXPONENT(npy_uint64, 0x7ff0000000000000ull, run.data, parts * count);
    }
    if ((run.type == NPY_FLOAT || run.type == NPY_CFLOAT) && run.stride == parts * (int)sizeof(float)) {
        return HAS_NO_FULL_EXPONENT(npy_uint32, 0x7f800000u, run.data, parts * count);
    }
    return !(kinds_of_run(run, count) & (KIND_INFINITE | KIND_NAN));
}
