//! Writes audit entries: to a file when the server is one process, and to the pod's log on Kubernetes.

use std::{
    fs::{self, File},
    io::{self, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use scission_api::{AuditEntry, AuditLog};
use scission_model::MIB;

/// Past this size the file is renamed to `audit.log.1`, which replaces the previous one.
const MAX_FILE_BYTES: u64 = 64 * MIB;

pub fn to_log() -> AuditLog {
    Arc::new(|AuditEntry { who, method, path, status, .. }| tracing::info!(who, method, path, status, "audit"))
}

pub fn to_file(path: PathBuf) -> AuditLog {
    let lock = Mutex::new(());
    Arc::new(move |entry| {
        let _guard = lock.lock();
        if let Err(error) = append(&path, entry) {
            tracing::error!("cannot write to {}: {error:#}", path.display());
            to_log()(entry);
        }
    })
}

/// The file is opened for each entry, so that an operator can move it away.
fn append(path: &Path, entry: &AuditEntry) -> io::Result<()> {
    let mut file = File::options().create(true).append(true).mode(0o600).open(path)?;
    file.write_all((serde_json::to_string(entry)? + "\n").as_bytes())?;
    if file.metadata()?.len() > MAX_FILE_BYTES {
        fs::rename(path, path.with_extension("log.1"))?;
    }
    Ok(())
}
