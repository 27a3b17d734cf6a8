//! Compiled code put to work: builders, and the guests that answer HTTP.

mod builder;
mod cgi;
mod command;
mod instance;
mod request;
mod server;
mod spare;

pub use builder::BuilderProgram;
pub use instance::Instance;
pub use request::ReceivedRequest;
pub use server::ServerProgram;
