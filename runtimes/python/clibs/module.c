/* The extension module `_clibs`, which has what CPython's WASI build lacks: libbz2, liblzma, a complete SQLite, and
 * descriptors for pollables.
 *
 * It is one library with one export, and leaves all that it can to Python, because every instance binds each
 * library's imports and fills its table slots as it starts. */

#include "clibs.h"

int begin_step(struct step *step, PyObject *arguments, const char *kind) {
    PyObject *capsule;
    if (!PyArg_ParseTuple(arguments, "Oy*nw*i", &capsule, &step->input, &step->offset, &step->output, &step->action))
        return 0;
    if (step->offset < 0 || step->offset > step->input.len)
        PyErr_SetString(PyExc_ValueError, "the offset is outside the input");
    else if ((step->stream = PyCapsule_GetPointer(capsule, kind)))
        return 1;
    PyBuffer_Release(&step->input);
    PyBuffer_Release(&step->output);
    return 0;
}

PyObject *end_step(struct step *step, int status, size_t input_left, size_t output_left) {
    Py_ssize_t offset = step->input.len - input_left, written = step->output.len - output_left;
    PyBuffer_Release(&step->input);
    PyBuffer_Release(&step->output);
    return Py_BuildValue("inn", status, offset, written);
}

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_clibs"};

PyMODINIT_FUNC PyInit__clibs(void) {
    PyObject *module = PyModule_Create(&definition);
    PyMethodDef *parts[] = {bzip2_methods, lzma_methods, pollable_methods, sqlite_methods, NULL};
    for (PyMethodDef **part = parts; module && *part; part++)
        if (PyModule_AddFunctions(module, *part) < 0) Py_CLEAR(module);
    return module;
}
