/* liblzma's streams and filters, on which `_lzma.py` builds its classes. */

#include "clibs.h"

#include <lzma.h>
#include <stdlib.h>

static const char KIND[] = "_clibs.lzma";

enum format { FORMAT_AUTO, FORMAT_XZ, FORMAT_ALONE, FORMAT_RAW };

struct chain {
    lzma_filter filters[LZMA_FILTERS_MAX + 1];
    union {
        lzma_options_lzma lzma;
        lzma_options_delta delta;
        lzma_options_bcj bcj;
    } options[LZMA_FILTERS_MAX];
};

static int is_lzma(lzma_vli id) { return id == LZMA_FILTER_LZMA1 || id == LZMA_FILTER_LZMA2; }

/* A converter for `O&`, from a list of tuples that each have a filter's id and then its options. */
static int read_chain(PyObject *list, struct chain *chain) {
    *chain = (struct chain){0};
    Py_ssize_t count = PyList_Size(list);
    if (count < 0) return 0;
    if (count > LZMA_FILTERS_MAX) return PyErr_SetString(PyExc_ValueError, "too many filters"), 0;
    for (Py_ssize_t index = 0; index < count; index++) {
        lzma_filter *filter = &chain->filters[index];
        lzma_options_lzma *lzma = filter->options = &chain->options[index].lzma;
        uint32_t first;
        if (!PyArg_ParseTuple(PyList_GetItem(list, index), "KI|IIIIIII", &filter->id, &first, &lzma->lc, &lzma->lp,
                              &lzma->pb, &lzma->mode, &lzma->nice_len, &lzma->mf, &lzma->depth))
            return 0;
        if (is_lzma(filter->id))
            lzma->dict_size = first;
        else if (filter->id == LZMA_FILTER_DELTA)
            chain->options[index].delta.dist = first;
        else
            chain->options[index].bcj.start_offset = first;
    }
    chain->filters[count].id = LZMA_VLI_UNKNOWN;
    return 1;
}

static PyObject *lzma_options(const lzma_options_lzma *lzma) {
    return Py_BuildValue("IIIIIIII", lzma->dict_size, lzma->lc, lzma->lp, lzma->pb, lzma->mode, lzma->nice_len,
                         lzma->mf, lzma->depth);
}

static PyObject *preset(PyObject *module, PyObject *arguments) {
    uint32_t level;
    lzma_options_lzma options;
    if (!PyArg_ParseTuple(arguments, "I", &level)) return NULL;
    return lzma_lzma_preset(&options, level) ? Py_BuildValue("()") : lzma_options(&options);
}

static void destroy(PyObject *capsule) {
    lzma_stream *stream = PyCapsule_GetPointer(capsule, KIND);
    lzma_end(stream);
    free(stream);
}

static PyObject *open_encoder(PyObject *module, PyObject *arguments) {
    int format, check;
    struct chain chain;
    if (!PyArg_ParseTuple(arguments, "iO&i", &format, read_chain, &chain, &check)) return NULL;
    lzma_stream *stream = calloc(1, sizeof *stream);
    if (!stream) return PyErr_NoMemory();
    lzma_ret status = format == FORMAT_XZ      ? lzma_stream_encoder(stream, chain.filters, check)
                      : format == FORMAT_ALONE ? lzma_alone_encoder(stream, &chain.options[0].lzma)
                                               : lzma_raw_encoder(stream, chain.filters);
    return Py_BuildValue("iN", status, PyCapsule_New(stream, KIND, destroy));
}

static PyObject *open_decoder(PyObject *module, PyObject *arguments) {
    int format;
    struct chain chain;
    uint64_t memory_limit;
    if (!PyArg_ParseTuple(arguments, "iO&K", &format, read_chain, &chain, &memory_limit)) return NULL;
    lzma_stream *stream = calloc(1, sizeof *stream);
    if (!stream) return PyErr_NoMemory();
    uint32_t flags = LZMA_TELL_ANY_CHECK | LZMA_TELL_NO_CHECK;
    lzma_ret status = format == FORMAT_AUTO    ? lzma_auto_decoder(stream, memory_limit, flags)
                      : format == FORMAT_XZ    ? lzma_stream_decoder(stream, memory_limit, flags)
                      : format == FORMAT_ALONE ? lzma_alone_decoder(stream, memory_limit)
                                               : lzma_raw_decoder(stream, chain.filters);
    return Py_BuildValue("iN", status, PyCapsule_New(stream, KIND, destroy));
}

static PyObject *run_step(PyObject *module, PyObject *arguments) {
    struct step step;
    if (!begin_step(&step, arguments, KIND)) return NULL;
    lzma_stream *stream = step.stream;
    stream->next_in = (uint8_t *)step.input.buf + step.offset;
    stream->avail_in = step.input.len - step.offset;
    stream->next_out = step.output.buf;
    stream->avail_out = step.output.len;
    lzma_ret status = lzma_code(stream, step.action);
    return end_step(&step, status, stream->avail_in, stream->avail_out);
}

static PyObject *get_check(PyObject *module, PyObject *capsule) {
    lzma_stream *stream = PyCapsule_GetPointer(capsule, KIND);
    return stream ? Py_BuildValue("i", lzma_get_check(stream)) : NULL;
}

static PyObject *encode_properties(PyObject *module, PyObject *list) {
    struct chain chain;
    if (!read_chain(list, &chain)) return NULL;
    /* LZMA1's are the longest. */
    uint8_t properties[5];
    uint32_t size = 0;
    lzma_ret status = lzma_properties_size(&size, chain.filters);
    if (status == LZMA_OK)
        status = size > sizeof properties ? LZMA_PROG_ERROR : lzma_properties_encode(chain.filters, properties);
    return Py_BuildValue("iy#", status, properties, (Py_ssize_t)(status == LZMA_OK ? size : 0));
}

static PyObject *decode_properties(PyObject *module, PyObject *arguments) {
    lzma_filter filter;
    Py_buffer properties;
    if (!PyArg_ParseTuple(arguments, "Ky*", &filter.id, &properties)) return NULL;
    lzma_ret status = lzma_properties_decode(&filter, NULL, properties.buf, properties.len);
    PyBuffer_Release(&properties);
    lzma_options_delta *delta = filter.options;
    lzma_options_bcj *bcj = filter.options;
    PyObject *options = !filter.options      ? Py_BuildValue("()")
                        : is_lzma(filter.id) ? lzma_options(filter.options)
                        : Py_BuildValue("(I)", filter.id == LZMA_FILTER_DELTA ? delta->dist : bcj->start_offset);
    free(filter.options);
    return Py_BuildValue("iN", status, options);
}

PyMethodDef lzma_methods[] = {
    {"lzma_preset", preset, METH_VARARGS},
    {"lzma_encoder", open_encoder, METH_VARARGS},
    {"lzma_decoder", open_decoder, METH_VARARGS},
    {"lzma_step", run_step, METH_VARARGS},
    {"lzma_check", get_check, METH_O},
    {"lzma_encode_properties", encode_properties, METH_O},
    {"lzma_decode_properties", decode_properties, METH_VARARGS},
    {NULL},
};
