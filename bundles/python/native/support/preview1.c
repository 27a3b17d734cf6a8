/* The functions of WASI preview 1 that Rust calls directly, rather than through the C library. */
#include <errno.h>
#include <stdint.h>
#include <unistd.h>

/* This is the most that `getentropy` returns at once. */
#define ENTROPY_BYTES 256

/* No state is kept, so instances of one snapshot never draw the same bytes. */
__attribute__((export_name("wasi_snapshot_preview1.random_get"))) int preview1_random_get(uint8_t *buffer, size_t size) {
    while (size > 0) {
        size_t count = size < ENTROPY_BYTES ? size : ENTROPY_BYTES;
        if (getentropy(buffer, count) != 0) return errno;
        buffer += count;
        size -= count;
    }
    return 0;
}
