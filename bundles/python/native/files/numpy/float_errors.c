/* Infers floating-point errors. Results are scanned quickly, and operands are read only for those that are suspect. */
#define NPY_NO_DEPRECATED_API NPY_API_VERSION
#define _MULTIARRAYMODULE
#define _UMATHMODULE
#include <Python.h>

#include "float_errors.h"

#include "array_method.h"
#include "float_kinds.h"

/* A block's results are scanned while they are in the cache, and copies of its operands fit on the stack. */
enum { BLOCK_BYTES = 4096, MAX_OPERANDS = 4 };

NPY_NO_EXPORT int npy_fp_underflow_is_wanted = 0;

static const struct {
    const char *name;
    int rule;
} RULES[] = {
    {"fmax", FP_RULE_NONE},          {"fmin", FP_RULE_NONE},
    {"clip", FP_RULE_NONE},          {"spacing", FP_RULE_NONE},
    {"log", FP_RULE_LOGARITHM},      {"log2", FP_RULE_LOGARITHM},
    {"log10", FP_RULE_LOGARITHM},    {"log1p", FP_RULE_LOGARITHM},
    {"arctanh", FP_RULE_LOGARITHM},  {"floor_divide", FP_RULE_FLOOR_DIVIDE},
    {"divmod", FP_RULE_FLOOR_DIVIDE}, {"divide", FP_RULE_DIVIDE},
    {"reciprocal", FP_RULE_DIVIDE},  {"multiply", FP_RULE_MULTIPLY},
    {"square", FP_RULE_MULTIPLY},    {"exp", FP_RULE_EXPONENTIAL},
    {"exp2", FP_RULE_EXPONENTIAL},   {"ldexp", FP_RULE_EXPONENTIAL},
    {"power", FP_RULE_POWER},        {"float_power", FP_RULE_POWER},
};

int npy_fp_rule(PyUFuncObject *ufunc, PyArray_DTypeMeta *signature[]) {
    if (ufunc->core_enabled || !ufunc->name || ufunc->nin < 1 || ufunc->nin > 2 || ufunc->nargs > MAX_OPERANDS) {
        return FP_RULE_NONE;
    }
    if (!is_inexact(signature[0]->type_num) || !is_inexact(signature[ufunc->nin]->type_num)) return FP_RULE_NONE;
    for (size_t i = 0; i < Py_ARRAY_LENGTH(RULES); i++) {
        if (strcmp(ufunc->name, RULES[i].name) == 0) return RULES[i].rule;
    }
    return FP_RULE_PLAIN;
}

static int can_underflow(int rule) { return npy_fp_underflow_is_wanted && rule >= FP_RULE_DIVIDE; }

/* The arguments are sets of kinds. For a function of one operand, `first` and `last` are the same. */
static int errors_of_kinds(int rule, int first, int last, int result) {
    int operands = first | last;
    if (operands & KIND_NAN) return 0;
    int errors = result & KIND_NAN ? NPY_FPE_INVALID : 0;
    if (operands & KIND_INFINITE) return errors;
    if (result & KIND_INFINITE) {
        int divides = rule == FP_RULE_DIVIDE || rule == FP_RULE_FLOOR_DIVIDE;
        int is_pole = rule == FP_RULE_LOGARITHM || (divides && last & KIND_ZERO) ||
                      (rule == FP_RULE_POWER && first & KIND_ZERO);
        errors |= is_pole ? NPY_FPE_DIVIDEBYZERO : NPY_FPE_OVERFLOW;
    }
    if (can_underflow(rule) && result & (KIND_ZERO | KIND_SUBNORMAL) && !(operands & KIND_ZERO)) {
        errors |= NPY_FPE_UNDERFLOW;
    }
    return errors;
}

/* A subnormal product or quotient that lost no digits is no underflow. A long double holds these products exactly. */
static int is_exact(int rule, int type, const char *first, const char *last, const char *result) {
    if (type != NPY_FLOAT && type != NPY_DOUBLE && type != NPY_HALF) return 0;
    long double left = real_value(type, first), right = real_value(type, last), value = real_value(type, result);
    if (rule == FP_RULE_DIVIDE) return value * right == (first == last ? 1 : left);
    return rule == FP_RULE_MULTIPLY && left * right == value;
}

int npy_fp_scalar_errors(int rule, int type, const void *left, const void *right, const void *result) {
    int kind = kind_of(type, result);
    if (kind == KIND_NORMAL) return 0;
    int errors = errors_of_kinds(rule, kind_of(type, left), kind_of(type, right), kind);
    return errors == NPY_FPE_UNDERFLOW && is_exact(rule, type, left, right, result) ? 0 : errors;
}

static void raise_flags(int errors) {
    if (errors & NPY_FPE_INVALID) npy_set_floatstatus_invalid();
    if (errors & NPY_FPE_DIVIDEBYZERO) npy_set_floatstatus_divbyzero();
    if (errors & NPY_FPE_OVERFLOW) npy_set_floatstatus_overflow();
    if (errors & NPY_FPE_UNDERFLOW) npy_set_floatstatus_underflow();
}

static int errors_of_run(int rule, Run first, Run last, Run result, npy_intp count) {
    if (!can_underflow(rule) && is_all_finite(result, count)) return 0;
    int errors = 0;
    for (npy_intp i = 0; i < count; i++) {
        int kind = kind_of(result.type, item(result, i));
        if (kind == KIND_NORMAL) continue;
        int found = errors_of_kinds(rule, kind_of(first.type, item(first, i)), kind_of(last.type, item(last, i)), kind);
        if (found == NPY_FPE_UNDERFLOW && first.type == last.type &&
            is_exact(rule, result.type, item(first, i), item(last, i), item(result, i))) {
            continue;
        }
        errors |= found;
    }
    return errors;
}

