//! `wasi:keyvalue@0.2.0-draft2`, the version that Spin links. What a batch holds counts against the memory limit.

use std::{collections::BTreeMap, sync::Arc};

use futures::future::try_join_all;
use scission_model::{
    LogStream,
    wire::keys::{Change, KeyError, KeyErrorCode, KeyResult},
};
use tokio::task::coop::consume_budget;
use wasmtime::component::{Linker, Resource};

use self::bindings::wasi::keyvalue::{
    atomics::{self, CasError},
    batch,
    store::{self, Error, KeyResponse},
};
use super::{State, store::StateStore};
use crate::capability::{Has, View, ViewOf};

mod bindings {
    wasmtime::component::bindgen!({
        path: "wit",
        interfaces: "
            import wasi:keyvalue/store@0.2.0-draft2;
            import wasi:keyvalue/atomics@0.2.0-draft2;
            import wasi:keyvalue/batch@0.2.0-draft2;
        ",
        imports: { default: async | trappable },
        with: {
            "wasi:keyvalue/store.bucket": super::Bucket,
            "wasi:keyvalue/atomics.cas": super::Cas,
        },
    });
}

/// A listing ends after the page that reaches this size. Spin lists every key at once, so components that were written
/// for it may ignore the cursor. This is enough for the default 10,000 keys, at any usual length.
const LISTING_BYTES: usize = 1_000_000;
/// The writes of a batch that are under way together, so that they can share a commit.
const WRITES_AT_ONCE: usize = 64;

/// The outer error ends the guest, and the inner one is the guest's to handle.
type Answer<T> = wasmtime::Result<Result<T, Error>>;

pub struct Bucket(Arc<dyn StateStore>);

/// It holds no value, and only a key that the store has accepted, so the limit on handles bounds its memory.
pub struct Cas {
    store: Arc<dyn StateStore>,
    key: String,
    version: u64,
}

impl Cas {
    /// Returns the key's value, and remembers its version.
    async fn read(&mut self) -> KeyResult<Option<Vec<u8>>> {
        let entry = self.store.get(&self.key).await?;
        self.version = entry.as_ref().map_or(0, |entry| entry.info.version);
        Ok(entry.map(|entry| entry.value.into()))
    }
}

impl From<KeyError> for Error {
    fn from(error: KeyError) -> Self {
        if error.code == KeyErrorCode::Forbidden { Self::AccessDenied } else { Self::Other(error.message) }
    }
}

pub fn link<T: Has<State>>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    store::add_to_linker::<T, ViewOf<State>>(linker, T::view)?;
    atomics::add_to_linker::<T, ViewOf<State>>(linker, T::view)?;
    batch::add_to_linker::<T, ViewOf<State>>(linker, T::view)
}

impl View<'_, State> {
    fn store_of(&self, bucket: &Resource<Bucket>) -> wasmtime::Result<Arc<dyn StateStore>> {
        Ok(self.core.table.get(bucket)?.0.clone())
    }

    /// These errors have no room for the reason, so that goes to the log.
    fn refuse(&self, why: &str, error: Error) -> Error {
        (self.state.output)(LogStream::Platform, format!("wasi:keyvalue cannot open the store: {why}\n").as_bytes());
        error
    }

    /// Gives the guest a handle that has the key's latest version.
    async fn hand_out(&mut self, mut cas: Cas) -> Answer<Resource<Cas>> {
        match cas.read().await {
            Ok(_) => Ok(Ok(self.core.table.push(cas)?)),
            Err(error) => Ok(Err(error.into())),
        }
    }

    async fn write_many(&mut self, bucket: Resource<Bucket>, changes: Vec<(String, Change)>) -> Answer<()> {
        let store = self.store_of(&bucket)?;
        let size = |(key, change): &(String, Change)| match change {
            Change::Put { value, .. } => size_of::<(String, Change)>() + key.len() + value.len(),
            _ => size_of::<(String, Change)>() + key.len(),
        };
        let _charge = self.core.limiter.hold(changes.iter().map(size).sum())?;
        // Writes that are under way together have no order, so only a key's last one is made.
        let mut changes = BTreeMap::from_iter(changes).into_iter();
        while changes.len() > 0 {
            let group = changes.by_ref().take(WRITES_AT_ONCE);
            let writes: Vec<_> = group.map(|(key, change)| store.write(key, change, None)).collect();
            if let Err(error) = try_join_all(writes).await {
                return Ok(Err(error.into()));
            }
        }
        Ok(Ok(()))
    }
}

fn put(value: Vec<u8>) -> Change {
    Change::Put { value: value.into(), metadata: None }
}

async fn list(store: &dyn StateStore, mut cursor: Option<String>) -> KeyResult<KeyResponse> {
    let (mut keys, mut bytes) = (Vec::new(), 0);
    loop {
        let page = store.list(cursor.unwrap_or_default()).await?;
        for item in page.items {
            bytes += size_of::<String>() + item.key.len();
            keys.push(item.key);
        }
        cursor = page.next;
        if cursor.is_none() || bytes >= LISTING_BYTES {
            return Ok(KeyResponse { keys, cursor });
        }
    }
}

