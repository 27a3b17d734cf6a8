/* Stands in for libffi, which generates code at run time, as WebAssembly cannot. cffi describes function types with it.
 * Compiled bindings, such as cryptography's, call their functions directly; no-libffi.patch refuses all other calls. */
#pragma once
#include <Python.h>

typedef struct ffi_type {
    size_t size;
    unsigned short alignment, type;
    struct ffi_type **elements;
} ffi_type;
typedef struct { int unused; } ffi_cif;
typedef struct { void *user_data; } ffi_closure;
typedef unsigned long ffi_arg;
typedef enum { FFI_DEFAULT_ABI = 1 } ffi_abi;
typedef enum { FFI_OK } ffi_status;
enum { FFI_TYPE_STRUCT = 1 };

#define DESCRIBE(name, type) static ffi_type ffi_type_##name = {sizeof(type), _Alignof(type)}
DESCRIBE(void, char);
DESCRIBE(pointer, void *);
DESCRIBE(sint8, int8_t);
DESCRIBE(sint16, int16_t);
DESCRIBE(sint32, int32_t);
DESCRIBE(sint64, int64_t);
DESCRIBE(uint8, uint8_t);
DESCRIBE(uint16, uint16_t);
DESCRIBE(uint32, uint32_t);
DESCRIBE(uint64, uint64_t);
DESCRIBE(float, float);
DESCRIBE(double, double);
DESCRIBE(longdouble, long double);

/* No call is made from a description, so there is nothing to prepare. */
#define ffi_prep_cif(...) FFI_OK

/* The patch makes the uses of these unreachable. */
#define ffi_call(...) abort()
#define ffi_prep_closure(...) (abort(), FFI_OK)

static PyObject *ffi_unsupported(const char *action) {
    return PyErr_Format(PyExc_NotImplementedError,
                        "cffi cannot %s in WebAssembly; only the functions of compiled bindings can be called", action);
}
