/* Gives SQLite what WASI lacks: the function's time zone, a secure seed, and locks that let connections share a file. */

#include "clibs.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* SQLite calls this in place of `localtime_r`. WASI's C library knows only UTC, while the `time` module follows TZ. */
struct tm *python_localtime(const time_t *seconds, struct tm *local) {
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *module = PyImport_ImportModule("time");
    PyObject *fields = module ? PyObject_CallMethod(module, "localtime", "L", (long long)*seconds) : NULL;
    int is_known = fields && PyArg_ParseTuple(fields, "iiiiii|iii", &local->tm_year, &local->tm_mon, &local->tm_mday,
                                              &local->tm_hour, &local->tm_min, &local->tm_sec, &local->tm_wday,
                                              &local->tm_yday, &local->tm_isdst);
    /* SQLite reads only the date and the time, and reports a failure itself. */
    local->tm_year -= 1900;
    local->tm_mon -= 1;
    PyErr_Clear();
    Py_XDECREF(fields);
    Py_XDECREF(module);
    PyGILState_Release(state);
    return is_known ? local : NULL;
}

/* SQLite would otherwise find no /dev/urandom, and seed `random()` with the time. */
static int draw_seed(sqlite3_vfs *vfs, int size, char *seed) { return getentropy(seed, size) ? 0 : size; }

/* While a database is locked, the thread that holds the lock must be able to run. */
static int sleep_in_python(sqlite3_vfs *vfs, int microseconds) {
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *module = PyImport_ImportModule("time");
    Py_XDECREF(module ? PyObject_CallMethod(module, "sleep", "d", microseconds / 1e6) : NULL);
    PyErr_Clear();
    Py_XDECREF(module);
    PyGILState_Release(state);
    return microseconds;
}

/* The numbers that SQLite gives to F_GETLK and F_UNLCK, which WASI lacks. */
enum { GET_LOCK = 12, UNLOCKED = 2 };

/* Stands in for fcntl. SQLite arbitrates between its own connections, and asks this only about other processes. */
static int grant_lock(int descriptor, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    if (command == GET_LOCK) va_arg(arguments, struct flock *)->l_type = UNLOCKED;
    va_end(arguments);
    return 0;
}

static int starts_with(const char *text, const char *start) { return text && !strncmp(text, start, strlen(start)); }

/* No other instance can reach /tmp, and none can change the package. A volume keeps the default lock, a directory that
 * admits one connection at a time. */
static int open_file(sqlite3_vfs *vfs, sqlite3_filename path, sqlite3_file *file, int flags, int *given_flags) {
    sqlite3_vfs *posix = sqlite3_vfs_find("unix");
    int is_private = starts_with(path, "/tmp/") || starts_with(path, "/userfunc/deployarchive/");
    /* Every Unix VFS has the same xOpen, and takes its kind of lock from the first argument. */
    return posix->xOpen(is_private ? posix : vfs, path, file, flags, given_flags);
}

/* SQLite calls this as it starts. */
int prepare_sqlite(const char *unused) {
    sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);
    vfs->xRandomness = draw_seed;
    vfs->xSleep = sleep_in_python;
    vfs->xOpen = open_file;
    return vfs->xSetSystemCall(vfs, "fcntl", (sqlite3_syscall_ptr)grant_lock);
}