impl store::Host for View<'_, State> {
    async fn open(&mut self, identifier: String) -> Answer<Resource<Bucket>> {
        self.state.was_used = true;
        let Some(store) = self.state.store.clone() else {
            return Ok(Err(self.refuse(&KeyError::no_keyspace().message, Error::AccessDenied)));
        };
        if !["default", "", store.name()].contains(&identifier.as_str()) {
            let why = format!("open \"default\" or \"{}\", or change that name with --state-keyspace", store.name());
            return Ok(Err(self.refuse(&why, Error::NoSuchStore)));
        }
        Ok(Ok(self.core.table.push(Bucket(store))?))
    }
}

impl store::HostBucket for View<'_, State> {
    async fn get(&mut self, bucket: Resource<Bucket>, key: String) -> Answer<Option<Vec<u8>>> {
        let store = self.store_of(&bucket)?;
        Ok(store.get(&key).await.map(|entry| entry.map(|entry| entry.value.into())).map_err(Error::from))
    }

    async fn set(&mut self, bucket: Resource<Bucket>, key: String, value: Vec<u8>) -> Answer<()> {
        let store = self.store_of(&bucket)?;
        Ok(store.write(key, put(value), None).await.map(drop).map_err(Error::from))
    }

    async fn delete(&mut self, bucket: Resource<Bucket>, key: String) -> Answer<()> {
        let store = self.store_of(&bucket)?;
        Ok(store.write(key, Change::Delete, None).await.map(drop).map_err(Error::from))
    }

    async fn exists(&mut self, bucket: Resource<Bucket>, key: String) -> Answer<bool> {
        let store = self.store_of(&bucket)?;
        Ok(store.get(&key).await.map(|entry| entry.is_some()).map_err(Error::from))
    }

    async fn list_keys(&mut self, bucket: Resource<Bucket>, cursor: Option<String>) -> Answer<KeyResponse> {
        let store = self.store_of(&bucket)?;
        Ok(list(&*store, cursor).await.map_err(Error::from))
    }

    async fn drop(&mut self, bucket: Resource<Bucket>) -> wasmtime::Result<()> {
        self.core.table.delete(bucket)?;
        Ok(())
    }
}

impl atomics::Host for View<'_, State> {
    async fn increment(&mut self, bucket: Resource<Bucket>, key: String, delta: i64) -> Answer<i64> {
        let store = self.store_of(&bucket)?;
        let written = store.write(key, Change::Increment(delta), None).await;
        Ok(written.map(|written| written.value.unwrap_or_default()).map_err(Error::from))
    }

    async fn swap(&mut self, cas: Resource<Cas>, value: Vec<u8>) -> wasmtime::Result<Result<(), CasError>> {
        let cas = self.core.table.delete(cas)?;
        let written = cas.store.write(cas.key.clone(), put(value), Some(cas.version)).await;
        Ok(match written {
            Ok(_) => Ok(()),
            Err(error) if error.code == KeyErrorCode::VersionConflict => {
                Err(self.hand_out(cas).await?.map_or_else(CasError::StoreError, CasError::CasFailed))
            }
            Err(error) => Err(CasError::StoreError(error.into())),
        })
    }
}

impl atomics::HostCas for View<'_, State> {
    async fn new(&mut self, bucket: Resource<Bucket>, key: String) -> Answer<Resource<Cas>> {
        let store = self.store_of(&bucket)?;
        self.hand_out(Cas { store, key, version: 0 }).await
    }

    async fn current(&mut self, cas: Resource<Cas>) -> Answer<Option<Vec<u8>>> {
        let cas = self.core.table.get_mut(&cas)?;
        Ok(cas.read().await.map_err(Error::from))
    }

    async fn drop(&mut self, cas: Resource<Cas>) -> wasmtime::Result<()> {
        self.core.table.delete(cas)?;
        Ok(())
    }
}

impl batch::Host for View<'_, State> {
    async fn get_many(
        &mut self,
        bucket: Resource<Bucket>,
        keys: Vec<String>,
    ) -> Answer<Vec<(String, Option<Vec<u8>>)>> {
        let store = self.store_of(&bucket)?;
        // Each key has a place in the request, one in the answer, and a charge.
        let key_bytes = keys.iter().map(|key| 4 * size_of::<String>() + key.len()).sum();
        let (mut charges, mut found) = (vec![self.core.limiter.hold(key_bytes)?], Vec::new());
        for key in keys {
            // A local store never waits, and an epoch cannot interrupt the host.
            consume_budget().await;
            let value: Option<Vec<u8>> = match store.get(&key).await {
                Ok(entry) => entry.map(|entry| entry.value.into()),
                Err(error) => return Ok(Err(error.into())),
            };
            charges.push(self.core.limiter.hold(value.as_ref().map_or(0, Vec::len))?);
            found.push((key, value));
        }
        Ok(Ok(found))
    }

    async fn set_many(&mut self, bucket: Resource<Bucket>, pairs: Vec<(String, Vec<u8>)>) -> Answer<()> {
        let changes = pairs.into_iter().map(|(key, value)| (key, put(value))).collect();
        self.write_many(bucket, changes).await
    }

    async fn delete_many(&mut self, bucket: Resource<Bucket>, keys: Vec<String>) -> Answer<()> {
        let changes = keys.into_iter().map(|key| (key, Change::Delete)).collect();
        self.write_many(bucket, changes).await
    }
}
