//! Reads zips as people's tools make them. Limits apply to the data as it inflates, not to the sizes that a zip claims.

use std::{
    cell::RefCell,
    collections::HashSet,
    io::{self, ErrorKind, Read, Seek},
    path::Path,
};

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use scission_model::{ArchiveLimits, Error, Result};
use zip::{ZipArchive, result::ZipError};

use crate::{
    allowance::{Allowance, Budgeted, IndexBudget},
    entry_name,
    stamp::is_ours,
};

const MAX_LINK_BYTES: u64 = 4096;

#[derive(PartialEq)]
enum Kind {
    Directory,
    File { executable: bool },
    Link,
}

struct Entry {
    index: usize,
    /// The cleaned segments of the entry's name, joined by slashes.
    path: String,
    kind: Kind,
}

/// Returns the paths of the files that `unpack` would create.
pub fn list(reader: impl Read + Seek) -> Result<Vec<String>> {
    let entries = plan(&mut open(reader)?)?;
    let files = entries.into_iter().filter(|entry| entry.kind != Kind::Directory);
    Ok(files.map(|entry| entry.path).collect())
}

/// Reads one file from a zip. It applies no limits, so the zip must be trusted.
pub fn read_file(reader: impl Read + Seek, name: &str) -> Result<String> {
    Ok(io::read_to_string(open(reader)?.by_name(name).map_err(unreadable)?)?)
}

pub fn unpack(reader: impl Read + Seek, into: &Dir, limits: ArchiveLimits) -> Result<()> {
    let budget = RefCell::new(Some(IndexBudget::new(limits)));
    let opened = open(Budgeted { inner: reader, budget: &budget });
    let mut zip = budget.take().and_then(|budget| budget.refusal).map_or(opened, Err)?;
    let mut allowance = Allowance::new(limits);
    allowance.take_entries(zip.len() as u64)?;
    let entries = plan(&mut zip)?;

    // Directories come first, so no entry's path runs through a link.
    let (mut made, mut implied) = (HashSet::new(), Allowance::new(limits));
    for entry in &entries {
        let parents = entry.path.match_indices('/').map(|(end, _)| &entry.path[..end]);
        for directory in
            parents.chain((entry.kind == Kind::Directory).then_some(&*entry.path)).filter(|path| made.insert(*path))
        {
            implied.take_entries(1)?;
            into.create_dir_all(directory).map_err(|error| unwritable(directory, error))?;
        }
    }
    for entry in entries.iter().filter(|entry| entry.kind != Kind::Directory) {
        let name = entry.path.clone();
        let content = EntryReader { name: &name, inner: zip.by_index(entry.index).map_err(unreadable)? };
        let collision = |error| unwritable(&name, error);
        if let Kind::File { executable } = entry.kind {
            let mut options = OpenOptions::new();
            options.write(true).create_new(true).mode(if executable { 0o755 } else { 0o644 });
            allowance.copy(content, &mut into.open_with(&name, &options).map_err(collision)?)?;
        } else {
            let mut target = Vec::new();
            allowance.copy(content.take(MAX_LINK_BYTES), &mut target)?;
            let target = String::from_utf8_lossy(&target);
            if !entry_name::is_link_to_local_program(&name, &target) {
                entry_name::check_link(&name, &target)?;
                into.symlink(Path::new(&*target), &name).map_err(collision)?;
            }
        }
    }
    Ok(())
}

fn open<R: Read + Seek>(reader: R) -> Result<ZipArchive<R>> {
    let zip = ZipArchive::new(reader).map_err(unreadable)?;
    if zip.has_duplicate_names() {
        return Err(Error::invalid("the zip holds two entries of the same name; make it again from scratch"));
    }
    Ok(zip)
}

