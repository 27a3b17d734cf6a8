//! What the JavaScript builder and loader agree on: how imports resolve, and the file in which
//! the builder leaves compiled modules. A module's id is its path within the package.

pub mod addons;
pub mod bytecode;
mod pack;
mod resolve;
pub mod stack;

pub use pack::{
    Blob, Format, Import, ImportKind, Mapping, ModuleRecord, PACK_DIRECTORY, Pack, PackWriter, source_place,
};
pub use resolve::{Resolver, Rooted};

pub const SCRIPT_EXTENSIONS: [&str; 6] = [".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"];
/// The prefix of the ids of Node's built-in modules.
pub const BUILTIN: &str = "node:";

pub fn is_typescript(id: &str) -> bool {
    id.ends_with("ts") && is_script(id)
}

pub fn is_script(id: &str) -> bool {
    let is_declaration = [".d.ts", ".d.mts", ".d.cts"].iter().any(|ending| id.ends_with(ending));
    !is_declaration && SCRIPT_EXTENSIONS.iter().any(|extension| id.ends_with(extension))
}

pub fn is_dependency(id: &str) -> bool {
    id.split('/').any(|segment| segment == "node_modules")
}

/// The directory and the name of the innermost dependency that holds a path.
pub fn package_of(id: &str) -> Option<(&str, &str)> {
    let start = id.rfind("node_modules/")? + "node_modules/".len();
    let slashes = usize::from(id[start..].starts_with('@'));
    let end = id[start..].match_indices('/').nth(slashes).map_or(id.len(), |(offset, _)| start + offset);
    Some((&id[..end], &id[start..end]))
}

/// A file's text, as editors save it: with or without a byte-order mark, in UTF-8 or UTF-16.
pub fn decode_source(bytes: &[u8]) -> String {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [1..0x80, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..0x80, ..] => utf16(bytes, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    }
}
