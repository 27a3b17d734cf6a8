//! The module's functions, in CPython's stable ABI. `_kdf.pyi` gives their signatures.

#![expect(unsafe_code, reason = "it is called by CPython, and calls it")]

use core::{
    ffi::{CStr, c_char, c_int, c_void},
    ptr::{null, null_mut},
    slice,
};

use crate::derive;

type Object = *mut c_void;
type Function = unsafe extern "C" fn(module: Object, arguments: Object) -> Object;

/// `PyMethodDef`
#[repr(C)]
struct Method {
    name: *const c_char,
    function: Option<Function>,
    flags: c_int,
    documentation: *const c_char,
}

const METH_VARARGS: c_int = 1;

unsafe extern "C" {
    static PyExc_ValueError: Object;

    fn PyArg_ParseTuple(arguments: Object, format: *const c_char, ...) -> c_int;
    fn PyBytes_AsString(bytes: Object) -> *mut u8;
    fn PyBytes_FromStringAndSize(content: *const u8, length: isize) -> Object;
    fn PyErr_SetString(kind: Object, message: *const c_char);
    fn PyModule_Create2(definition: *mut Module, version: c_int) -> Object;
    fn Py_DecRef(object: Object);
}

/// `PyModuleDef`
#[repr(C)]
struct Module {
    /// `PyModuleDef_Base`: a reference count, and fields that CPython fills in.
    base: [usize; 5],
    name: *const c_char,
    documentation: *const c_char,
    state_size: isize,
    methods: *const Method,
    slots_and_hooks: [usize; 4],
}

/// `PYTHON_ABI_VERSION`
const STABLE_ABI: c_int = 3;

const fn method(name: &'static CStr, function: Function) -> Method {
    Method { name: name.as_ptr(), function: Some(function), flags: METH_VARARGS, documentation: null() }
}

const END: Method = Method { name: null(), function: None, flags: 0, documentation: null() };
const METHODS: &[Method] = &[method(c"pbkdf2", pbkdf2), method(c"scrypt", scrypt), END];

static mut MODULE: Module = Module {
    base: [1, 0, 0, 0, 0],
    name: c"_kdf".as_ptr(),
    documentation: null(),
    state_size: 0,
    methods: METHODS.as_ptr(),
    slots_and_hooks: [0; 4],
};

#[unsafe(no_mangle)]
unsafe extern "C" fn PyInit__kdf() -> Object {
    // SAFETY: The definition lasts for ever, and only CPython uses it.
    unsafe { PyModule_Create2(&raw mut MODULE, STABLE_ABI) }
}

/// What the formats `y#` and `s#` write: the content of an argument, which lasts as long as the call.
struct Bytes(*const u8, usize);

impl Bytes {
    const UNSET: Self = Self(null(), 0);

    /// # Safety
    /// `PyArg_ParseTuple` has set both fields during this call.
    unsafe fn get(&self) -> &[u8] {
        // SAFETY: The caller promises it.
        unsafe { slice::from_raw_parts(self.0, self.1) }
    }
}

unsafe extern "C" fn pbkdf2(_: Object, arguments: Object) -> Object {
    let [mut hash, mut password, mut salt] = [Bytes::UNSET; 3];
    let (mut iterations, mut length) = (0u32, 0isize);
    // SAFETY: Each pointer has the type that its place in the format asks for, and they are read only after success.
    unsafe {
        let parsed = PyArg_ParseTuple(
            arguments,
            c"s#y#y#In".as_ptr(),
            &raw mut hash.0,
            &raw mut hash.1,
            &raw mut password.0,
            &raw mut password.1,
            &raw mut salt.0,
            &raw mut salt.1,
            &raw mut iterations,
            &raw mut length,
        );
        if parsed == 0 {
            return null_mut();
        }
        new_key(length, |key| derive::pbkdf2(hash.get(), password.get(), salt.get(), iterations, key))
    }
}

unsafe extern "C" fn scrypt(_: Object, arguments: Object) -> Object {
    let [mut password, mut salt] = [Bytes::UNSET; 2];
    let (mut log_n, mut r, mut p, mut length) = (0u8, 0u32, 0u32, 0isize);
    // SAFETY: As in `pbkdf2`.
    unsafe {
        let parsed = PyArg_ParseTuple(
            arguments,
            c"y#y#bIIn".as_ptr(),
            &raw mut password.0,
            &raw mut password.1,
            &raw mut salt.0,
            &raw mut salt.1,
            &raw mut log_n,
            &raw mut r,
            &raw mut p,
            &raw mut length,
        );
        if parsed == 0 {
            return null_mut();
        }
        new_key(length, |key| derive::scrypt(password.get(), salt.get(), log_n, r, p, key))
    }
}

/// Returns the `bytes` that `fill` writes, or null with an exception set.
fn new_key(length: isize, fill: impl FnOnce(&mut [u8]) -> Option<()>) -> Object {
    // SAFETY: CPython refuses a negative length. A new `bytes` is ours to write until we return it.
    unsafe {
        let key = PyBytes_FromStringAndSize(null(), length);
        if key.is_null() {
            return key;
        }
        let content = PyBytes_AsString(key);
        content.write_bytes(0, length.cast_unsigned());
        if fill(slice::from_raw_parts_mut(content, length.cast_unsigned())).is_none() {
            Py_DecRef(key);
            PyErr_SetString(PyExc_ValueError, c"no key can be derived with these parameters".as_ptr());
            return null_mut();
        }
        key
    }
}
