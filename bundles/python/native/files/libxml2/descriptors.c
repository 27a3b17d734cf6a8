/* libxml2 gives zlib a copy of a file's descriptor, and each closes its own. WASI has no dup, so this counts the owners
 * of the one descriptor. The linker's --wrap sends both functions' calls here. */

#include <errno.h>
#include <stdlib.h>

int __real_close(int descriptor);

static struct copy {
    int descriptor;
    struct copy *next;
} *copies;

int __wrap_dup(int descriptor) {
    struct copy *copy = malloc(sizeof *copy);
    if (!copy) return errno = ENOMEM, -1;
    *copy = (struct copy){descriptor, copies};
    copies = copy;
    return descriptor;
}

int __wrap_close(int descriptor) {
    for (struct copy **link = &copies, *copy; (copy = *link); link = &copy->next)
        if (copy->descriptor == descriptor) {
            *link = copy->next;
            free(copy);
            return 0;
        }
    return __real_close(descriptor);
}
