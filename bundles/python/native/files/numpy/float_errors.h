/* WebAssembly has no floating-point status flags, so numpy's errors are inferred from operands and results. */
#pragma once

#include "numpy/ndarraytypes.h"
#include "numpy/ufuncobject.h"

/* Under every rule, a NaN made from no NaN is invalid, and an infinity made from finite operands is an overflow. */
enum {
    FP_RULE_NONE,
    FP_RULE_PLAIN,
    /* An infinity is a division by zero instead. */
    FP_RULE_LOGARITHM,
    /* An infinity is a division by zero if the divisor, which is the last operand, is zero. */
    FP_RULE_FLOOR_DIVIDE,
    /* The rules from here on can also underflow. */
    FP_RULE_DIVIDE,
    FP_RULE_MULTIPLY,
    FP_RULE_EXPONENTIAL,
    /* An infinity is a division by zero if the base is zero. */
    FP_RULE_POWER,
};

/* The rules of the operators in scalarmath.c.src. */
#define FP_RULE_OF_add FP_RULE_PLAIN
#define FP_RULE_OF_subtract FP_RULE_PLAIN
#define FP_RULE_OF_remainder FP_RULE_PLAIN
#define FP_RULE_OF_multiply FP_RULE_MULTIPLY
#define FP_RULE_OF_true_divide FP_RULE_DIVIDE
#define FP_RULE_OF_floor_divide FP_RULE_FLOOR_DIVIDE
#define FP_RULE_OF_divmod FP_RULE_FLOOR_DIVIDE

/* Underflow is ignored by default, and looking for it slows arrays that hold zeros. This is set once it is asked for. */
extern NPY_NO_EXPORT int npy_fp_underflow_is_wanted;

/* Returns the rule for an element-wise ufunc's loop with these types. */
NPY_NO_EXPORT int npy_fp_rule(PyUFuncObject *ufunc, PyArray_DTypeMeta *signature[]);

/* Runs the method's cached loop, and sets the flags. */
NPY_NO_EXPORT void npy_fp_run_loop(PyArrayMethod_Context *context, char *const *data, npy_intp count,
                                   const npy_intp *strides);

/* Returns the NPY_FPE flags of one operation, whose operands and result have the same type. */
NPY_NO_EXPORT int npy_fp_scalar_errors(int rule, int type, const void *left, const void *right, const void *result);

NPY_NO_EXPORT int npy_fp_is_product(PyUFuncObject *ufunc);

/* Sets the flags for a product of matrices or vectors. Each operand is judged as a whole. */
NPY_NO_EXPORT void npy_fp_check_product(PyArrayObject *left, PyArrayObject *right, PyArrayObject *result);
