//! Brings a database's secrets under the operator's current key, or under none, when it is opened. Every secret changes
//! at once or none does, so a database and its backups only ever need one key.

use std::{collections::BTreeMap, path::Path};

use redb::Database;
use scission_model::{Error, Result, wire::Dump};
use serde_json::Value;

use super::{
    database,
    encryption::{KeyId, SecretsKey, is_secret},
};

/// The keys that a database is opened with.
#[derive(Default)]
pub struct Keyring {
    /// Without this, secrets are stored unencrypted.
    pub current: Option<SecretsKey>,
    /// These only decrypt.
    pub old: Vec<SecretsKey>,
    /// The secrets that are encrypted with this key are deleted, unless it is among the others after all.
    pub lost: Option<KeyId>,
}

impl Keyring {
    /// Returns the database, which is replaced by a new file if its key changes. A change in place would leave the old
    /// values in the file's free pages. If this fails, the contents are as they were.
    pub(super) fn apply(&self, path: &Path, opened: Database) -> Result<Database> {
        let (found, wanted) = (database::key_id(&opened)?, self.current.as_ref().map(SecretsKey::id));
        if found.is_none() && wanted.is_none() {
            return Ok(opened);
        }
        // The key is required even if there are no secrets yet, so that a forgotten flag never turns encryption off.
        found.map(|id| self.find(id)).transpose()?;
        let secrets = database::secrets(&opened)?;
        let is_current = found == wanted && secrets.values().all(|stored| KeyId::of(stored) == wanted);
        let (secrets, lost) = self.convert(secrets)?;
        if is_current {
            return Ok(opened);
        }
        let count = secrets.len();
        let mut dump: Dump = database::dump(&opened)?;
        dump.objects.retain(|path, _| !is_secret(path));
        dump.objects.extend(secrets);
        database::replace(path, &dump, wanted).map_err(|error| error.about("cannot rewrite the database"))?;
        lost.iter().for_each(|path| tracing::warn!("deleted {path}, because its key is lost; create it again"));
        match wanted {
            Some(id) => tracing::info!(count, "encrypted the secrets with key {id}"),
            None => tracing::warn!(count, "the secrets are no longer encrypted"),
        }
        database::open(path)
    }

    /// Returns the secrets as they should be stored, and the paths of those whose key is lost.
    fn convert(&self, secrets: BTreeMap<String, Value>) -> Result<(BTreeMap<String, Value>, Vec<String>)> {
        let (mut converted, mut lost) = (BTreeMap::new(), Vec::new());
        for (path, stored) in secrets {
            let secret = match KeyId::of(&stored).map(|id| self.find(id)).transpose()? {
                None => stored,
                Some(Some(key)) => key.decrypt(&path, &stored)?,
                Some(None) => {
                    lost.push(path);
                    continue;
                }
            };
            let encrypted = self.current.as_ref().map(|key| key.encrypt(&path, &secret)).transpose()?;
            converted.insert(path, encrypted.unwrap_or(secret));
        }
        Ok((converted, lost))
    }

    /// Returns the key, or `None` if the operator has declared it lost.
    fn find(&self, id: KeyId) -> Result<Option<&SecretsKey>> {
        let keys = || self.current.iter().chain(&self.old);
        let found = keys().find(|key| key.id() == id);
        if found.is_some() || self.lost == Some(id) {
            return Ok(found);
        }
        let given: Vec<_> = keys().map(|key| key.id().to_string()).collect();
        let advice = if given.is_empty() {
            "; give its file to `scission serve` with --secrets-key-file or SCISSION_SECRETS_KEY_FILE".into()
        } else {
            format!(
                ", not with {}; give the right file with --secrets-key-file, or to change keys, with \
                 --old-secrets-key-file",
                given.join(" or ")
            )
        };
        Err(Error::invalid(format_args!(
            "the secrets are encrypted with key {id}{advice}. If that key is lost for good, --lost-secrets-key {id} \
             deletes the secrets and keeps the rest"
        )))
    }
}
