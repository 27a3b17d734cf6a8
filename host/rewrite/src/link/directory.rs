//! The structures in which wasi-libc's `dlopen` and `dlsym` look names up.

use std::collections::BTreeMap;

/// The function of libdl that takes their address.
pub const SET_LIBRARIES: &str = "__wasm_set_libraries";

/// Each library's symbols, with their addresses. Both are searched by bisection, so they are sorted.
pub type Directory<'a> = BTreeMap<&'a str, BTreeMap<&'a str, u32>>;

/// Returns the bytes to put at `address`, which must be aligned, and the pointer to pass to `SET_LIBRARIES`.
pub fn encode(directory: &Directory<'_>, address: u32) -> (Vec<u8>, u32) {
    let mut bytes = Vec::new();
    let mut put = |part: &[u8]| {
        let start = address.wrapping_add(bytes.len() as u32);
        bytes.extend(part);
        bytes.resize(bytes.len().next_multiple_of(size_of::<u32>()), 0);
        start
    };
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    // A name or a list is its length and then a pointer.
    let mut libraries = Vec::new();
    for (library, symbols) in directory {
        let entries: Vec<_> =
            symbols.iter().flat_map(|(name, value)| [name.len() as u32, put(name.as_bytes()), *value]).collect();
        libraries.extend([library.len() as u32, put(library.as_bytes()), symbols.len() as u32, put(&words(&entries))]);
    }
    let list = put(&words(&libraries));
    let root = put(&words(&[directory.len() as u32, list]));
    (bytes, root)
}
