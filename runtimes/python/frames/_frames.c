// The extension module `_frames`, which takes Python's frames off the C stack and puts them back.
//
// WebAssembly has one C stack, but CPython keeps its frames on the heap, in a stack for each thread state. A run of
// frames that call each other shares one C call of the bytecode interpreter. Making that call return early leaves the
// frames intact, and a later call can continue them. scission_runtime/threads/stack.py decides when that is safe.
//
// This depends on the internals of CPython 3.14. `_frames.pyi` documents the functions.

#define Py_BUILD_CORE_MODULE
#include <Python.h>
#include <opcode_ids.h>
#include <internal/pycore_frame.h>
#include <internal/pycore_genobject.h>
#include <internal/pycore_interpframe.h>

#if PY_MAJOR_VERSION != 3 || PY_MINOR_VERSION != 14 || defined(Py_GIL_DISABLED) || defined(Py_DEBUG)
#error "check this file against the new interpreter's frames and its INTERPRETER_EXIT"
#endif

typedef _PyInterpreterFrame Frame;

// A run of frames that is leaving the C stack.
typedef struct {
    Frame *top, *bottom, *below;
    _Py_CODEUNIT *instruction, *breakpoint;
    _PyStackRef *stack_pointer;
    uint8_t opcode;
} Run;

// These are in use only from `unwind` until `call_in` regains control. No Python code may run in that time, since it
// could meet a breakpoint, so the collector is off and `operands_held` prevents finalizers.
static Run *runs;
static Py_ssize_t run_count;
static PyObject *operands_held;
static int was_collecting;

static PyObject *on_context_switch;

static PyGenObject *generator_of(Frame *frame) {
    return frame->owner == FRAME_OWNED_BY_GENERATOR ? _PyGen_GetGeneratorFromFrame(frame) : NULL;
}

static PyObject *operands_of(Frame *frame, int count) {
    PyObject *found = PyList_New(0);
    if (count > frame->stackpointer - _PyFrame_Stackbase(frame)) return found;
    for (_PyStackRef *slot = frame->stackpointer - count; found && slot < frame->stackpointer; slot++) {
        if (PyStackRef_IsNull(*slot) || PyStackRef_IsTaggedInt(*slot)) continue;
        if (PyList_Append(found, PyStackRef_AsPyObjectBorrow(*slot)) < 0) Py_CLEAR(found);
    }
    return found;
}

static PyObject *operands(PyObject *module, PyObject *arguments) {
    PyFrameObject *frame;
    int count;
    if (!PyArg_ParseTuple(arguments, "O!i", &PyFrame_Type, &frame, &count)) return NULL;
    return operands_of(frame->f_frame, count);
}

static PyObject *entries(PyObject *module, PyObject *floor) {
    PyObject *found = PyList_New(0);
    PyFrameObject *callee = PyThreadState_GetFrame(PyThreadState_Get());
    while (found && callee) {
        PyFrameObject *caller = PyFrame_GetBack(callee);
        if ((PyObject *)caller == floor) Py_CLEAR(caller);
        // `PyFrame_GetBack` skips CPython's own frames, such as the one that calls `__init__`.
        Frame *frame = callee->f_frame;
        int crosses_c = 0;
        for (Frame *between = frame->previous; caller && between != caller->f_frame; between = between->previous) {
            crosses_c |= between->owner == FRAME_OWNED_BY_INTERPRETER;
        }
        if (crosses_c) {
            int is_direct = frame->previous->owner == FRAME_OWNED_BY_INTERPRETER && frame->previous->previous == caller->f_frame;
            PyObject *called = generator_of(frame) ? (PyObject *)generator_of(frame) : PyStackRef_AsPyObjectBorrow(frame->f_funcobj);
            PyObject *entry = PyTuple_Pack(2, caller, is_direct ? called : Py_None);
            if (!entry || PyList_Append(found, entry) < 0) Py_CLEAR(found);
            Py_XDECREF(entry);
        }
        Py_SETREF(callee, caller);
    }
    Py_XDECREF(callee);
    if (PyErr_Occurred()) Py_CLEAR(found);
    return found;
}

static int plan(Run *run, PyObject *call, PyObject *held) {
    PyFrameObject *frame;
    int popped, length;
    if (!PyArg_ParseTuple(call, "O!ii", &PyFrame_Type, &frame, &popped, &length)) return -1;
    Frame *top = frame->f_frame, *bottom = top;
    while (bottom->previous->owner != FRAME_OWNED_BY_INTERPRETER) bottom = bottom->previous;
    *run = (Run){top, bottom, bottom->previous->previous, top->instr_ptr, top->instr_ptr + length, top->stackpointer - popped};
    PyObject *consumed = operands_of(top, popped);
    int status = consumed ? PyList_Append(held, consumed) : -1;
    Py_XDECREF(consumed);
    return status;
}

