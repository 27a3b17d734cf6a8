//! Adding source lines to diagnostics. A guest chose the file names, so they are only ever
//! opened inside the package.

use std::{io::Read, path::Path};

use scission_archive::open_dir;
use scission_model::Diagnostic;

const MAX_SOURCE_BYTES: u64 = 16 << 20;

/// `roots` pairs each directory with the path at which the guest saw it.
pub(crate) fn quote_sources(diagnostics: &mut [Diagnostic], roots: &[(&Path, &str)]) {
    for diagnostic in diagnostics {
        let inside = roots.iter().find_map(|(_, guest)| diagnostic.file.strip_prefix(guest)?.strip_prefix('/'));
        diagnostic.file = inside.unwrap_or(&diagnostic.file).trim_start_matches("./").to_owned();
        let source = roots.iter().find_map(|(root, _)| {
            let mut source = Vec::new();
            open_dir(root).ok()?.open(&diagnostic.file).ok()?.take(MAX_SOURCE_BYTES).read_to_end(&mut source).ok()?;
            Some(source)
        });
        if let Some(source) = source {
            diagnostic.quote(&String::from_utf8_lossy(&source));
        }
    }
}