/// Checks the entries' names, and returns the entries to unpack with their final paths.
fn plan(zip: &mut ZipArchive<impl Read + Seek>) -> Result<Vec<Entry>> {
    let is_ours = is_ours(zip.comment())?;
    let mut entries = Vec::new();
    for index in 0..zip.len() {
        let entry = zip.by_index_data(index).map_err(unreadable)?;
        // Many tools write UTF-8 without saying so; CP437 text is almost never valid UTF-8.
        let name = match std::str::from_utf8(entry.name_raw()) {
            Ok(name) => name.into(),
            Err(_) => entry.name().map_err(unreadable)?,
        };
        if entry.encrypted() {
            return Err(Error::invalid("the zip is encrypted; make it again without a password"));
        }
        let kind = match entry.unix_mode() {
            _ if name.ends_with(['/', '\\']) => Kind::Directory,
            _ if entry.is_symlink() => Kind::Link,
            mode => Kind::File { executable: mode.is_some_and(|mode| mode & 0o100 != 0) },
        };
        let segments = entry_name::segments(&name)?;
        if !segments.is_empty() && !entry_name::is_macos_metadata(&segments) {
            entries.push(Entry { index, path: segments.join("/"), kind });
        }
    }
    if !is_ours {
        // Strip the folders that wrap everything. There may be several: zipping `work/app` keeps both names.
        while let Some(length) = wrapping_folder(&entries) {
            entries.iter_mut().for_each(|entry| drop(entry.path.drain(..entry.path.len().min(length + 1))));
            entries.retain(|entry| !entry.path.is_empty());
        }
    }
    Ok(entries)
}

/// If one folder holds every entry, returns the length of its name.
fn wrapping_folder(entries: &[Entry]) -> Option<usize> {
    let folder = entries.first()?.path.split('/').next()?;
    let is_inside = |entry: &Entry| {
        entry
            .path
            .strip_prefix(folder)
            .is_some_and(|rest| rest.starts_with('/') || rest.is_empty() && entry.kind == Kind::Directory)
    };
    entries.iter().all(is_inside).then_some(folder.len())
}

fn unwritable(name: &str, error: io::Error) -> Error {
    match error.kind() {
        ErrorKind::AlreadyExists => {
            Error::invalid(format_args!("the zip holds {name:?} twice; make it again from scratch"))
        }
        ErrorKind::InvalidFilename => {
            Error::invalid(format_args!("the zip entry {name:?} has too long a path; shorten it"))
        }
        _ => error.into(),
    }
}

fn unreadable(error: ZipError) -> Error {
    match error {
        ZipError::CompressionMethodNotSupported(_) | ZipError::UnsupportedArchive(_) => Error::invalid(format_args!(
            "the zip cannot be read ({error}); make it again with ordinary deflate compression"
        )),
        _ => Error::invalid(format_args!("the zip is truncated or damaged ({error}); make it again")),
    }
}

/// Reads an entry, and reports a failure as damage to the zip rather than as a fault of the platform.
struct EntryReader<'a, R> {
    name: &'a str,
    inner: R,
}

impl<R: Read> Read for EntryReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).map_err(|error| {
            let name = self.name;
            io::Error::other(Error::invalid(format_args!("the zip is damaged at {name:?} ({error}); make it again")))
        })
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use scission_model::ErrorKind;

    use super::*;
    use crate::{Packer, open_dir};

    fn packed(files: &[(&str, &[u8])]) -> Cursor<Vec<u8>> {
        let mut packer = Packer::new(Cursor::new(Vec::new()), ArchiveLimits::DEFAULT);
        files.iter().for_each(|(name, content)| packer.add_file(name, *content, false).unwrap());
        packer.finish().unwrap()
    }

    fn try_unpack(zip: Cursor<Vec<u8>>, limits: ArchiveLimits) -> Result<()> {
        let dir = tempfile::tempdir().unwrap();
        unpack(zip, &open_dir(dir.path()).unwrap(), limits)
    }

    #[test]
    fn our_own_zips_keep_a_lone_folder() {
        assert_eq!(list(packed(&[("lib/a", b"")])).unwrap(), ["lib/a"]);
    }

    #[test]
    fn limits_are_counted_as_data_inflates() {
        let zip = packed(&[("a", &[0; 600]), ("b", &[0; 600])]);
        for limits in [
            ArchiveLimits { unzipped_bytes: 1000, ..ArchiveLimits::DEFAULT },
            ArchiveLimits { entries: 1, ..ArchiveLimits::DEFAULT },
        ] {
            assert_eq!(try_unpack(zip.clone(), limits).unwrap_err().kind, ErrorKind::OverLimit);
        }
    }

    #[test]
    fn a_file_and_a_directory_cannot_share_a_name() {
        let error = try_unpack(packed(&[("a", b""), ("a/b", b"")]), ArchiveLimits::DEFAULT).unwrap_err();
        assert!(error.message.contains("twice"), "{error}");
    }

    #[test]
    fn a_newer_format_is_refused() {
        assert!(is_ours(b"scission-archive 2").unwrap_err().message.contains("upgrade"));
    }
}
