//! Unpacks a package's tarball. As in npm, only regular files are extracted, and the top directory is stripped.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use flate2::bufread::GzDecoder;
use scission_js_modules::decode_source;
use tar::{Archive, Entry};

use super::{MANIFEST, manifest::Manifest, tree};

/// Type declarations and source maps are not extracted. They are most of the files in many packages, and never run.
const LEFT_OUT: [&str; 9] =
    [".d.ts", ".d.mts", ".d.cts", ".js.map", ".mjs.map", ".cjs.map", ".d.ts.map", ".d.mts.map", ".d.cts.map"];

fn each_file(
    tarball: &[u8],
    mut visit: impl FnMut(&str, &mut Entry<'_, Box<dyn Read + '_>>) -> io::Result<()>,
) -> io::Result<()> {
    let is_gzipped = tarball.starts_with(&[0x1f, 0x8b]);
    let reader: Box<dyn Read> = if is_gzipped { Box::new(GzDecoder::new(tarball)) } else { Box::new(tarball) };
    for entry in Archive::new(reader).entries()? {
        let mut entry = entry?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let inside = name.trim_start_matches("./").split_once('/').and_then(|(_, rest)| tree::join("", rest));
        if let Some(path) = inside.filter(|path| !path.is_empty() && entry.header().entry_type().is_file()) {
            visit(&path, &mut entry)?;
        }
    }
    Ok(())
}

/// Unpacks the tarball, and returns whether it holds a native addon, as source or as a binary.
pub fn unpack(tarball: &[u8], into: &Path) -> io::Result<bool> {
    let (mut is_native, mut made, mut content) = (false, PathBuf::new(), Vec::new());
    each_file(tarball, |name, entry| {
        is_native |= name == "binding.gyp" || name.ends_with(".node");
        if LEFT_OUT.iter().any(|ending| name.ends_with(ending)) {
            return Ok(());
        }
        let path = into.join(name);
        if let Some(directory) = path.parent().filter(|directory| !made.starts_with(directory)) {
            fs::create_dir_all(directory)?;
            made = directory.into();
        }
        content.clear();
        entry.read_to_end(&mut content)?;
        fs::write(path, &content)
    })?;
    Ok(is_native)
}

pub fn manifest(tarball: &[u8]) -> Option<Manifest> {
    let mut bytes = Vec::new();
    each_file(tarball, |name, entry| if name == MANIFEST { entry.read_to_end(&mut bytes).map(drop) } else { Ok(()) })
        .ok()?;
    serde_json::from_str(&decode_source(&bytes)).ok()
}
