/* Gives SQLite the function's time zone and a secure seed, and lists the functions that CPython's `_sqlite3` calls.
 *
 * bundles/python/native/sqlite.py redirects those calls to here, from the lesser SQLite that is inside libpython. */

#include "clibs.h"

#include <sqlite3.h>
#include <time.h>
#include <unistd.h>

#define API(name) {"sqlite3_" #name, sqlite3_##name}

static const struct {
    const char *name;
    void *function;
} FUNCTIONS[] = {
    API(aggregate_context), API(backup_finish), API(backup_init), API(backup_pagecount), API(backup_remaining),
    API(backup_step), API(bind_blob), API(bind_double), API(bind_int64), API(bind_null), API(bind_parameter_count),
    API(bind_parameter_name), API(bind_text), API(blob_bytes), API(blob_close), API(blob_open), API(blob_read),
    API(blob_write), API(busy_timeout), API(changes), API(close), API(close_v2), API(column_blob), API(column_bytes),
    API(column_count), API(column_decltype), API(column_double), API(column_int64), API(column_name), API(column_text),
    API(column_type), API(complete), API(context_db_handle), API(create_collation_v2), API(create_function_v2),
    API(create_window_function), API(data_count), API(db_config), API(db_handle), API(deserialize), API(errcode),
    API(errmsg), API(errstr), API(exec), API(expanded_sql), API(extended_errcode), API(finalize), API(free),
    API(get_autocommit), API(initialize), API(interrupt), API(last_insert_rowid), API(libversion),
    API(libversion_number), API(limit), API(malloc64), API(open_v2), API(prepare_v2), API(progress_handler), API(reset),
    API(result_blob), API(result_double), API(result_error), API(result_error_nomem), API(result_error_toobig),
    API(result_int64), API(result_null), API(result_text), API(serialize), API(set_authorizer), API(shutdown),
    API(sleep), API(step), API(stmt_busy), API(stmt_readonly), API(stricmp), API(threadsafe), API(total_changes),
    API(trace_v2), API(user_data), API(value_blob), API(value_bytes), API(value_double), API(value_int64),
    API(value_text), API(value_type),
};

/* A pointer to a function is its slot in the table. */
static PyObject *slots(PyObject *module, PyObject *unused) {
    PyObject *found = Py_BuildValue("{}");
    for (size_t index = 0; found && index < sizeof FUNCTIONS / sizeof *FUNCTIONS; index++) {
        PyObject *slot = Py_BuildValue("n", (Py_ssize_t)FUNCTIONS[index].function);
        if (!slot || PyDict_SetItemString(found, FUNCTIONS[index].name, slot) < 0) Py_CLEAR(found);
        Py_XDECREF(slot);
    }
    return found;
}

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

/* SQLite calls this as it starts. It would otherwise find no /dev/urandom, and seed `random()` with the time. */
int prepare_sqlite(const char *unused) {
    sqlite3_vfs_find(NULL)->xRandomness = draw_seed;
    sqlite3_vfs_find(NULL)->xSleep = sleep_in_python;
    return SQLITE_OK;
}

static PyObject *reseed(PyObject *module, PyObject *unused) {
    sqlite3_randomness(0, NULL);
    return Py_BuildValue("");
}

PyMethodDef sqlite_methods[] = {
    {"sqlite_slots", slots, METH_NOARGS},
    {"sqlite_reseed", reseed, METH_NOARGS},
    {NULL},
};
