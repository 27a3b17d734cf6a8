/* libbz2's streams, on which `_bz2.py` builds its classes. */

#include "clibs.h"

#include <bzlib.h>
#include <stdbool.h>
#include <stdlib.h>

static const char KIND[] = "_clibs.bzip2";

struct coder {
    bz_stream stream;
    bool compresses;
};

/* libbz2 calls this when one of its own assertions fails. */
void bz_internal_error(int code) { abort(); }

static void destroy(PyObject *capsule) {
    struct coder *coder = PyCapsule_GetPointer(capsule, KIND);
    if (coder->compresses)
        BZ2_bzCompressEnd(&coder->stream);
    else
        BZ2_bzDecompressEnd(&coder->stream);
    free(coder);
}

static PyObject *open_stream(PyObject *module, PyObject *arguments) {
    int level = 0;
    if (!PyArg_ParseTuple(arguments, "|i", &level)) return NULL;
    struct coder *coder = calloc(1, sizeof *coder);
    if (!coder) return PyErr_NoMemory();
    coder->compresses = level;
    int status = level ? BZ2_bzCompressInit(&coder->stream, level, 0, 0) : BZ2_bzDecompressInit(&coder->stream, 0, 0);
    return Py_BuildValue("iN", status, PyCapsule_New(coder, KIND, destroy));
}

static PyObject *run_step(PyObject *module, PyObject *arguments) {
    struct step step;
    if (!begin_step(&step, arguments, KIND)) return NULL;
    struct coder *coder = step.stream;
    bz_stream *stream = &coder->stream;
    stream->next_in = (char *)step.input.buf + step.offset;
    stream->avail_in = step.input.len - step.offset;
    stream->next_out = step.output.buf;
    stream->avail_out = step.output.len;
    int status = coder->compresses ? BZ2_bzCompress(stream, step.action) : BZ2_bzDecompress(stream);
    return end_step(&step, status, stream->avail_in, stream->avail_out);
}

PyMethodDef bzip2_methods[] = {
    {"bzip2_open", open_stream, METH_VARARGS},
    {"bzip2_step", run_step, METH_VARARGS},
    {NULL},
};
