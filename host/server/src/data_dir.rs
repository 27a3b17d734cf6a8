//! The data directory's layout, and the files in it that only its owner may read.

use std::{
    fs::{self, DirBuilder},
    io::{ErrorKind, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use scission_model::refuse_newer_format;
use scission_storage::ARCHIVES_ROOT;
use scission_store::{Embedded, Keyring, Reserve};
use serde::{Deserialize, Serialize};

/// An empty file, which says that the keys and queues are not in this directory.
const POSTGRES_MARKER: &str = "state-in-postgres";
const CONTACT_FILE: &str = "server.json";
const CONTACT_VERSION: u64 = 1;
const START_TIMEOUT: Duration = Duration::from_secs(2);

pub struct DataDir(PathBuf);

/// The addresses and the admin token that a running server writes to a file, so that the CLI can find it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Contact {
    format_version: u64,
    /// The API's URL for the CLI on this machine.
    pub server: String,
    /// The API's URL for all other clients. It differs from `server` when TLS is on.
    #[serde(default)]
    pub api: String,
    pub router: String,
    pub token: String,
}

impl Contact {
    pub fn new(server: String, api: String, router: String, token: String) -> Self {
        Self { format_version: CONTACT_VERSION, server, api, router, token }
    }
}

impl DataDir {
    /// The start of the name of the directory in which a backup is unpacked.
    pub const RESTORE_PREFIX: &str = ".restore-";

    /// Uses the given directory, or else the default one in the user's data directory.
    pub fn find(given: Option<&Path>) -> Result<Self> {
        let path = given.map(Path::to_path_buf).or_else(|| Some(dirs::data_dir()?.join("scission")));
        Ok(Self(std::path::absolute(path.context("there is no home directory; set SCISSION_DATA_DIR")?)?))
    }

    pub fn at(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn create(&self) -> Result<()> {
        let created = DirBuilder::new().recursive(true).mode(0o700).create(&self.0);
        created.with_context(|| {
            format!("cannot create the data directory {}; choose another with --data-dir", self.0.display())
        })
    }

    /// Keeps any other server, or a restore, out of the directory until the returned file is closed.
    pub fn lock(&self) -> Result<fs::File> {
        let directory = fs::File::open(&self.0)?;
        match directory.try_lock() {
            Err(fs::TryLockError::WouldBlock) => {
                anyhow::bail!("another server is using {}; stop it, or choose another --data-dir", self.0.display())
            }
            // If the file system cannot lock a directory, the database's own lock still keeps a second server out.
            _ => Ok(directory),
        }
    }

    pub fn database(&self) -> PathBuf {
        self.0.join("resources.redb")
    }

    /// Opens the database, or creates it in a directory that has never had one. Starting afresh in any other would
    /// hide the loss, and garbage collection would then delete the archives too.
    pub fn open_database(&self, keys: Keyring) -> Result<Embedded> {
        let path = self.database();
        let refusal = |problem: &str| {
            anyhow::anyhow!(
                "{} {problem}; replace it with a good copy, or run `scission restore BACKUP` with a new --data-dir; \
                 to start with nothing, choose a new --data-dir",
                path.display()
            )
        };
        let traces =
            [Reserve::beside(&path).path().to_owned(), self.0.join("audit.log"), self.archives().join(ARCHIVES_ROOT)];
        match fs::metadata(&path) {
            Ok(file) if file.len() == 0 => Err(refusal("is empty")),
            Err(error) if error.kind() == ErrorKind::NotFound && traces.iter().any(|trace| trace.exists()) => {
                Err(refusal("is missing, though this data directory has been used"))
            }
            _ => Embedded::open_with(&path, keys).map_err(|error| match error.kind {
                scission_model::ErrorKind::Corrupt => anyhow::Error::new(error).context(refusal("is damaged")),
                _ => error.into(),
            }),
        }
    }

    /// The file of keys, queues and topics.
    pub fn state(&self) -> PathBuf {
        self.0.join("state.redb")
    }

    pub fn note_state_in_postgres(&self) -> Result<()> {
        let (marker, file) = (self.0.join(POSTGRES_MARKER), self.state());
        if marker.exists() {
            return Ok(());
        }
        if file.exists() {
            tracing::warn!("{} is no longer used; only `backup` and `restore` move its contents", file.display());
        }
        fs::File::create(&marker).map(drop).with_context(|| format!("cannot create {}", marker.display()))
    }

    /// Without this, a forgotten flag would look like the loss of every key and queued call.
    pub(crate) fn refuse_state_elsewhere(&self) -> Result<()> {
        let marker = self.0.join(POSTGRES_MARKER);
        anyhow::ensure!(
            !marker.exists(),
            "this data directory keeps its keys and queues in PostgreSQL; give --state-database or \
             SCISSION_STATE_DATABASE, or to go on without them, delete {}",
            marker.display()
        );
        Ok(())
    }

    pub fn archives(&self) -> PathBuf {
        self.0.join("storage")
    }

    /// Everything in this directory can be recreated.
    pub fn cache(&self) -> PathBuf {
        self.0.join("cache")
    }

    /// Holds the secrets that functions are reading, unless secrets are encrypted.
    pub(crate) fn private_cache(&self) -> PathBuf {
        self.cache().join("private")
    }

    /// Removes the copies of secrets that a server without a key, or an interrupted restore, may have left.
    pub(crate) fn remove_unencrypted_leftovers(&self) -> Result<()> {
        let entries = fs::read_dir(&self.0)?.collect::<Result<Vec<_>, _>>()?;
        let restores =
            entries.iter().filter(|entry| entry.file_name().to_string_lossy().starts_with(Self::RESTORE_PREFIX));
        for path in restores.map(fs::DirEntry::path).chain([self.private_cache()]).filter(|path| path.is_dir()) {
            fs::remove_dir_all(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        Ok(())
    }

    /// Returns the secret in the named file, and generates one on first use.
    pub fn secret(&self, name: &str) -> Result<String> {
        match fs::read_to_string(self.0.join(name)) {
            Ok(secret) if !secret.trim().is_empty() => Ok(secret.trim().into()),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error).context(format!("cannot read {name}")),
            _ => {
                let secret = scission_api::random_token()?;
                self.write_privately(name, secret.as_bytes()).map(|()| secret)
            }
        }
    }

    pub fn write_contact(&self, contact: &Contact) -> Result<()> {
        let json = serde_json::to_vec_pretty(contact)?;
        // The server must start on a full disk, so that its data can be deleted.
        Reserve::beside(&self.database()).lend(|| self.write_privately(CONTACT_FILE, &json))
    }

    pub fn remove_contact(&self) {
        let _ = fs::remove_file(self.0.join(CONTACT_FILE));
    }

    /// Like `contact`, but waits briefly for the file, in case a script has only just started the server.
    pub async fn await_contact(&self) -> Result<Contact> {
        let appeared = async {
            while !self.0.join(CONTACT_FILE).exists() {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        let _ = tokio::time::timeout(START_TIMEOUT, appeared).await;
        self.contact()
    }

    pub fn contact(&self) -> Result<Contact> {
        let path = self.0.join(CONTACT_FILE);
        let json = fs::read(&path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => anyhow::anyhow!(
                "no server is running in {}; start one with `scission serve`, or point to one with --kube-context, SCISSION_DATA_DIR, or SCISSION_SERVER and SCISSION_TOKEN",
                self.0.display()
            ),
            _ => anyhow::Error::new(error).context(format!("cannot read {}", path.display())),
        })?;
        let contact: Contact = serde_json::from_slice(&json)
            .with_context(|| format!("{} is damaged; restart the server", path.display()))?;
        refuse_newer_format(path.display(), contact.format_version, CONTACT_VERSION)?;
        Ok(contact)
    }

    /// Writes through a temporary file, which has mode 0600 and is renamed atomically.
    fn write_privately(&self, name: &str, content: &[u8]) -> Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
        file.write_all(content)?;
        file.as_file().sync_all()?;
        file.persist(self.0.join(name))?;
        Ok(())
    }
}
