//! What needs a server to itself: its flags, its files, or its restarts.

mod databases;
mod dev;
mod go;
mod go_proxy;
pub mod npm;
mod operating;
mod outgoing;
mod pypi;
mod restart;
mod s3;
mod settings;
mod under_node;
mod under_python;
