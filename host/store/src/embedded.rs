//! Stores resources in a redb file. A write is on disk before it is acknowledged or announced, and
//! watchers hear of writes in the order that they were made.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use futures::{StreamExt, channel::mpsc, stream::BoxStream};
use jiff::Timestamp;
use parking_lot::{Mutex, RwLock};
use redb::{Database, DatabaseError, ReadableDatabase, ReadableTable, StorageError, TableDefinition};
use scission_model::{Error, ErrorKind, Key, Name, Result, wire::Dump};
use serde_json::{Value, json};

use crate::{Backend, Event, Kind, Part, Reserve};

const FORMAT_VERSION: u64 = 1;
const META: TableDefinition<&str, u64> = TableDefinition::new("meta");
/// Maps `plural/namespace/name` to the object's JSON.
const OBJECTS: TableDefinition<&str, &[u8]> = TableDefinition::new("objects");
/// Mirrors answer almost every read, so redb needs little cache of its own.
const CACHE_BYTES: usize = 16 << 20;

pub struct Embedded(Arc<File>);

type Watcher = (Kind, mpsc::UnboundedSender<Event>);

struct File {
    path: PathBuf,
    reserve: Reserve,
    /// After a failed write, as on a full disk, redb refuses everything until it is opened again. This is
    /// `None` from the failure until then.
    database: RwLock<Option<Database>>,
    /// Each write holds this lock throughout, so that watchers hear of writes in order.
    watchers: Mutex<Vec<Watcher>>,
}

fn fault(error: impl Into<redb::Error>) -> Error {
    Error::internal(format_args!("the resource database failed: {}", error.into()))
}

impl Embedded {
    /// Opens the database, or creates one if there is no file. An empty file is refused.
    pub fn open(path: &Path) -> Result<Self> {
        let reserve = Reserve::beside(path);
        if !path.try_exists()? {
            create(path).map_err(|error| error.about(path.display()))?;
            reserve.refill();
        }
        let database = RwLock::new(Some(reserve.lend(|| open(path))?));
        Ok(Self(Arc::new(File { path: path.into(), reserve, database, watchers: Mutex::default() })))
    }

    /// Returns every object, read in one transaction.
    pub async fn dump(&self) -> Result<Dump> {
        let read = |database: &Database| {
            let transaction = database.begin_read().map_err(fault)?;
            let version = transaction
                .open_table(META)
                .map_err(fault)?
                .get("version")
                .map_err(fault)?
                .map_or(0, |last| last.value());
            let mut objects = BTreeMap::new();
            for entry in transaction.open_table(OBJECTS).map_err(fault)?.iter().map_err(fault)? {
                let (path, json) = entry.map_err(fault)?;
                objects.insert(path.value().into(), serde_json::from_slice(json.value())?);
            }
            Ok(Dump { format_version: FORMAT_VERSION, version, objects })
        };
        self.blocking(move |file| file.read(read)).await
    }

