//! The file that asks for a link. A compiler takes one file, so this holds the loader and then each library's name and module.

use std::io::{self, Read, Write};

use anyhow::{Context, Result};

/// Writes one part: its length, and then its bytes.
pub fn write_part(file: &mut impl Write, length: u64, content: impl Read) -> io::Result<()> {
    file.write_all(&length.to_le_bytes())?;
    match io::copy(&mut content.take(length), file)? == length {
        true => Ok(()),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

pub(crate) struct Input<'a> {
    pub loader: &'a [u8],
    /// Each library's name for `dlopen`, and its module.
    pub libraries: Vec<(&'a str, &'a [u8])>,
}

impl<'a> Input<'a> {
    pub fn parse(mut file: &'a [u8]) -> Result<Self> {
        let (loader, mut libraries) = (take_part(&mut file)?, Vec::new());
        while !file.is_empty() {
            libraries.push((str::from_utf8(take_part(&mut file)?)?, take_part(&mut file)?));
        }
        Ok(Self { loader, libraries })
    }
}

fn take_part<'a>(file: &mut &'a [u8]) -> Result<&'a [u8]> {
    let length = file.split_off(..size_of::<u64>()).context("a part has no length")?;
    file.split_off(..usize::try_from(u64::from_le_bytes(length.try_into()?))?).context("a part is cut short")
}
