;; The extension module `probe._fast`, with exception handlers as Emscripten writes them. Its `run` returns 42 for a
;; false value, and throws for a true one. A test replaces `sched_yield`, or the line that begins with `;; while loading`.
(module
  (@dylink.0 (mem-info (memory 128 2) (table 1 0)))
  (import "env" "memory" (memory 0))
  (import "env" "__indirect_function_table" (table 0 funcref))
  (import "env" "__memory_base" (global $base i32))
  (import "env" "__table_base" (global $slots i32))
  (import "env" "__cpp_exception" (tag $exception (param i32)))
  (import "env" "PyLong_FromLong" (func $long (param i32) (result i32)))
  (import "env" "PyModuleDef_Init" (func $define (param i32) (result i32)))
  (import "env" "PyObject_IsTrue" (func $is_true (param i32) (result i32)))
  (import "env" "_Unwind_RaiseException" (func $throw (param i32) (result i32)))
  (import "env" "getentropy" (func $getentropy (param i32 i32) (result i32)))
  (import "env" "sched_yield" (func (result i32)))
  (import "env" "siprintf" (func (param i32 i32 i32) (result i32)))
  (import "env" "sprintf" (func (param i32 i32 i32) (result i32)))
  (data (global.get $base) "_fast\00run\00")
  (elem (global.get $slots) $run)

  (func $run (param $module i32) (param $value i32) (result i32)
    try (result i32)
      try
        (if (call $is_true (local.get $value)) (then (drop (call $throw (i32.const 0)))))
      delegate 0
      (block (result i32) (br_table 0 1 (i32.const 42) (i32.const 1)))
    catch $exception
      try (result i32)
        (block (br_table 0 0 (i32.const 11)))
        rethrow 1
      catch_all
        (i32.const 7)
      end
      i32.add
    catch_all
      (i32.const 25)
    end
    call $long)

  ;; The method's definition is at 16, and the module's at 48.
  (func (export "PyInit__fast") (result i32)
    ;; while loading: (drop (call $getentropy (i32.add (global.get $base) (i32.const 112)) (i32.const 16)))
    (i32.store offset=16 (global.get $base) (i32.add (global.get $base) (i32.const 6)))
    (i32.store offset=20 (global.get $base) (global.get $slots))
    (i32.store offset=24 (global.get $base) (i32.const 8 (; METH_O ;)))
    (i32.store offset=68 (global.get $base) (global.get $base))
    (i32.store offset=80 (global.get $base) (i32.add (global.get $base) (i32.const 16)))
    (call $define (i32.add (global.get $base) (i32.const 48)))))
