/* Lists the functions of SQLite that CPython's `_sqlite3` calls.
 *
 * bundles/python/native/sqlite.py redirects those calls to here, from the lesser SQLite that is inside libpython. */

#include "clibs.h"

#include <sqlite3.h>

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

static PyObject *reseed(PyObject *module, PyObject *unused) {
    sqlite3_randomness(0, NULL);
    return Py_BuildValue("");
}

PyMethodDef sqlite_methods[] = {
    {"sqlite_slots", slots, METH_NOARGS},
    {"sqlite_reseed", reseed, METH_NOARGS},
    {NULL},
};
