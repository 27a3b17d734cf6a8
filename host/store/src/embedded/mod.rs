//! Stores resources in a redb file. A write is on disk before it is acknowledged or announced, and
//! watchers hear of writes in the order that they were made.

mod database;
mod encryption;
mod format;
mod keyring;
#[cfg(test)]
mod tests;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use encryption::is_secret;
pub use encryption::{KeyId, SecretsKey};
pub use format::LATEST_FORMAT;
use futures::{StreamExt, channel::mpsc, stream::BoxStream};
use jiff::Timestamp;
pub use keyring::Keyring;
use parking_lot::{Mutex, RwLock};
use redb::Database;
use scission_model::{Error, ErrorKind, Key, Name, Result, wire::Dump};
use serde_json::{Value, json};

use crate::{Backend, Event, Kind, Part, Reserve};

pub struct Embedded(Arc<File>);

type Watcher = (Kind, mpsc::UnboundedSender<Event>);

struct File {
    path: PathBuf,
    reserve: Reserve,
    secrets_key: Option<SecretsKey>,
    /// After a failed write, as on a full disk, redb refuses everything until it is opened again. This is
    /// `None` from the failure until then.
    database: RwLock<Option<Database>>,
    /// Each write holds this lock throughout, so that watchers hear of writes in order.
    watchers: Mutex<Vec<Watcher>>,
}

impl Embedded {
    /// Opens the database, or creates one if there is no file. An empty file is refused, and so is an encrypted one.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_with(path, Keyring::default())
    }

    /// Once this returns, every secret is encrypted with the keyring's current key, or is unencrypted if it has none.
    pub fn open_with(path: &Path, keys: Keyring) -> Result<Self> {
        let reserve = Reserve::beside(path);
        if !path.try_exists()? {
            let empty = Dump { format_version: format::FIRST_FORMAT, version: 0, objects: BTreeMap::new() };
            database::create(path, &empty, None).map_err(|error| error.about(path.display()))?;
            reserve.refill();
        }
        let database = reserve.lend(|| database::open(path))?;
        database::remove_unfinished(path)?;
        let database = RwLock::new(Some(keys.apply(path, database)?));
        let secrets_key = keys.current;
        Ok(Self(Arc::new(File { path: path.into(), reserve, secrets_key, database, watchers: Mutex::default() })))
    }

    /// Returns every object as it is stored, so encrypted secrets stay encrypted. They are read in one transaction.
    pub async fn dump(&self) -> Result<Dump> {
        self.blocking(|file| file.read(database::dump)).await
    }

    /// Creates a database file from a dump. This needs no key.
    pub fn restore(path: &Path, dump: &Dump) -> Result<()> {
        scission_model::refuse_newer_format("the backup", dump.format_version, LATEST_FORMAT)?;
        database::create(path, dump, KeyId::of_dump(dump))
    }

    async fn blocking<T: Send + 'static>(&self, work: impl FnOnce(&File) -> Result<T> + Send + 'static) -> Result<T> {
        let file = self.0.clone();
        tokio::task::spawn_blocking(move || work(&file)).await.map_err(Error::wrap_internal)?
    }

    async fn write(
        &self,
        kind: Kind,
        key: &Key,
        change: impl FnOnce(Option<Value>) -> Result<Write> + Send + 'static,
    ) -> Result<Value> {
        let path = path(kind, key);
        self.blocking(move |file| file.write(kind, &path, change)).await
    }
}

fn path(kind: Kind, key: &Key) -> String {
    format!("{}/{key}", kind.plural)
}

enum Write {
    Put(Value),
    Remove(Value),
    Unchanged(Value),
}

impl File {
    fn with<T>(&self, work: impl FnOnce(&Database) -> Result<T>) -> Result<T> {
        work(
            self.database
                .read()
                .as_ref()
                .ok_or_else(|| Error::unavailable("the resource database is being opened again"))?,
        )
    }

    /// A read fails if another thread's write has just failed, so it is tried again once that write has ended.
    fn read<T>(&self, work: impl Fn(&Database) -> Result<T>) -> Result<T> {
        self.with(&work).or_else(|_| {
            let watchers = self.watchers.lock();
            self.reserve.lend(|| self.reopen_if_failed(&watchers))?;
            self.with(&work)
        })
    }

    /// Opens the file again if a write has failed. That write may have reached the disk after all, so every watcher
    /// gets a fresh list.
    fn reopen_if_failed(&self, watchers: &[Watcher]) -> Result<()> {
        if self.database.read().is_some() {
            return Ok(());
        }
        let database = database::open(&self.path)?;
        for (kind, sender) in watchers {
            let _ = sender.unbounded_send(Event::Listed(self.list(&database, kind.plural)?));
        }
        *self.database.write() = Some(database);
        Ok(())
    }

    fn write(&self, kind: Kind, path: &str, change: impl FnOnce(Option<Value>) -> Result<Write>) -> Result<Value> {
        let mut watchers = self.watchers.lock();
        self.reserve.lend(|| self.reopen_if_failed(&watchers))?;
        let (mut object, keep) = match change(self.with(|database| self.get(database, path))?)? {
            Write::Put(object) => (object, true),
            Write::Remove(object) => (object, false),
            Write::Unchanged(object) => return Ok(object),
        };
        let mut attempt = || {
            self.reopen_if_failed(&watchers)?;
            let committed = self.with(|database| self.commit(database, path, &mut object, keep));
            committed.inspect_err(|_| *self.database.write() = None)
        };
        if keep {
            attempt()?;
        } else {
            self.reserve.lend(attempt)?;
        }
        self.reserve.refill();
        let event = if keep { Event::Applied } else { Event::Deleted };
        watchers.retain(|(watched, sender)| *watched != kind || sender.unbounded_send(event(object.clone())).is_ok());
        Ok(object)
    }

