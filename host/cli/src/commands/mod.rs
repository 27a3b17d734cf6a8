//! The commands, one module for each noun.

pub mod backup;
pub mod canary;
pub mod check;
mod common;
pub mod data;
pub mod dev;
pub mod environment;
pub mod function;
pub mod internal;
mod local_server;
pub mod mqtrigger;
pub mod package;
pub mod route;
pub mod spec;
pub mod storage;
pub mod timer;
pub mod token;
pub mod topic;
