//! The commands, one module for each noun.

pub mod backup;
pub mod check;
mod common;
pub mod data;
pub mod dev;
pub mod environment;
mod environment_bundle;
mod environment_verify;
pub mod function;
mod function_call;
mod function_describe;
mod function_image;
mod function_log;
mod function_mounts;
mod function_rollback;
mod function_settings;
mod function_write;
pub mod internal;
pub mod package;
pub mod route;
pub mod spec;
pub mod storage;
pub mod timer;
pub mod token;
