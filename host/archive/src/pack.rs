//! Writes zips. The same files give the same bytes: entries are sorted, and carry no timestamps.

use std::io::{self, Read, Seek, Write};

use cap_std::fs::{Dir, PermissionsExt};
use scission_model::{ArchiveLimits, Error, Result};
use zip::{CompressionMethod, DateTime, ZipWriter, write::SimpleFileOptions};

use crate::{allowance::Allowance, entry_name, stamp};

/// This level is several times faster than the default, and its output is only a few percent larger.
const COMPRESSION_LEVEL: i64 = 2;

pub struct Packer<W: Write + Seek> {
    zip: ZipWriter<W>,
    allowance: Allowance,
    files: u64,
}

impl<W: Write + Seek> Packer<W> {
    pub fn new(writer: W, limits: ArchiveLimits) -> Self {
        Self { zip: ZipWriter::new(writer), allowance: Allowance::new(limits), files: 0 }
    }

    pub fn file_count(&self) -> u64 {
        self.files
    }

    pub fn add_file(&mut self, name: &str, content: impl Read, executable: bool) -> Result<()> {
        self.deflate(name, content, options().unix_permissions(if executable { 0o755 } else { 0o644 }))
    }

    /// Adds a file that may be larger than 4 GiB, which takes a ZIP64 header.
    pub fn add_large_file(&mut self, name: &str, content: impl Read) -> Result<()> {
        self.deflate(name, content, options().unix_permissions(0o644).large_file(true))
    }

    fn deflate(&mut self, name: &str, content: impl Read, options: SimpleFileOptions) -> Result<()> {
        self.admit(name)?;
        let options =
            options.compression_method(CompressionMethod::Deflated).compression_level(Some(COMPRESSION_LEVEL));
        self.zip.start_file(name, options).map_err(|error| cannot_add(name, error))?;
        self.allowance.copy(content, &mut self.zip)?;
        self.files += 1;
        Ok(())
    }

    /// Adds what a directory holds under `prefix`, which may be empty. Links are not followed.
    pub fn add_tree(&mut self, prefix: &str, dir: &Dir) -> Result<()> {
        self.add_tree_except(prefix, dir, &|_| false)
    }

    /// Like `add_tree`, but leaves out entries for which `is_skipped`, given the name in the zip, returns true.
    pub fn add_tree_except(&mut self, prefix: &str, dir: &Dir, is_skipped: &dyn Fn(&str) -> bool) -> Result<()> {
        let mut entries = dir.entries()?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_cached_key(|entry| entry.file_name());
        if entries.is_empty() && !prefix.is_empty() {
            self.admit(prefix)?;
            self.zip.add_directory(prefix, options()).map_err(|error| cannot_add(prefix, error))?;
        }
        for entry in entries {
            let file_name = entry.file_name();
            let Some(file_name) = file_name.to_str().filter(|name| !name.contains('\\')) else {
                return Err(cannot_add(prefix, format_args!("{file_name:?} is not a portable name; rename it")));
            };

            let name = if prefix.is_empty() { file_name.into() } else { format!("{prefix}/{file_name}") };
            if is_skipped(&name) {
                continue;
            }
            let unreadable = |error: io::Error| cannot_add(&name, error);
            let metadata = entry.metadata().map_err(unreadable)?;
            if metadata.is_dir() {
                entry_name::segments(&name)?;
                self.add_tree_except(&name, &entry.open_dir().map_err(unreadable)?, is_skipped)?;
            } else if metadata.is_symlink() {
                let target = dir.read_link_contents(file_name).map_err(unreadable)?;
                self.add_link(&name, &target.to_string_lossy())?;
            } else if metadata.is_file() {
                let executable = metadata.permissions().mode() & 0o100 != 0;
                self.add_file(&name, entry.open().map_err(unreadable)?, executable)?;
            }
        }
        Ok(())
    }

    fn add_link(&mut self, name: &str, target: &str) -> Result<()> {
        if entry_name::is_link_to_local_program(name, target) {
            return Ok(());
        }
        self.admit(name)?;
        entry_name::check_link(name, target)?;
        self.zip.add_symlink(name, target, options()).map_err(|error| cannot_add(name, error))
    }

    fn admit(&mut self, name: &str) -> Result<()> {
        entry_name::segments(name)?;
        self.allowance.take_entries(1)
    }

    pub fn finish(mut self) -> Result<W> {
        self.zip.set_comment(stamp::comment()).map_err(Error::wrap_internal)?;
        self.zip.finish().map_err(Error::wrap_internal)
    }
}

fn options() -> SimpleFileOptions {
    SimpleFileOptions::default().last_modified_time(DateTime::default())
}

fn cannot_add(name: &str, cause: impl std::fmt::Display) -> Error {
    Error::invalid(format_args!("cannot pack {name:?}: {cause}"))
}
