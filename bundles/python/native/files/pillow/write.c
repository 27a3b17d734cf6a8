/* Pillow assumes that `write` to a file takes the whole buffer, as on Linux. WASI's takes only part of a large one,
 * which would cut the image short. The linker's --wrap sends Pillow's calls here. */

#include <unistd.h>

ssize_t __real_write(int descriptor, const void *data, size_t size);

ssize_t __wrap_write(int descriptor, const char *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = __real_write(descriptor, data + done, size - done);
        if (written < 0) return -1;
        done += written;
    }
    return size;
}
