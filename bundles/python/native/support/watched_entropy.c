/* Notices native code that draws secure random bytes, which it may keep, and a snapshot would then share.
 * The builder renames such an import to `watched_NAME`, and the loader asks the module `_watched_entropy`. */
#include <Python.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

static bool has_drawn;

int watched_getentropy(void *buffer, size_t size) {
    has_drawn = true;
    return getentropy(buffer, size);
}

void watched_arc4random_buf(void *buffer, size_t size) {
    has_drawn = true;
    arc4random_buf(buffer, size);
}

uint32_t watched_arc4random(void) {
    has_drawn = true;
    return arc4random();
}

uint32_t watched_arc4random_uniform(uint32_t bound) {
    has_drawn = true;
    return arc4random_uniform(bound);
}

int preview1_random_get(uint8_t *buffer, size_t size);

int watched_random_get(uint8_t *buffer, size_t size) {
    has_drawn = true;
    return preview1_random_get(buffer, size);
}

static PyObject *get_has_drawn(PyObject *module, PyObject *unused) { return PyBool_FromLong(has_drawn); }

static PyMethodDef methods[] = {{"has_drawn", get_has_drawn, METH_NOARGS}, {0}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_watched_entropy", .m_methods = methods};

PyMODINIT_FUNC PyInit__watched_entropy(void) { return PyModuleDef_Init(&module); }
