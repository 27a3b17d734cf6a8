/* What Emscripten's C library has and WASI's lacks. The builder renames an import that differs to `em_NAME`. */
#include <Python.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* Emscripten numbers its clocks as Linux does, and WASI has pointers. */
enum { EM_CLOCK_REALTIME = 0, EM_CLOCK_REALTIME_COARSE = 5 };
#define EM_CLOCKS_PER_SEC 1000000

/* WASI's `struct tm` has one more field. */
#define EM_TM_SIZE offsetof(struct tm, __tm_nsec)

/* In both, the clocks of CPU time count waiting too. */
int em_clock_gettime(int clock, struct timespec *now) {
    int is_real = clock == EM_CLOCK_REALTIME || clock == EM_CLOCK_REALTIME_COARSE;
    return clock_gettime(is_real ? CLOCK_REALTIME : CLOCK_MONOTONIC, now);
}

int em_clock(void) {
    struct timespec now;
    if (clock_gettime(CLOCK_MONOTONIC, &now) != 0) return -1;
    return now.tv_sec * EM_CLOCKS_PER_SEC + now.tv_nsec / (1000000000 / EM_CLOCKS_PER_SEC);
}

/* The builder refuses timed waits on a condition variable, so its clock does not matter. */
int em_pthread_condattr_setclock(void *attributes, int clock) { return 0; }

void *em_gmtime_r(const time_t *time, void *result) {
    struct tm full;
    return gmtime_r(time, &full) ? memcpy(result, &full, EM_TM_SIZE) : NULL;
}

/* Sets the fields that depend on the time zone. Only Python's `time.localtime` knows it, and the C library does not. */
static int find_zone(time_t time, struct tm *zone) {
    static char name[16];
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *pending = PyErr_GetRaisedException();
    PyObject *localtime = PyImport_ImportModuleAttrString("time", "localtime");
    PyObject *local = localtime ? PyObject_CallFunction(localtime, "L", time) : NULL;
    if (local) {
        /* These are the positions of tm_isdst, tm_zone and tm_gmtoff. */
        zone->tm_isdst = PyLong_AsLong(PyStructSequence_GetItem(local, 8));
        strlcpy(name, PyUnicode_AsUTF8(PyStructSequence_GetItem(local, 9)) ?: "", sizeof name);
        zone->__tm_zone = name;
        zone->__tm_gmtoff = PyLong_AsLong(PyStructSequence_GetItem(local, 10));
    }
    int is_found = !PyErr_Occurred();
    Py_XDECREF(local);
    Py_XDECREF(localtime);
    PyErr_SetRaisedException(pending);
    PyGILState_Release(state);
    return is_found;
}

void *em_localtime_r(const time_t *time, void *result) {
    struct tm zone, full;
    if (!find_zone(*time, &zone) || !gmtime_r(&(time_t){*time + zone.__tm_gmtoff}, &full)) {
        errno = EOVERFLOW;
        return NULL;
    }
    full.tm_isdst = zone.tm_isdst;
    full.__tm_gmtoff = zone.__tm_gmtoff;
    full.__tm_zone = zone.__tm_zone;
    return memcpy(result, &full, EM_TM_SIZE);
}

/* Emscripten's compiler calls these smaller versions of `fprintf` and `sprintf` where it can. */
int fiprintf(FILE *file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vfprintf(file, format, arguments);
    va_end(arguments);
    return length;
}

int siprintf(char *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsprintf(text, format, arguments);
    va_end(arguments);
    return length;
}

int __small_fprintf(FILE *file, const char *format, ...) __attribute__((alias("fiprintf")));
int __small_sprintf(char *text, const char *format, ...) __attribute__((alias("siprintf")));

int __signbitl(long double x) { return __builtin_signbit(x); }

int __fpclassifyl(long double x) { return fpclassify(x); }
