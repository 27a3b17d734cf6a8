/* The names that LLVM's Emscripten-style lowering of setjmp and longjmp refers to. */

#include "setjmp.h"

/* The buffer of the longjmp that is under way, if one is. The function that called setjmp clears it. */
void *__THREW__;
int __threwValue;

void emscripten_longjmp(jmp_buf buffer, int value) {
    __THREW__ = buffer;
    __threwValue = value ? value : 1;
}

void __wasm_setjmp(jmp_buf buffer, int label, void *invocation) {
    buffer->invocation = invocation;
    buffer->label = label;
}

int __wasm_setjmp_test(jmp_buf buffer, void *invocation) { return buffer->invocation == invocation ? buffer->label : 0; }

static int second_result;

void setTempRet0(int value) { second_result = value; }

int getTempRet0(void) { return second_result; }
