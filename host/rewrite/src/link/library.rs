//! A shared library that a package adds to its loader.

use anyhow::{Context, Result, ensure};
use wasmparser::{MemInfo, Parser};

use super::interface::Interface;
use crate::survey::Survey;

const NOT_A_LIBRARY: &str = "it is not a WebAssembly shared library; link it with `wasm-ld -shared`";

pub struct Library<'a> {
    pub survey: Survey<'a>,
    /// The interface of the rewritten module.
    pub interface: Interface,
    pub room: MemInfo,
}

impl<'a> Library<'a> {
    /// Also returns the rewritten module.
    pub fn parse(module: &'a [u8]) -> Result<(Self, Vec<u8>)> {
        ensure!(Parser::is_core_wasm(module), NOT_A_LIBRARY);
        let survey = Survey::of_relocatable(module)?;
        ensure!(survey.memory.is_none(), NOT_A_LIBRARY);
        let rewritten = survey.rewritten().finish();
        let interface = Interface::of(&rewritten)?;
        let room = interface.room.context(NOT_A_LIBRARY)?;
        let fits = |&(offset, bytes): &(i32, &[u8])| {
            u64::from(offset.cast_unsigned()) + bytes.len() as u64 <= room.memory_size.into()
        };
        ensure!(survey.data.iter().all(fits), "its data is larger than it declares");
        Ok((Self { survey, interface, room }, rewritten))
    }
}

/// Returns the library as a linked loader imports it: without its data or its start. It holds no address, so its
/// compiled code serves every function that has it.
pub fn rewrite_library(module: &[u8]) -> Result<Vec<u8>> {
    Library::parse(module).map(|(_, rewritten)| rewritten)
}
