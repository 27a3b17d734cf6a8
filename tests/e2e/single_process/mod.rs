//! What needs a server to itself: its flags, its files, or its restarts.

mod dev;
mod restart;
mod s3;
mod settings;
