//! What needs a server to itself: its flags, its files, or its restarts.

mod backups;
mod connections;
mod crashes;
mod databases;
mod dev;
mod go;
mod go_network;
mod go_proxy;
mod inputs;
mod javascript_headers;
mod languages;
mod manual;
mod memory;
pub mod npm;
mod operating;
mod outgoing;
mod pypi;
mod quotas;
mod restart;
mod rogues;
mod s3;
mod settings;
mod snapshots;
mod stalls;
mod tenants;
mod under_node;
mod under_python;
