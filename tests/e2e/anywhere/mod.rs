//! What must hold wherever the platform runs. Each test has a namespace to itself.

mod api;
mod builds;
mod command_line;
mod environments;
mod go;
mod javascript;
mod limits;
mod node_library;
pub mod python;
mod routing;
pub mod storage;
mod updates;
mod upload_errors;
mod wasm;
mod zips;
