/* Gives libxml2 an iconv that uses Python's codecs, through `lxml._iconv`. The C library's writes `*` for a character
 * that an encoding lacks, where libxml2 needs an error, and it cannot write Chinese or Korean. */

#include <Python.h>
#include <errno.h>
#include <iconv.h>

/* libxml2 may call these without the GIL, or while lxml has an exception pending. */
struct caller {
    PyGILState_STATE gil;
    PyObject *exception;
};

static struct caller enter(void) {
    PyGILState_STATE gil = PyGILState_Ensure();
    return (struct caller){gil, PyErr_GetRaisedException()};
}

static void leave(struct caller caller, int error) {
    PyErr_SetRaisedException(caller.exception);
    PyGILState_Release(caller.gil);
    errno = error;
}

iconv_t iconv_open(const char *target, const char *source) {
    struct caller caller = enter();
    PyObject *module = PyImport_ImportModule("lxml._iconv");
    PyObject *converter = module ? PyObject_CallMethod(module, "Converter", "ss", source, target) : NULL;
    Py_XDECREF(module);
    leave(caller, converter ? 0 : EINVAL);
    return converter ? converter : (iconv_t)-1;
}

size_t iconv(iconv_t converter, char **input, size_t *input_left, char **output, size_t *output_left) {
    struct caller caller = enter();
    PyObject *result = PyObject_CallMethod(converter, "convert", "NN",
                                           PyMemoryView_FromMemory(*input, *input_left, PyBUF_READ),
                                           PyMemoryView_FromMemory(*output, *output_left, PyBUF_WRITE));
    Py_ssize_t read = 0, written = 0;
    int error;
    if (!result || !PyArg_ParseTuple(result, "nni", &read, &written, &error)) error = ENOMEM;
    Py_XDECREF(result);
    *input += read, *input_left -= read;
    *output += written, *output_left -= written;
    leave(caller, error);
    return error ? -1 : 0;
}

int iconv_close(iconv_t converter) {
    struct caller caller = enter();
    Py_DECREF(converter);
    leave(caller, 0);
    return 0;
}
