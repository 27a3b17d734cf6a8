//! What must hold wherever the platform runs. Each test has a namespace to itself.

mod api;
mod builds;
mod calls;
mod command_line;
mod configuration;
mod environments;
mod go;
mod insight;
mod isolation;
mod javascript;
mod leftover_work;
mod libraries;
mod limits;
mod local_time;
mod node_library;
mod programs;
pub mod python;
mod rollouts;
mod routing;
mod snapshots;
mod specs;
pub mod storage;
mod timers;
mod updates;
mod upload_errors;
mod wasm;
mod zips;
