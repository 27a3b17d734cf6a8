//! Typed access to one kind. Reads come from its mirror, which has seen a write by the time
//! that the write returns.

use std::{ops::Deref, sync::Arc, time::Duration};

use futures::StreamExt;
use scission_model::{Error, ErrorKind, Key, Name, Object, Result, Spec};
use tokio::time::timeout;

use crate::{Backend, Kind, Mirror, Part, mirror::parse};

/// How long a write waits to appear in the mirror. This is short, because the write has succeeded even if the watch
/// is down.
const MIRROR_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Table<S: Spec> {
    backend: Arc<dyn Backend>,
    mirror: Arc<Mirror<S>>,
}

impl<S: Spec> Deref for Table<S> {
    type Target = Mirror<S>;

    fn deref(&self) -> &Mirror<S> {
        &self.mirror
    }
}

impl<S: Spec> Table<S> {
    const KIND: Kind = Kind::of::<S>();

    /// Returns once the mirror holds every existing object.
    pub async fn open(backend: &Arc<dyn Backend>) -> Result<Self> {
        let mirror = Arc::new(Mirror::new());
        let mut events = backend.watch(Self::KIND).await?;
        mirror
            .apply(events.next().await.ok_or_else(|| Error::internal("the watch ended before it listed any objects"))?);
        let watched = mirror.clone();
        tokio::spawn(events.for_each(move |event| {
            watched.apply(event);
            std::future::ready(())
        }));
        Ok(Self { backend: backend.clone(), mirror })
    }

    /// Reads from the backend, because the mirror may lag behind another process's writes.
    pub async fn fetch(&self, key: &Key) -> Result<Object<S>> {
        self.try_fetch(key).await?.ok_or_else(|| S::not_found(key))
    }

    /// As `fetch`, but returns `None` if there is no such object.
    pub async fn try_fetch(&self, key: &Key) -> Result<Option<Object<S>>> {
        self.backend.get(Self::KIND, key).await?.map(parse).transpose()
    }

    /// Reads every object from the backend, rather than from the mirror.
    pub async fn fetch_all(&self) -> Result<Vec<Object<S>>> {
        self.fetch_in(None).await
    }

    /// As `fetch_all`, but for one namespace if one is given.
    pub async fn fetch_in(&self, namespace: Option<&Name>) -> Result<Vec<Object<S>>> {
        self.backend.list(Self::KIND, namespace).await?.into_iter().map(parse).collect()
    }

    pub async fn create(&self, object: &Object<S>) -> Result<Object<S>> {
        let key = object.key();
        let written = self.backend.create(Self::KIND, &key, serde_json::to_value(object)?).await;
        self.mirrored(&key, written).await
    }

    /// Writes the spec, labels and annotations, if the object's version is still the stored one.
    pub async fn replace(&self, object: &Object<S>) -> Result<Object<S>> {
        self.write(object, Part::Spec).await
    }

    /// Writes a status, if it differs and the object's version is still the stored one.
    pub async fn set_status(&self, object: &Object<S>, status: S::Status) -> Result<Object<S>> {
        if object.status == status {
            return Ok(object.clone());
        }
        self.write(&Object { status, ..object.clone() }, Part::Status).await
    }

    /// Deletes an object, if its version is still the stored one.
    pub async fn delete(&self, object: &Object<S>) -> Result<()> {
        let key = object.key();
        let version = Some(object.metadata.resource_version.as_str()).filter(|version| !version.is_empty());
        self.backend.delete(Self::KIND, &key, version).await.map_err(|error| with_user_message::<S>(&key, error))?;
        let gone = || self.get(&key).is_none_or(|present| present.metadata.uid != object.metadata.uid);
        let _ = timeout(MIRROR_TIMEOUT, self.until(gone)).await;
        Ok(())
    }

    async fn write(&self, object: &Object<S>, part: Part) -> Result<Object<S>> {
        let key = object.key();
        let written = self.backend.replace(Self::KIND, &key, part, serde_json::to_value(object)?).await;
        self.mirrored(&key, written).await
    }

    async fn mirrored(&self, key: &Key, written: Result<serde_json::Value>) -> Result<Object<S>> {
        let object: Object<S> = parse(written.map_err(|error| with_user_message::<S>(key, error))?)?;
        let _ = timeout(MIRROR_TIMEOUT, self.reached(object.metadata.version())).await;
        Ok(object)
    }
}

/// Replaces a backend's message with one that names the object and the fix.
fn with_user_message<S: Spec>(key: &Key, error: Error) -> Error {
    let (noun, Key { namespace, name }) = (S::NOUN, key);
    let message = match error.kind {
        ErrorKind::NotFound => return S::not_found(key),
        ErrorKind::AlreadyExists => {
            format!("{noun} \"{name}\" already exists in namespace {namespace}; update it, or choose another name")
        }
        ErrorKind::Stale => format!("{noun} \"{name}\" has changed since it was read; read it again, and retry"),
        _ => return error,
    };
    Error::new(error.kind, message)
}
