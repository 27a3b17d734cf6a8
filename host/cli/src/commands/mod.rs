//! The commands, one module for each noun.

mod common;
pub mod dev;
pub mod environment;
mod environment_file;
pub mod function;
mod function_call;
mod function_image;
mod function_write;
pub mod internal;
pub mod package;
pub mod route;
pub mod storage;
