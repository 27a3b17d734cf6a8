/* WebAssembly code cannot unwind here, so a C++ exception or a Rust panic stops the instance, with a line in its log.
 * Nothing here may refer to the C++ libraries, which are only linked into functions that need them. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* These layouts are those of the Itanium C++ ABI. Only the type of a class with a single base has `base`. */
struct type_info {
    const struct type_info *const *vtable;
    const char *name;
    const struct type_info *base;
};

struct exception {
    const struct {
        void *destructors[2];
        const char *(*what)(const struct exception *);
    } *vtable;
};

static _Noreturn void stop(const char *event, const char *detail) {
    fprintf(stderr, "a native extension %s, which cannot be caught in WebAssembly and stops the instance%s%s\n", event,
            detail ? ": " : "", detail ? detail : "");
    abort();
}

static bool is_standard_exception(const struct type_info *type) {
    while (strcmp(type->vtable[-1]->name, "N10__cxxabiv120__si_class_type_infoE") == 0) type = type->base;
    return strcmp(type->name, "St9exception") == 0;
}

void *__cxa_allocate_exception(size_t size) {
    void *exception = malloc(size);
    if (!exception) stop("threw a C++ exception", "out of memory");
    return exception;
}

void __cxa_free_exception(void *exception) { free(exception); }

void __cxa_throw(const struct exception *exception, const struct type_info *type, void *destructor) {
    char other[200];
    snprintf(other, sizeof other, "its type has the mangled name %s", type->name);
    stop("threw a C++ exception", is_standard_exception(type) ? exception->vtable->what(exception) : other);
}

void __cxa_rethrow(void) { stop("threw a C++ exception", NULL); }

/* Rust has already printed the panic's message. */
int _Unwind_RaiseException(void *exception) { stop("panicked", NULL); }

/* Handlers refer to the rest, but never run, since nothing returns from a throw. */
void *__cxa_begin_catch(void *exception) { abort(); }
void __cxa_end_catch(void) { abort(); }
void _Unwind_DeleteException(void *exception) { abort(); }
int _Unwind_CallPersonality(void *exception) { abort(); }
int __wasm_lpad_context[3];
