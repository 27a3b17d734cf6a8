//! Keys: reading, writing and making them.

mod encryption;
mod export;
mod generate;
mod import;
mod parsed;
mod parts;

pub use encryption::Protection;
pub use export::export;
pub use generate::generate;
pub use import::import;
pub use parsed::{Container, Half, Key};
pub use parts::{Parts, from_parts, to_parts};
