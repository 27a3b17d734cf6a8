//! Detects a file's format from its content, because its name may be misleading.

use std::io::{self, Read, Seek};

use scission_model::{Error, Result};

const TAR_MAGIC_OFFSET: usize = 257;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Zip,
    Wasm,
    /// An archive in a format that we do not read, with a description for the error message.
    Foreign(&'static str),
    Plain,
}

impl Format {
    /// Reads the start of the file, and rewinds it.
    pub fn detect(file: &mut (impl Read + Seek)) -> io::Result<Self> {
        let mut head = Vec::new();
        file.rewind()?;
        file.by_ref().take(512).read_to_end(&mut head)?;
        file.rewind()?;
        let is_tar = head
            .get(TAR_MAGIC_OFFSET..)
            .is_some_and(|rest| rest.starts_with(b"ustar\0") || rest.starts_with(b"ustar  \0"));
        Ok(match head.as_slice() {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] | [b'P', b'K', 7, 8, ..] => Self::Zip,
            [0, b'a', b's', b'm', ..] => Self::Wasm,
            [0x1f, 0x8b, ..] => Self::Foreign("a tarball or other file compressed with gzip"),
            [0xfd, b'7', b'z', b'X', b'Z', ..] => Self::Foreign("a tarball compressed with xz"),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Self::Foreign("a tarball compressed with zstd"),
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => Self::Foreign("a tarball compressed with bzip2"),
            [b'7', b'z', 0xbc, 0xaf, ..] => Self::Foreign("a 7-Zip archive"),
            [b'R', b'a', b'r', b'!', 0x1a, ..] => Self::Foreign("a RAR archive"),
            _ if is_tar => Self::Foreign("a tarball"),
            _ => Self::Plain,
        })
    }

    pub fn supported(self) -> Result<Self> {
        match self {
            Self::Foreign(what) => {
                Err(Error::invalid(format_args!("this is {what}, not a zip; zip the files, or pass their directory")))
            }
            other => Ok(other),
        }
    }
}
