//! A cached directory's seal: a file beside it with its size and a digest of all that it holds.
//! It detects damage, not forgery: files are summed with a fast CRC, since a cold start may wait for the check.

use std::{
    fs,
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
};

use scission_model::{Digest, Hasher};

/// A directory with a seal of any other format is made again.
const FORMAT: &str = "v2 ";
const BLOCK_BYTES: u64 = 4096;
const READ_BYTES: usize = 64 * 1024;

#[derive(PartialEq)]
pub(crate) struct Seal {
    pub bytes: u64,
    /// `None` for a directory that guests write in.
    pub digest: Option<Digest>,
}

pub(crate) fn path_of(directory: &Path) -> PathBuf {
    directory.with_extension("seal")
}

/// Returns the file's length.
fn add_checksum(path: &Path, hasher: &mut Hasher) -> io::Result<u64> {
    let mut file = BufReader::with_capacity(READ_BYTES, fs::File::open(path)?);
    let (mut checksum, mut length) = (crc32fast::Hasher::new(), 0);
    while let chunk @ [_, ..] = file.fill_buf()? {
        let read = chunk.len();
        checksum.update(chunk);
        file.consume(read);
        length += read as u64;
    }
    hasher.update(&checksum.finalize().to_le_bytes());
    Ok(length)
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
                    () if kind.is_file() => add_checksum(&path, &mut hasher)?,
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
        let (bytes, digest) = text.strip_prefix(FORMAT)?.split_once(' ')?;
        Some(Self { bytes: bytes.parse().ok()?, digest: digest.parse().ok() })
    }

    pub fn write(&self, directory: &Path) -> io::Result<()> {
        fs::write(
            path_of(directory),
            format!("{FORMAT}{} {}", self.bytes, self.digest.map(String::from).unwrap_or_default()),
        )
    }
}
