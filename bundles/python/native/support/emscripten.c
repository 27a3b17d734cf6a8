/* What Emscripten's C library has and WASI's lacks. The builder renames an import that differs to `em_NAME`. */
#include <math.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* A clock is a number for Emscripten, where 0 is the real time, and a pointer for WASI. */
int em_clock_gettime(int clock, struct timespec *now) {
    return clock_gettime(clock ? CLOCK_MONOTONIC : CLOCK_REALTIME, now);
}

/* With one thread, nothing waits on a condition variable, so its clock does not matter. */
int em_pthread_condattr_setclock(void *attributes, int clock) { return 0; }

/* WASI's `struct tm` has one more field. */
void *em_localtime_r(const time_t *time, void *result) {
    struct tm full;
    return localtime_r(time, &full) ? memcpy(result, &full, offsetof(struct tm, __tm_nsec)) : NULL;
}

int fiprintf(FILE *file, const char *format, ...) {
    va_list values;
    va_start(values, format);
    int written = vfprintf(file, format, values);
    va_end(values);
    return written;
}

int __signbitl(long double x) { return __builtin_signbit(x); }

int __fpclassifyl(long double x) { return fpclassify(x); }
