/* Replaces the C library's header, which refuses to compile without WebAssembly's exception instructions. */

#pragma once

typedef struct {
    /* The call of the function that filled this buffer, and which of its setjmps did. */
    void *invocation;
    int label;
} jmp_buf[1];

__attribute__((returns_twice)) int setjmp(jmp_buf buffer);
_Noreturn void longjmp(jmp_buf buffer, int value);
