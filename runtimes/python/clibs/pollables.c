/* Gives a WASI pollable a descriptor, so that `poll` can wait for it together with sockets.
 *
 * This depends on the private descriptor table of the wasi-libc that componentize-py links, as its
 * descriptor_table.h and poll.h declare it. Check the layout when that is upgraded. */

#include "clibs.h"

struct operations {
    void (*free)(int handle);
    /* These are for files and sockets. The C library refuses a call whose operation is null. */
    void *others[21];
    int (*poll_register)(int handle, void *state, short events);
    void *poll_finish;
};

struct entry {
    int handle;
    const struct operations *operations;
};

int descriptor_table_insert(struct entry entry);
int __wasilibc_poll_add(void *state, short events, int handle);

static void leave_to_owner(int handle) {}

static int poll_register(int handle, void *state, short events) {
    return __wasilibc_poll_add(state, events, handle);
}

static const struct operations OPERATIONS = {.free = leave_to_owner, .poll_register = poll_register};

static PyObject *descriptor(PyObject *module, PyObject *arguments) {
    int handle;
    if (!PyArg_ParseTuple(arguments, "i", &handle)) return NULL;
    int number = descriptor_table_insert((struct entry){handle, &OPERATIONS});
    return number < 0 ? PyErr_NoMemory() : Py_BuildValue("i", number);
}

PyMethodDef pollable_methods[] = {
    {"pollable_descriptor", descriptor, METH_VARARGS},
    {NULL},
};
