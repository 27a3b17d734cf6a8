//! The redb file's tables, and how a whole file is made, opened and read. Objects pass through here as they are stored,
//! so secrets stay encrypted.

use std::{
    collections::BTreeMap,
    fs, io,
    os::unix::fs::{MetadataExt, fchown},
    path::{Path, PathBuf},
};

use redb::{Database, DatabaseError, ReadableDatabase, ReadableTable, StorageError, TableDefinition};
use scission_model::{Error, ErrorKind, Result, SecretSpec, Spec, refuse_newer_format, wire::Dump};
use serde_json::Value;

use super::{
    encryption::KeyId,
    format::{self, FIRST_FORMAT, LATEST_FORMAT},
};

const META: TableDefinition<&str, u64> = TableDefinition::new("meta");
const FORMAT: &str = "format";
/// The last resource version that was given out.
const VERSION: &str = "version";
/// The id of the key that encrypts the secrets. It is absent if they are not encrypted.
const SECRETS_KEY: &str = "secrets-key";
/// Maps `plural/namespace/name` to the object's JSON.
const OBJECTS: TableDefinition<&str, &[u8]> = TableDefinition::new("objects");
/// Mirrors answer almost every read, so redb needs little cache of its own.
const CACHE_BYTES: usize = 16 << 20;

fn fault(error: impl Into<redb::Error>) -> Error {
    Error::internal(format_args!("the resource database failed: {}", error.into()))
}

/// Writes a new file. It gets its name only once it is complete, so a crash leaves what was there before.
pub fn create(path: &Path, dump: &Dump, key: Option<KeyId>) -> Result<()> {
    let unfinished = unfinished(path);
    let file = fs::File::create(&unfinished)?;
    if let Ok(replaced) = fs::metadata(path) {
        // If root changes the key, the server's own user must still be able to open the file. Only root may do this.
        let _ = fchown(&file, Some(replaced.uid()), Some(replaced.gid()));
        file.set_permissions(replaced.permissions())?;
    }
    fill(&unfinished, dump, key).inspect_err(|_| drop(fs::remove_file(&unfinished)))?;
    fs::rename(unfinished, path)?;
    Ok(fs::File::open(std::path::absolute(path)?.with_file_name(""))?.sync_all()?)
}

/// Like `create`, but if the path is a link, this replaces the file that it leads to.
pub fn replace(path: &Path, dump: &Dump, key: Option<KeyId>) -> Result<()> {
    create(&path.canonicalize()?, dump, key)
}