    /// Creates a database file from a dump.
    pub fn restore(path: &Path, dump: &Dump) -> Result<()> {
        scission_model::refuse_newer_format("the backup", dump.format_version, FORMAT_VERSION)?;
        create(path)?;
        let database = open(path)?;
        let transaction = database.begin_write().map_err(fault)?;
        {
            transaction.open_table(META).map_err(fault)?.insert("version", dump.version).map_err(fault)?;
            let mut objects = transaction.open_table(OBJECTS).map_err(fault)?;
            for (path, object) in &dump.objects {
                objects.insert(&**path, serde_json::to_vec(object)?.as_slice()).map_err(fault)?;
            }
        }
        transaction.commit().map_err(fault)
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

/// The file gets its name only once it is complete, so that a crash leaves none that looks damaged.
fn create(path: &Path) -> Result<()> {
    let unfinished = path.with_extension("new");
    fs::File::create(&unfinished)?;
    stamp(&Database::create(&unfinished).map_err(fault)?)?;
    fs::rename(unfinished, path)?;
    Ok(fs::File::open(std::path::absolute(path)?.with_file_name(""))?.sync_all()?)
}

fn open(path: &Path) -> Result<Database> {
    let opened = Database::builder().set_cache_size(CACHE_BYTES).open(path).map_err(|error| match error {
        DatabaseError::DatabaseAlreadyOpen => Error::conflict("another server has the database open"),
        DatabaseError::Storage(damage) if is_damage(&damage) => Error::new(ErrorKind::Corrupt, damage),
        other => fault(other),
    });
    opened.and_then(|database| stamp(&database).map(|()| database)).map_err(|error| error.about(path.display()))
}

fn is_damage(error: &StorageError) -> bool {
    match error {
        StorageError::Io(cause) => matches!(cause.kind(), io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof),
        other => matches!(other, StorageError::Corrupted(_)),
    }
}

/// Refuses a database in a newer format, and records the format version in a new database.
fn stamp(database: &Database) -> Result<()> {
    let transaction = database.begin_write().map_err(fault)?;
    {
        let mut meta = transaction.open_table(META).map_err(fault)?;
        let found = meta.get("format").map_err(fault)?.map(|version| version.value());
        scission_model::refuse_newer_format("the database", found.unwrap_or(0), FORMAT_VERSION)?;
        // Write nothing if the version is there already, so that the database still opens on a full disk.
        if found == Some(FORMAT_VERSION) {
            return Ok(());
        }
        meta.insert("format", FORMAT_VERSION).map_err(fault)?;
        transaction.open_table(OBJECTS).map_err(fault)?;
    }
    transaction.commit().map_err(fault)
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
        let database = open(&self.path)?;
        for (kind, sender) in watchers {
            let _ = sender.unbounded_send(Event::Listed(list(&database, kind.plural)?));
        }
        *self.database.write() = Some(database);
        Ok(())
    }

    fn write(&self, kind: Kind, path: &str, change: impl FnOnce(Option<Value>) -> Result<Write>) -> Result<Value> {
        let mut watchers = self.watchers.lock();
        self.reserve.lend(|| self.reopen_if_failed(&watchers))?;
        let (mut object, keep) = match change(self.with(|database| get(database, path))?)? {
            Write::Put(object) => (object, true),
            Write::Remove(object) => (object, false),
            Write::Unchanged(object) => return Ok(object),
        };
        let mut attempt = || {
            self.reopen_if_failed(&watchers)?;
            let committed = self.with(|database| commit(database, path, &mut object, keep));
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
}

fn objects(database: &Database) -> Result<redb::ReadOnlyTable<&'static str, &'static [u8]>> {
    database.begin_read().map_err(fault)?.open_table(OBJECTS).map_err(fault)
}

fn get(database: &Database, path: &str) -> Result<Option<Value>> {
    let objects = objects(database)?;
    let found = objects.get(path).map_err(fault)?;
    Ok(found.map(|json| serde_json::from_slice(json.value())).transpose()?)
}

/// Returns the objects whose paths are below `parent`.
fn list(database: &Database, parent: &str) -> Result<Vec<Value>> {
    let objects = objects(database)?;
    // `0` is the character after `/`.
    let (start, end) = (format!("{parent}/"), format!("{parent}0"));
    let range = objects.range(start.as_str()..end.as_str()).map_err(fault)?;
    range.map(|entry| Ok(serde_json::from_slice(entry.map_err(fault)?.1.value())?)).collect()
}

fn commit(database: &Database, path: &str, object: &mut Value, keep: bool) -> Result<()> {
    let transaction = database.begin_write().map_err(fault)?;
    {
        let mut meta = transaction.open_table(META).map_err(fault)?;
        let version = meta.get("version").map_err(fault)?.map_or(0, |last| last.value()) + 1;
        meta.insert("version", version).map_err(fault)?;
        object["metadata"]["resourceVersion"] = version.to_string().into();
        let mut objects = transaction.open_table(OBJECTS).map_err(fault)?;
        if keep {
            objects.insert(path, serde_json::to_vec(object)?.as_slice()).map_err(fault)?;
        } else {
            objects.remove(path).map_err(fault)?;
        }
    }
    transaction.commit().map_err(fault)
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
        self.blocking(move |file| file.read(|database| get(database, &path))).await
    }

    async fn list(&self, kind: Kind, namespace: Option<&Name>) -> Result<Vec<Value>> {
        let parent = namespace.map_or_else(|| kind.plural.into(), |namespace| format!("{}/{namespace}", kind.plural));
        self.blocking(move |file| file.read(|database| list(database, &parent))).await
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
            let objects = file.with(|database| list(database, kind.plural))?;
            sender.unbounded_send(Event::Listed(objects)).map_err(Error::wrap_internal)?;
            watchers.push((kind, sender));
            Ok(receiver.boxed())
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_during_creation_does_no_harm_and_an_empty_file_is_refused() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("db");
        fs::write(path.with_extension("new"), "half written").unwrap();
        drop(Embedded::open(&path).unwrap());

        fs::write(&path, "").unwrap();
        assert!(Embedded::open(&path).is_err());
        assert_eq!(path.metadata().unwrap().len(), 0);
    }

    #[test]
    fn a_newer_format_is_refused_and_left_alone() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("db");
        let database = Database::create(&path).unwrap();
        let transaction = database.begin_write().unwrap();
        transaction.open_table(META).unwrap().insert("format", FORMAT_VERSION + 1).unwrap();
        transaction.commit().unwrap();
        drop(database);

        for _ in 0..2 {
            let error = Embedded::open(&path).err().unwrap();
            assert!(error.message.contains("format version 2"), "{error}");
        }
    }
}
