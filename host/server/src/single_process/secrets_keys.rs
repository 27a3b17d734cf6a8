//! The flags that encrypt secrets, and the key files that they name.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use scission_store::{KeyId, Keyring, SecretsKey};

use super::volumes::AllowedVolume;
use crate::yaml::read_up_to;

/// This is several times the length of a key, even in UTF-16.
const MAX_FILE_BYTES: u64 = 1024;

#[derive(Args, Default)]
pub struct SecretsKeys {
    /// Encrypt secrets, in backups too, with the key in this file, as from `openssl rand -base64 32`; keep it outside the data directory
    #[arg(long, env = "SCISSION_SECRETS_KEY_FILE", hide_env_values = true, value_name = "FILE")]
    secrets_key_file: Option<PathBuf>,
    /// An earlier key; secrets that it encrypted are encrypted again with the new one
    #[arg(long, env = "SCISSION_OLD_SECRETS_KEY_FILE", hide_env_values = true, value_name = "FILE")]
    old_secrets_key_file: Vec<PathBuf>,
    /// Turn encryption off: decrypt the secrets with the given key, and store them unencrypted
    #[arg(long)]
    decrypt_secrets: bool,
    /// Delete the secrets that were encrypted with the key of this id, so that the server can start without it
    #[arg(long, value_name = "ID")]
    lost_secrets_key: Option<KeyId>,
}

impl SecretsKeys {
    pub fn read(&self, data: &Path, volumes: &[AllowedVolume]) -> Result<Keyring> {
        let read = |flag: &str, path: &PathBuf| {
            let is_key = path.to_string_lossy().parse::<SecretsKey>().is_ok() && !path.exists();
            ensure!(!is_key, "{flag} was given a key; save the key in a file, and give the file's path");
            read_key(path, data, volumes).with_context(|| format!("{flag} {}", path.display()))
        };
        let mut current = self.secrets_key_file.as_ref().map(|path| read("--secrets-key-file", path)).transpose()?;
        let old = self.old_secrets_key_file.iter().map(|path| read("--old-secrets-key-file", path));
        let mut old = old.collect::<Result<Vec<_>>>()?;
        if self.decrypt_secrets {
            old.extend(current.take());
        } else {
            // Otherwise, forgetting the new key during a rotation would decrypt everything.
            ensure!(
                current.is_some() || old.is_empty(),
                "--old-secrets-key-file needs a new key in --secrets-key-file, or --decrypt-secrets to turn encryption off"
            );
        }
        Ok(Keyring { current, old, lost: self.lost_secrets_key })
    }
}

fn read_key(path: &Path, data: &Path, volumes: &[AllowedVolume]) -> Result<SecretsKey> {
    // A pipe has no real path, and a new data directory has none yet.
    if let Ok(path) = path.canonicalize() {
        ensure!(
            !data.canonicalize().is_ok_and(|data| path.starts_with(data)),
            "the key is inside the data directory, so every copy of the data would have it; move it elsewhere"
        );
        ensure!(
            !volumes.iter().any(|volume| volume.contains(&path)),
            "the key is inside a --volume, where functions could read it; move it elsewhere"
        );
        // A key that was made a moment ago must be on its disk before the secrets depend on it. Some file systems
        // cannot sync, and opening a named pipe would take its writer away from the read below.
        if path.is_file() {
            path.ancestors().take(2).flat_map(File::open).for_each(|file| drop(file.sync_all()));
        }
    }
    let bytes = read_up_to(path, MAX_FILE_BYTES).context("cannot read the file")?;
    // `decode` removes a byte-order mark, and follows one that says UTF-16.
    Ok(encoding_rs::UTF_8.decode(&bytes).0.parse()?)
}
