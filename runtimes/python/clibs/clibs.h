/* What the parts of the extension module `_clibs` share. `_clibs.pyi` gives its functions' signatures. */

#pragma once

/* The module is built before the component that describes CPython's configuration, so it uses only the stable ABI. */
#define Py_LIMITED_API 0x030E0000
#include <Python.h>

extern PyMethodDef bzip2_methods[], lzma_methods[], pollable_methods[], sqlite_methods[];

/* The arguments of one step of a compressor or a decompressor. */
struct step {
    void *stream;
    Py_buffer input, output;
    /* How much of the input earlier steps have read. */
    Py_ssize_t offset;
    int action;
};

/* Returns 0 with an exception set. `kind` is the name of the stream's capsule. */
int begin_step(struct step *step, PyObject *arguments, const char *kind);

/* Releases the buffers. Returns the status, the input's new offset, and the number of bytes written. */
PyObject *end_step(struct step *step, int status, size_t input_left, size_t output_left);
