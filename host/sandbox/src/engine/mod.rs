//! Making native code and keeping it: wasmtime's settings, the compiler and the code cache.

mod child;
mod code;
mod code_cache;
mod compile;
mod compiler;
mod progress;
pub(crate) mod settings;
mod signing;

pub use child::{ChildCompiler, CompileLimits, CompileOrder};
pub use code::Code;
pub use code_cache::CodeCache;
pub(crate) use code_cache::map_snapshot;
pub use compile::compile_in_this_process;
pub use compiler::{CompileOptions, Compiler, Source};
pub use progress::Progress;
pub use settings::Tier;
pub use signing::{SigningKey, VerifyingKey};
