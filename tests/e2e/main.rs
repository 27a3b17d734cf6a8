//! End-to-end tests: the real binary, real guests and real servers. A test whose name starts with
//! `fault_N` guards against the fault of that number in docs/faults.md.
#![allow(clippy::unwrap_used, reason = "tests")]

mod anywhere;
mod containers;
mod kubernetes;
mod single_process;
mod support;