static PyObject *unwind(PyObject *module, PyObject *arguments) {
    PyObject *calls, *placeholder;
    if (!PyArg_ParseTuple(arguments, "O!O", &PyList_Type, &calls, &placeholder)) return NULL;
    Py_ssize_t count = PyList_GET_SIZE(calls);
    Run *planned = PyMem_New(Run, count);
    PyObject *held = planned ? PyList_New(0) : PyErr_NoMemory();
    for (Py_ssize_t index = 0; held && index < count; index++) {
        if (plan(&planned[index], PyList_GET_ITEM(calls, index), held) < 0) Py_CLEAR(held);
    }
    if (!held) {
        PyMem_Free(planned);
        return NULL;
    }
    runs = planned, run_count = count, operands_held = held, was_collecting = PyGC_Disable();
    // As a debugger does, this replaces the instruction after each call. The new one returns the call's result to C.
    for (Run *run = runs; run < runs + count; run++) {
        run->opcode = run->breakpoint->op.code;
        run->breakpoint->op.code = INTERPRETER_EXIT;
        // The C that resumed a generator passes the result on only if the generator seems to have yielded it.
        if (generator_of(run->bottom)) generator_of(run->bottom)->gi_frame_state = FRAME_SUSPENDED;
    }
    return Py_NewRef(placeholder);
}

// Leaves each run as if its top frame were waiting for a Python function to return.
static void finish_unwinding(PyThreadState *state) {
    // Two runs may share a breakpoint, and then only the first has the true opcode.
    for (Py_ssize_t index = run_count - 1; index >= 0; index--) {
        Run *run = &runs[index];
        run->breakpoint->op.code = run->opcode;
        run->top->instr_ptr = run->instruction;
        run->top->stackpointer = run->stack_pointer;
        run->bottom->previous = run->below;
        if (generator_of(run->bottom)) generator_of(run->bottom)->gi_frame_state = FRAME_EXECUTING;
    }
    state->current_frame = runs[0].top;
    PyMem_Free(runs);
    runs = NULL;
    if (was_collecting) PyGC_Enable();
}

static PyObject *return_to(PyObject *module, PyObject *arguments) {
    PyObject *floor;
    unsigned short offset;
    if (!PyArg_ParseTuple(arguments, "OH", &floor, &offset)) return NULL;
    Frame *caller = PyThreadState_Get()->current_frame, *entry = caller->previous, *top = entry->previous, *bottom = top;
    Frame *below = floor == Py_None ? NULL : ((PyFrameObject *)floor)->f_frame;
    while (bottom->previous != below) bottom = bottom->previous;
    entry->previous = below;
    bottom->previous = entry;
    caller->previous = top;
    top->return_offset = offset;
    Py_RETURN_NONE;
}

static PyObject *call_in(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    if (count < 2) return PyErr_Format(PyExc_TypeError, "call_in takes a state and a function");
    PyThreadState *state = PyCapsule_GetPointer(arguments[0], NULL);
    if (!state) return NULL;
    PyThreadState *own = PyThreadState_Swap(state);
    PyObject *result = PyObject_Vectorcall(arguments[1], arguments + 2, count - 2, NULL);
    PyObject *error = PyErr_GetRaisedException();
    if (runs) finish_unwinding(state);
    PyThreadState_Swap(own);
    Py_CLEAR(operands_held);
    if (error) PyErr_SetRaisedException(error);
    return result;
}

static void delete_state(PyObject *capsule) {
    PyThreadState *state = PyCapsule_GetPointer(capsule, NULL);
    PyThreadState_Clear(state);
    PyThreadState_Delete(state);
}

static PyObject *new_state(PyObject *module, PyObject *unused) {
    PyThreadState *state = PyThreadState_New(PyInterpreterState_Get());
    return state ? PyCapsule_New(state, NULL, delete_state) : PyErr_NoMemory();
}

// This is here because unwinding leaves contexts too, while no Python code may run.
static int notice_context(PyContextEvent event, PyObject *context) {
    if (runs) return 0;
    PyObject *pending = PyErr_GetRaisedException();
    Py_XDECREF(PyObject_Vectorcall(on_context_switch, NULL, 0, NULL));
    // This drops any error of the callback's, such as that the stack is too deep for it.
    PyErr_SetRaisedException(pending);
    return 0;
}

static PyObject *watch_contexts(PyObject *module, PyObject *callback) {
    if (!on_context_switch && PyContext_AddWatcher(notice_context) < 0) return NULL;
    Py_XSETREF(on_context_switch, Py_NewRef(callback));
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"call_in", _PyCFunction_CAST(call_in), METH_FASTCALL},
    {"entries", entries, METH_O},
    {"new_state", new_state, METH_NOARGS},
    {"operands", operands, METH_VARARGS},
    {"return_to", return_to, METH_VARARGS},
    {"unwind", unwind, METH_VARARGS},
    {"watch_contexts", watch_contexts, METH_O},
    {NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_frames", NULL, -1, methods};

PyMODINIT_FUNC PyInit__frames(void) {
    return PyModule_Create(&definition);
}
