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
use serde::{Deserialize, Serialize};

use crate::Global;

const CONTACT_FILE: &str = "server.json";
const CONTACT_VERSION: u64 = 1;
const START_PATIENCE: Duration = Duration::from_secs(2);

pub struct DataDir(PathBuf);

/// What a server leaves for the CLI to find it by.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Contact {
    format_version: u64,
    /// For the CLI on this machine.
    pub server: String,
    /// For everyone else; it differs with TLS.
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
    pub fn find(global: &Global) -> Result<Self> {
        let path = global.data_dir.clone().or_else(|| Some(dirs::data_dir()?.join("scission")));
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

    /// Keeps any other server, or a restore, out of the directory for as long as the result is open.
    pub fn lock(&self) -> Result<fs::File> {
        let directory = fs::File::open(&self.0)?;
        match directory.try_lock() {
            Err(fs::TryLockError::WouldBlock) => {
                anyhow::bail!("another server is using {}; stop it, or choose another --data-dir", self.0.display())
            }
            // Where a directory cannot be locked, the database's own lock serves.
            _ => Ok(directory),
        }
    }

    pub fn database(&self) -> PathBuf {
        self.0.join("resources.redb")
    }

    pub fn archives(&self) -> PathBuf {
        self.0.join("storage")
    }

    /// Everything below this can be made again.
    pub fn cache(&self) -> PathBuf {
        self.0.join("cache")
    }

    /// Made on first use.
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

    pub fn leave_contact(&self, contact: &Contact) -> Result<()> {
        self.write_privately(CONTACT_FILE, &serde_json::to_vec_pretty(contact)?)
    }

    pub fn remove_contact(&self) {
        let _ = fs::remove_file(self.0.join(CONTACT_FILE));
    }

    /// Allows for a server that a script has only just started.
    pub async fn await_contact(&self) -> Result<Contact> {
        let appeared = async {
            while !self.0.join(CONTACT_FILE).exists() {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        let _ = tokio::time::timeout(START_PATIENCE, appeared).await;
        self.contact()
    }

    pub fn contact(&self) -> Result<Contact> {
        let path = self.0.join(CONTACT_FILE);
        let json = fs::read(&path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => anyhow::anyhow!(
                "no server is running in {}; start one with `scission serve`, or point to one with --kube-context, SCISSION_DATA_DIR, or SCISSION_SERVER and SCISSION_TOKEN",
                self.0.display()
            ),
            _ => anyhow::anyhow!("cannot read {}: {error}", path.display()),
        })?;
        let contact: Contact = serde_json::from_slice(&json)
            .with_context(|| format!("{} is damaged; restart the server", path.display()))?;
        refuse_newer_format(path.display(), contact.format_version, CONTACT_VERSION)?;
        Ok(contact)
    }

    /// Temporary files have mode 0600, and the rename is atomic.
    fn write_privately(&self, name: &str, content: &[u8]) -> Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
        file.write_all(content)?;
        file.as_file().sync_all()?;
        file.persist(self.0.join(name))?;
        Ok(())
    }
}
