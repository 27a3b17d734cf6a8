//! Finds a file whether its name is composed or decomposed, as macOS does. Zips from there have names in either form,
//! and code that works there may spell them in the other. A name that exists as it is spelled always wins.

use unicode_normalization::UnicodeNormalization;
use wasmtime::component::Resource;
use wasmtime_wasi::{
    filesystem::Descriptor,
    p2::bindings::filesystem::types::{HostDescriptor, PathFlags},
};

use super::files::Files;
use crate::capability::View;

/// Linux refuses a longer path, so it is not worth searching for.
const MAX_PATH_BYTES: usize = 4096;

impl View<'_, Files> {
    /// Returns the path with each name spelled as it is stored below the directory, which is a resource's `rep`.
    pub(super) async fn as_stored(&mut self, directory: u32, path: String) -> String {
        // A volume holds data, where each spelling is a name of its own.
        if path.is_ascii()
            || path.len() > MAX_PATH_BYTES
            || self.threads_for(&Resource::new_borrow(directory)).is_some()
        {
            return path;
        }
        let mut stored = String::new();
        for name in path.split_inclusive('/') {
            let mut chosen = name.to_owned();
            if !name.is_ascii() {
                let spellings: [String; 3] = [name.into(), name.nfd().collect(), name.nfc().collect()];
                for spelling in spellings {
                    let (fd, tried) = (Resource::<Descriptor>::new_borrow(directory), format!("{stored}{spelling}"));
                    if HostDescriptor::stat_at(&mut self.filesystem(), fd, PathFlags::empty(), tried).await.is_ok() {
                        chosen = spelling;
                        break;
                    }
                }
            }
            stored.push_str(&chosen);
        }
        stored
    }
}