static void call_loop(PyArrayMethodObject *method, char **data, npy_intp count, const npy_intp *strides) {
    ((PyUFuncGenericFunction)method->cached_loop)(data, &count, strides, method->cached_loop_data);
}

/* A reduction is not split into blocks, which would change the rounding of a pairwise sum. */
static void reduce(PyArrayMethod_Context *context, char *const *data, npy_intp count, const npy_intp *strides) {
    int type = context->descriptors[0]->type_num, rule = context->method->float_error_rule;
    int initial = kind_of(type, data[0]);
    Run operands = {context->descriptors[1]->type_num, data[1], strides[1]};
    npy_clongdouble only;
    if (count == 1 && data[1] == data[0]) operands.data = memcpy(&only, data[1], context->descriptors[1]->elsize);
    call_loop(context->method, (char **)data, count, strides);
    int result = kind_of(type, data[0]);
    if (count > 0 && initial != KIND_NAN && (result & (KIND_NAN | KIND_INFINITE) || can_underflow(rule))) {
        int kinds = kinds_of_run(operands, count);
        /* Finite terms sum to a NaN only by way of an overflow. */
        if (count > 1 && result & KIND_NAN && (rule == FP_RULE_PLAIN || rule == FP_RULE_MULTIPLY)) result |= KIND_INFINITE;
        raise_flags(errors_of_kinds(rule, initial, kinds, result));
    }
}

/* Returns a copy of the run, in the buffer. */
static Run preserve(Run run, npy_intp count, npy_intp size, char *buffer) {
    if (run.stride == size) {
        memcpy(buffer, run.data, count * size);
    } else {
        for (npy_intp i = 0; i < count; i++) memcpy(buffer + i * size, item(run, i), size);
    }
    return (Run){run.type, buffer, size};
}

void npy_fp_run_loop(PyArrayMethod_Context *context, char *const *data, npy_intp count, const npy_intp *strides) {
    PyArrayMethodObject *method = context->method;
    int inputs = method->nin, operands = inputs + method->nout, errors = 0;
    if (inputs == 2 && operands == 3 && data[0] == data[2] && strides[0] == 0 && strides[2] == 0) {
        reduce(context, data, count, strides);
        return;
    }
    _Alignas(npy_clongdouble) char buffers[2][BLOCK_BYTES];
    npy_intp largest = Py_MAX(context->descriptors[0]->elsize, context->descriptors[inputs - 1]->elsize);
    npy_intp block = BLOCK_BYTES / largest;
    for (npy_intp start = 0; start < count; start += block) {
        npy_intp length = Py_MIN(block, count - start);
        char *pointers[MAX_OPERANDS];
        Run runs[MAX_OPERANDS];
        for (int i = 0; i < operands; i++) {
            pointers[i] = data[i] + start * strides[i];
            runs[i] = (Run){context->descriptors[i]->type_num, pointers[i], strides[i]};
        }
        for (int i = 0; i < inputs; i++) {
            int is_overwritten = data[i] == data[inputs] || data[i] == data[operands - 1];
            if (is_overwritten) runs[i] = preserve(runs[i], length, context->descriptors[i]->elsize, buffers[i]);
        }
        call_loop(method, pointers, length, strides);
        for (int i = inputs; i < operands; i++) {
            errors |= errors_of_run(method->float_error_rule, runs[0], runs[inputs - 1], runs[i], length);
        }
    }
    raise_flags(errors);
}

int npy_fp_is_product(PyUFuncObject *ufunc) {
    static const char *const NAMES[] = {"matmul", "matvec", "vecmat", "vecdot"};
    for (size_t i = 0; ufunc->name && ufunc->nargs == 3 && i < Py_ARRAY_LENGTH(NAMES); i++) {
        if (strcmp(ufunc->name, NAMES[i]) == 0) return 1;
    }
    return 0;
}

static int kinds_of_array(PyArrayObject *array, int axis, const char *data) {
    int kinds = 0, axes = PyArray_NDIM(array);
    if (axes == 0) return kind_of(PyArray_TYPE(array), data);
    Run run = {PyArray_TYPE(array), data, PyArray_STRIDE(array, axis)};
    npy_intp count = PyArray_DIM(array, axis);
    if (axis == axes - 1) return is_all_finite(run, count) ? KIND_NORMAL : kinds_of_run(run, count);
    for (npy_intp i = 0; i < count; i++) kinds |= kinds_of_array(array, axis + 1, item(run, i));
    return kinds;
}

void npy_fp_check_product(PyArrayObject *left, PyArrayObject *right, PyArrayObject *result) {
    if (!is_inexact(PyArray_TYPE(result))) return;
    int kinds = kinds_of_array(result, 0, PyArray_DATA(result));
    if (kinds & (KIND_NAN | KIND_INFINITE)) {
        int first = kinds_of_array(left, 0, PyArray_DATA(left)), last = kinds_of_array(right, 0, PyArray_DATA(right));
        /* Finite operands give a NaN only by way of an overflow. */
        raise_flags(errors_of_kinds(FP_RULE_PLAIN, first, last, kinds | KIND_INFINITE));
    }
}