    /// Returns the key that encrypts the object at this path, if any does.
    fn key_for(&self, path: &str) -> Option<&SecretsKey> {
        self.secrets_key.as_ref().filter(|_| is_secret(path))
    }

    fn decrypt(&self, path: &str, stored: Value) -> Result<Value> {
        match self.key_for(path) {
            Some(key) => key.decrypt(path, &stored),
            None => Ok(stored),
        }
    }

    fn get(&self, database: &Database, path: &str) -> Result<Option<Value>> {
        database::get(database, path)?.map(|stored| self.decrypt(path, stored)).transpose()
    }

    /// Returns the objects whose paths are below `parent`.
    fn list(&self, database: &Database, parent: &str) -> Result<Vec<Value>> {
        database::list(database, parent)?.into_iter().map(|(path, stored)| self.decrypt(&path, stored)).collect()
    }

    fn commit(&self, database: &Database, path: &str, object: &mut Value, keep: bool) -> Result<()> {
        database::commit(database, path, |version| {
            object["metadata"]["resourceVersion"] = version.to_string().into();
            let stored = || self.key_for(path).map_or_else(|| Ok(object.clone()), |key| key.encrypt(path, object));
            keep.then(stored).transpose()
        })
    }
}

fn existing(stored: Option<Value>, version: Option<&Value>) -> Result<Value> {
    let stored = stored.ok_or_else(|| Error::not_found("the object does not exist"))?;
    if version.is_some_and(|version| *version != stored["metadata"]["resourceVersion"]) {
        return Err(Error::new(ErrorKind::Stale, "the object has changed since it was read"));
    }
    Ok(stored)
}

fn random_uuid() -> String {
    let hex = format!("{:032x}", fastrand::u128(..));
    format!("{}-{}-4{}-a{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}

fn copy_field(from: &Value, to: &mut Value, field: &str) {
    match (from.get(field), to.as_object_mut()) {
        (Some(value), Some(to)) => drop(to.insert(field.into(), value.clone())),
        (None, Some(to)) => drop(to.remove(field)),
        _ => {}
    }
}

#[async_trait]
impl Backend for Embedded {
    async fn get(&self, kind: Kind, key: &Key) -> Result<Option<Value>> {
        let path = path(kind, key);
        self.blocking(move |file| file.read(|database| file.get(database, &path))).await
    }

    async fn list(&self, kind: Kind, namespace: Option<&Name>) -> Result<Vec<Value>> {
        let parent = namespace.map_or_else(|| kind.plural.into(), |namespace| format!("{}/{namespace}", kind.plural));
        self.blocking(move |file| file.read(|database| file.list(database, &parent))).await
    }

    async fn create(&self, kind: Kind, key: &Key, mut object: Value) -> Result<Value> {
        object["metadata"]["uid"] = random_uuid().into();
        object["metadata"]["generation"] = 1.into();
        object["metadata"]["creationTimestamp"] = format!("{:.3}", Timestamp::now()).into();
        object["status"] = json!({});
        self.write(kind, key, |stored| match stored {
            Some(_) => Err(Error::new(ErrorKind::AlreadyExists, "the object already exists")),
            None => Ok(Write::Put(object)),
        })
        .await
    }

    async fn replace(&self, kind: Kind, key: &Key, part: Part, object: Value) -> Result<Value> {
        self.write(kind, key, move |stored| {
            let stored = existing(stored, Some(&object["metadata"]["resourceVersion"]))?;
            let mut next = stored.clone();
            if part == Part::Status {
                copy_field(&object, &mut next, "status");
            } else {
                copy_field(&object, &mut next, "spec");
                copy_field(&object["metadata"], &mut next["metadata"], "labels");
                copy_field(&object["metadata"], &mut next["metadata"], "annotations");
            }
            if next["spec"] != stored["spec"] {
                next["metadata"]["generation"] = (stored["metadata"]["generation"].as_u64().unwrap_or(0) + 1).into();
            }
            Ok(if next == stored { Write::Unchanged(stored) } else { Write::Put(next) })
        })
        .await
    }

    async fn delete(&self, kind: Kind, key: &Key, version: Option<&str>) -> Result<()> {
        let version = version.map(Value::from);
        self.write(kind, key, move |stored| existing(stored, version.as_ref()).map(Write::Remove)).await.map(drop)
    }

    async fn watch(&self, kind: Kind) -> Result<BoxStream<'static, Event>> {
        self.blocking(move |file| {
            let (sender, receiver) = mpsc::unbounded();
            let mut watchers = file.watchers.lock();
            file.reserve.lend(|| file.reopen_if_failed(&watchers))?;
            let objects = file.with(|database| file.list(database, kind.plural))?;
            sender.unbounded_send(Event::Listed(objects)).map_err(Error::wrap_internal)?;
            watchers.push((kind, sender));
            Ok(receiver.boxed())
        })
        .await
    }
}