/// Removes what an interrupted `replace` left, which may hold unencrypted secrets.
pub fn remove_unfinished(path: &Path) -> Result<()> {
    match fs::remove_file(unfinished(&path.canonicalize()?)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}

fn unfinished(path: &Path) -> PathBuf {
    path.with_extension("new")
}

fn fill(path: &Path, dump: &Dump, key: Option<KeyId>) -> Result<()> {
    let database = Database::builder().set_cache_size(CACHE_BYTES).create(path).map_err(fault)?;
    let transaction = database.begin_write().map_err(fault)?;
    {
        let mut meta = transaction.open_table(META).map_err(fault)?;
        meta.insert(FORMAT, key.map_or_else(|| format_of(&dump.objects), |_| LATEST_FORMAT)).map_err(fault)?;
        meta.insert(VERSION, dump.version).map_err(fault)?;
        if let Some(key) = key {
            meta.insert(SECRETS_KEY, key.0).map_err(fault)?;
        }
        let mut objects = transaction.open_table(OBJECTS).map_err(fault)?;
        for (path, object) in &dump.objects {
            objects.insert(&**path, serde_json::to_vec(object)?.as_slice()).map_err(fault)?;
        }
    }
    transaction.commit().map_err(fault)
}

fn format_of(objects: &BTreeMap<String, Value>) -> u64 {
    objects.iter().map(|(path, stored)| format::needed_by(path, stored)).max().unwrap_or(FIRST_FORMAT)
}

pub fn open(path: &Path) -> Result<Database> {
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

/// Refuses a database in a newer format, and records the format version in one that has none.
fn stamp(database: &Database) -> Result<()> {
    let transaction = database.begin_write().map_err(fault)?;
    {
        let mut meta = transaction.open_table(META).map_err(fault)?;
        let found = meta.get(FORMAT).map_err(fault)?.map(|version| version.value());
        // Write nothing if the version is there already, so that the database still opens on a full disk.
        if let Some(found) = found {
            return refuse_newer_format("the database", found, LATEST_FORMAT);
        }
        meta.insert(FORMAT, FIRST_FORMAT).map_err(fault)?;
        transaction.open_table(OBJECTS).map_err(fault)?;
    }
    transaction.commit().map_err(fault)
}

fn read_meta(database: &Database, name: &str) -> Result<Option<u64>> {
    let meta = database.begin_read().map_err(fault)?.open_table(META).map_err(fault)?;
    Ok(meta.get(name).map_err(fault)?.map(|found| found.value()))
}

pub fn key_id(database: &Database) -> Result<Option<KeyId>> {
    Ok(read_meta(database, SECRETS_KEY)?.map(KeyId))
}

/// Returns every object, read in one transaction.
pub fn dump(database: &Database) -> Result<Dump> {
    let transaction = database.begin_read().map_err(fault)?;
    let meta = transaction.open_table(META).map_err(fault)?;
    let version = meta.get(VERSION).map_err(fault)?.map_or(0, |last| last.value());
    let mut objects = BTreeMap::new();
    for entry in transaction.open_table(OBJECTS).map_err(fault)?.iter().map_err(fault)? {
        let (path, json) = entry.map_err(fault)?;
        objects.insert(path.value().into(), serde_json::from_slice(json.value())?);
    }
    Ok(Dump { format_version: format_of(&objects), version, objects })
}

fn objects(database: &Database) -> Result<redb::ReadOnlyTable<&'static str, &'static [u8]>> {
    database.begin_read().map_err(fault)?.open_table(OBJECTS).map_err(fault)
}

pub fn get(database: &Database, path: &str) -> Result<Option<Value>> {
    let objects = objects(database)?;
    let found = objects.get(path).map_err(fault)?;
    Ok(found.map(|json| serde_json::from_slice(json.value())).transpose()?)
}

/// Returns the objects whose paths are below `parent`, by their paths.
pub fn list(database: &Database, parent: &str) -> Result<BTreeMap<String, Value>> {
    let objects = objects(database)?;
    // `0` is the character after `/`.
    let (start, end) = (format!("{parent}/"), format!("{parent}0"));
    let range = objects.range(start.as_str()..end.as_str()).map_err(fault)?;
    range
        .map(|entry| {
            let (path, json) = entry.map_err(fault)?;
            Ok((path.value().into(), serde_json::from_slice(json.value())?))
        })
        .collect()
}

pub fn secrets(database: &Database) -> Result<BTreeMap<String, Value>> {
    list(database, SecretSpec::PLURAL)
}

/// Gives out the next resource version to `stored`, which returns what to store at the path, or `None` to remove it.
/// The same transaction raises the format, if the object needs a newer one.
pub fn commit(database: &Database, path: &str, stored: impl FnOnce(u64) -> Result<Option<Value>>) -> Result<()> {
    let transaction = database.begin_write().map_err(fault)?;
    {
        let mut meta = transaction.open_table(META).map_err(fault)?;
        let version = meta.get(VERSION).map_err(fault)?.map_or(0, |last| last.value()) + 1;
        meta.insert(VERSION, version).map_err(fault)?;
        let mut objects = transaction.open_table(OBJECTS).map_err(fault)?;
        if let Some(stored) = stored(version)? {
            let needed = format::needed_by(path, &stored);
            let found = meta.get(FORMAT).map_err(fault)?.map(|format| format.value());
            if found < Some(needed) {
                meta.insert(FORMAT, needed).map_err(fault)?;
            }
            objects.insert(path, serde_json::to_vec(&stored)?.as_slice()).map_err(fault)?;
        } else {
            objects.remove(path).map_err(fault)?;
        }
    }
    transaction.commit().map_err(fault)
}

#[cfg(test)]
pub fn format_in(path: &Path) -> Option<u64> {
    read_meta(&Database::open(path).unwrap(), FORMAT).unwrap()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newer_format_is_refused_and_left_alone() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("db");
        let database = Database::create(&path).unwrap();
        let transaction = database.begin_write().unwrap();
        transaction.open_table(META).unwrap().insert(FORMAT, LATEST_FORMAT + 1).unwrap();
        transaction.commit().unwrap();
        drop(database);

        for _ in 0..2 {
            let error = open(&path).err().unwrap();
            assert!(error.message.contains("format version 4"), "{error}");
        }
    }
}
