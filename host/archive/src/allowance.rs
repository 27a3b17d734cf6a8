//! Counts an archive's entries and bytes against its limits, while it is read or written.

use std::{
    cell::RefCell,
    io::{self, Read, Seek, Write},
};

use scission_model::{ArchiveLimits, Error, MIB, Result};

/// The limit on a zip's index (its central directory), because the zip crate holds several copies of it in memory.
const MAX_INDEX_BYTES: u64 = 32 * MIB;
const INDEX_ENTRY_SIGNATURE: &[u8] = b"PK\x01\x02";
/// The size of the fixed part of an entry in the index.
const INDEX_ENTRY_BYTES: usize = 46;

/// What is left of an archive's limits.
pub(crate) struct Allowance {
    limits: ArchiveLimits,
    bytes: u64,
    entries: u64,
}

impl Allowance {
    pub fn new(limits: ArchiveLimits) -> Self {
        Self { limits, bytes: limits.unzipped_bytes, entries: limits.entries }
    }

    pub fn take_entries(&mut self, count: u64) -> Result<()> {
        self.entries = self.entries.checked_sub(count).ok_or_else(|| {
            Error::over_limit(format_args!(
                "the archive has more than {} entries; the operator sets this with --max-archive-entries",
                self.limits.entries
            ))
        })?;
        Ok(())
    }

    pub fn copy(&mut self, from: impl Read, to: &mut impl Write) -> Result<()> {
        let copied = io::copy(&mut from.take(self.bytes.saturating_add(1)), to)?;
        self.bytes = self.bytes.checked_sub(copied).ok_or_else(|| {
            Error::over_limit(format_args!(
                "the archive holds more than {} MiB unzipped; the operator sets this with --max-unzipped-mib",
                self.limits.unzipped_bytes / MIB
            ))
        })?;
        Ok(())
    }
}

pub(crate) struct IndexBudget {
    entries: Allowance,
    bytes: u64,
    pub refusal: Option<Error>,
}

impl IndexBudget {
    pub fn new(limits: ArchiveLimits) -> Self {
        Self { entries: Allowance::new(limits), bytes: MAX_INDEX_BYTES, refusal: None }
    }
}

/// A reader that fails once the index exceeds its budget. It is needed because the zip crate reads the whole index
/// before we can count the entries. When the budget is `None`, reads are not limited.
pub(crate) struct Budgeted<'a, R> {
    pub inner: R,
    pub budget: &'a RefCell<Option<IndexBudget>>,
}

impl<R: Read> Read for Budgeted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        let Some(IndexBudget { entries, bytes, refusal }) = &mut *self.budget.borrow_mut() else { return Ok(count) };
        if buffer.len() <= INDEX_ENTRY_BYTES && buffer[..count].starts_with(INDEX_ENTRY_SIGNATURE) {
            *refusal = entries.take_entries(1).err();
        }
        *bytes = bytes.saturating_sub(count as u64);
        if *bytes == 0 {
            *refusal = Some(Error::over_limit(format_args!(
                "the zip is damaged, or its list of entries is larger than {} MiB; make it again",
                MAX_INDEX_BYTES / MIB
            )));
        }
        refusal.clone().map_or(Ok(count), |refusal| Err(io::Error::other(refusal)))
    }
}

impl<R: Seek> Seek for Budgeted<'_, R> {
    fn seek(&mut self, position: io::SeekFrom) -> io::Result<u64> {
        self.inner.seek(position)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.inner.stream_position()
    }
}
