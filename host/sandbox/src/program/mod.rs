//! Compiled code put to work: builders, and the guests that answer HTTP.

mod builder;
mod cgi;
mod command;
mod instance;
mod linking;
mod request;
mod server;
mod spare;

pub use builder::BuilderProgram;
pub use instance::Instance;
pub use linking::Linkage;
pub use request::ReceivedRequest;
pub use server::ServerProgram;
