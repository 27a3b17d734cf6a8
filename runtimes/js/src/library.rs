//! The library's bytecode. Only the modules that most functions need are in the loader's memory, and so in every snapshot.
//! The others are in a file of the bundle.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
};

use rquickjs::{Ctx, Exception, Function, Result};
use scission_js_modules::bytecode::Script;

use crate::values::throw;

const FILE: &str = "/env/library.pack";

enum Bytecode {
    Embedded(&'static [u8]),
    Packed { offset: u32, length: u32 },
}

/// Sorted by id.
static MODULES: &[(&str, Bytecode)] = include!(concat!(env!("OUT_DIR"), "/library.rs"));

/// Returns the function that runs a module.
pub fn module<'js>(ctx: &Ctx<'js>, id: &str) -> Result<Function<'js>> {
    let Ok(index) = MODULES.binary_search_by_key(&id, |(id, _)| id) else {
        let message = format!("Scission's nodejs environment does not have the module '{id}'");
        return Err(throw(ctx, "ERR_UNKNOWN_BUILTIN_MODULE", message));
    };
    match MODULES[index].1 {
        Bytecode::Embedded(bytes) => Script::read(ctx, bytes),
        Bytecode::Packed { offset, length } => {
            let unreadable = |error| Exception::throw_message(ctx, &format!("cannot read '{id}' from {FILE}: {error}"));
            Script::read(ctx, &read(offset, length).map_err(unreadable)?)
        }
    }?
    .into_function()
}

/// Closes the file again, since an open one would rule out a snapshot.
fn read(offset: u32, length: u32) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(FILE)?, vec![0; length as usize]);
    file.seek(SeekFrom::Start(offset.into()))?;
    file.read_exact(&mut bytes).map(|()| bytes)
}
