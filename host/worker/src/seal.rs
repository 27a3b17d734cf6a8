//! A cached directory's seal: a file beside it with its size and a digest of all that it holds.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use scission_model::{Digest, Hasher};

const BLOCK_BYTES: u64 = 4096;

#[derive(PartialEq)]
pub(crate) struct Seal {
    pub bytes: u64,
    /// A directory that guests write has none.
    pub digest: Option<Digest>,
}

pub(crate) fn path_of(directory: &Path) -> PathBuf {
    directory.with_extension("seal")
}

impl Seal {
    pub fn of_tree(root: &Path) -> io::Result<Self> {
        let (mut hasher, mut bytes, mut pending) = (Hasher::default(), 0, vec![root.to_owned()]);
        while let Some(directory) = pending.pop() {
            let mut entries = fs::read_dir(directory)?.collect::<io::Result<Vec<_>>>()?;
            entries.sort_by_cached_key(fs::DirEntry::file_name);
            for entry in entries {
                let (path, kind) = (entry.path(), entry.file_type()?);
                let length = match () {
                    () if kind.is_file() => io::copy(&mut fs::File::open(&path)?, &mut hasher)?,
                    () if kind.is_symlink() => {
                        io::copy(&mut fs::read_link(&path)?.as_os_str().as_encoded_bytes(), &mut hasher)?
                    }
                    () => 0,
                };
                write!(hasher, "\0{}\0{length}\0", entry.file_name().display())?;
                bytes += length.max(BLOCK_BYTES);
                pending.extend(kind.is_dir().then_some(path));
            }
            hasher.update(b"/");
        }
        Ok(Self { bytes, digest: Some(hasher.finish()) })
    }

    pub fn read(directory: &Path) -> Option<Self> {
        let text = fs::read_to_string(path_of(directory)).ok()?;
        let (bytes, digest) = text.split_once(' ')?;
        Some(Self { bytes: bytes.parse().ok()?, digest: digest.parse().ok() })
    }

    pub fn write(&self, directory: &Path) -> io::Result<()> {
        fs::write(path_of(directory), format!("{} {}", self.bytes, self.digest.map(String::from).unwrap_or_default()))
    }
}
