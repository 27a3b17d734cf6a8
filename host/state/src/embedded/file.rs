//! Creating and opening the file, and reading from it.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use parking_lot::RwLock;
use redb::{Database, DatabaseError, ReadTransaction, ReadableDatabase, ReadableTable, StorageError, WriteTransaction};
use scission_api::Throttle;
use scission_model::{Error, ErrorKind, Result, refuse_newer_format};
use scission_store::Reserve;

use super::{
    batch::Batch,
    layout::{COUNTERS, FORMAT, FORMAT_VERSION, Io},
};
use crate::rules::Limits;

const CACHE_BYTES: usize = 64 << 20;

pub struct File {
    pub path: PathBuf,
    pub reserve: Reserve,
    /// After a failed write, as on a full disk, redb refuses everything until it is opened again. This is `None` from
    /// the failure until then.
    database: RwLock<Option<Database>>,
    warnings: Throttle,
}

impl File {
    pub fn closed(path: &Path) -> Self {
        Self {
            path: path.into(),
            reserve: Reserve::beside(path),
            database: RwLock::new(None),
            warnings: Throttle::default(),
        }
    }

    /// Opens the file unless it is open, and creates it if there is none. Only a transient error is worth a retry.
    pub fn open(&self) -> Result<()> {
        if self.database.read().is_some() {
            return Ok(());
        }
        if !self.path.try_exists()? {
            create(&self.path).map_err(Error::wrap_unavailable)?;
        }
        *self.database.write() = Some(self.reserve.lend(|| open(&self.path))?);
        self.reserve.refill();
        Ok(())
    }

    pub fn close(&self) {
        self.database.write().take();
    }

    pub fn begin_read(&self) -> Io<ReadTransaction> {
        Ok(self.database.read().as_ref().ok_or("the file is not open")?.begin_read()?)
    }

    pub fn begin_write(&self) -> Io<WriteTransaction> {
        self.open()?;
        Ok(self.database.read().as_ref().ok_or("the file is not open")?.begin_write()?)
    }

    /// Logs the cause for the operator, and returns an error that a tenant may see.
    pub fn failure(&self, cause: impl std::fmt::Display) -> Error {
        if self.warnings.allows() {
            tracing::error!(file = %self.path.display(), "the store of keys and queues failed: {cause}");
        }
        Error::unavailable(
            "the store of keys and queues failed, perhaps as its disk is full; the server's log has the cause",
        )
    }
}

/// The file gets its name only once it is complete, so that a crash leaves none that looks damaged.
fn create(path: &Path) -> Io<()> {
    let unfinished = path.with_extension("new");
    fs::File::create(&unfinished)?;
    let database = Database::create(&unfinished)?;
    let transaction = database.begin_write()?;
    Batch::open(&transaction, Limits::DEFAULT)?.finish()?;
    transaction.open_table(COUNTERS)?.insert(FORMAT, FORMAT_VERSION)?;
    transaction.commit()?;
    database.close()?;
    fs::rename(unfinished, path)?;
    Ok(fs::File::open(std::path::absolute(path)?.with_file_name(""))?.sync_all()?)
}

fn open(path: &Path) -> Result<Database> {
    let damage = |cause: &dyn std::fmt::Display| Error::new(ErrorKind::Corrupt, cause);
    if fs::metadata(path)?.len() == 0 {
        return Err(damage(&"the file is empty"));
    }
    let database = Database::builder().set_cache_size(CACHE_BYTES).open(path).map_err(|error| match error {
        DatabaseError::DatabaseAlreadyOpen => Error::conflict("another server has the file open"),
        DatabaseError::Storage(StorageError::Corrupted(cause)) => damage(&cause),
        DatabaseError::Storage(StorageError::Io(cause))
            if matches!(cause.kind(), io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof) =>
        {
            damage(&cause)
        }
        other => Error::unavailable(other),
    })?;
    let version = || -> Io<u64> {
        Ok(database.begin_read()?.open_table(COUNTERS)?.get(FORMAT)?.ok_or("it names no format")?.value())
    };
    refuse_newer_format("the store of keys and queues", version().map_err(|cause| damage(&cause))?, FORMAT_VERSION)?;
    Ok(database)
}
