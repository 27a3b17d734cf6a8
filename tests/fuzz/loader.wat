;; The seed of the snapshot target: a small loader that has each thing that the rewriter changes.
(component
  (core module $main
    (memory (export "memory") 1)
    (table 1 funcref)
    (global $count (mut i32) (i32.const 0))
    (global (mut f64) (f64.const 1))
    (data (i32.const 16) "active")
    (data "passive")
    (func $start (global.set $count (i32.const 1)))
    (start $start)
    (func (export "__wasilibc_reset_preopens"))
    (func (export "suspend") (result i32) (global.get $count)))
  (core module $adapter
    (import "env" "memory" (memory 1))
    (global (mut i64) (i64.const 0))
    (func (export "reset_adapter_state")))
  (core instance $main (instantiate $main))
  (core instance $env (export "memory" (memory $main "memory")))
  (core instance (instantiate $adapter (with "env" (instance $env))))
  (func $suspend (result bool) (canon lift (core func $main "suspend")))
  (instance $snapshots (export "suspend" (func $suspend)))
  (export "scission:runtime/snapshots@1.0.0" (instance $snapshots)))
