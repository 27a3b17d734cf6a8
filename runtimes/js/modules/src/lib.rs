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

pub const SCRIPT_EXTENSIONS: [&str; 8] = [".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".tsx", ".jsx"];
/// The prefix of the ids of Node's built-in modules.
pub const BUILTIN: &str = "node:";
/// The library's module that compiled TypeScript calls. Stored packages import it, so it keeps its members for good.
pub const COMPILER_HELPERS: &str = "node:compiler/helpers";
/// The words that mark a tool's configuration or a test, as in `jest.config.js`.
const TOOLS_MARKS: [&str; 6] = ["conf", "config", "setup", "spec", "test", "workspace"];
const TOOLS_STEMS: [&str; 5] = ["gruntfile", "gulpfile", "jakefile", "knexfile", "plopfile"];

/// Whether a file is TypeScript or JSX, which only the builder can read.
pub fn needs_transform(id: &str) -> bool {
    (id.ends_with("ts") || id.ends_with('x')) && is_script(id)
}

pub fn is_for_a_tool(id: &str) -> bool {
    let mut words = id.rsplit('/').next().unwrap_or(id).split('.');
    let stem = words.next().unwrap_or_default().to_ascii_lowercase();
    stem.is_empty() || TOOLS_STEMS.contains(&stem.as_str()) || words.any(|word| TOOLS_MARKS.contains(&word))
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
