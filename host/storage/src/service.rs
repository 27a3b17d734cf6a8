//! Keeps archives in a directory or a bucket. An archive becomes visible only when it is complete, and garbage
//! collection never deletes one while it is being uploaded or renewed.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use async_trait::async_trait;
use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt};
use jiff::Timestamp;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt, buffered::BufWriter};
use parking_lot::Mutex;
use scission_model::{ArchiveLimits, Digest, Error, Hasher, Name, NamespaceLimits, Result, wire::Uploaded};
use tokio::{
    io::{AsyncSeekExt, AsyncWriteExt},
    sync::RwLock,
};

use crate::{
    Archives, ByteStream, Location,
    archives::{damage_in, missing},
    bucket, stream_of,
    verify::verified,
};

/// How many parts of 10 MiB go to S3 at once. This bounds an upload's memory.
const PARALLEL_PARTS: usize = 2;
/// Each archive counts for at least this much in a namespace's quota.
const BLOCK_BYTES: u64 = 4096;

pub struct Storage {
    objects: Arc<dyn ObjectStore>,
    /// Where an upload waits until its digest is known.
    spool: PathBuf,
    limits: ArchiveLimits,
    quota: NamespaceLimits,
    /// The uploads in progress, for each namespace that has any.
    uploads: Mutex<HashMap<Name, Weak<NamespaceUploads>>>,
    /// Each archive's latest renewal. S3 cannot update an object's own time without copying the object.
    renewed: Mutex<HashMap<(Name, Digest), Renewal>>,
    /// Garbage collection holds this exclusively from the last check of an archive's age until it is deleted.
    deleting: RwLock<()>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Renewal {
    pub time: Timestamp,
    /// How many uploads of the archive have not yet been followed by an object that refers to it.
    pub unclaimed_uploads: u64,
}

#[derive(Default)]
struct NamespaceUploads {
    /// The bytes that the namespace's uploads have in the spool.
    bytes: AtomicU64,
    /// An upload holds this from its check of the quota until its archive counts towards the quota.
    storing: tokio::sync::Mutex<()>,
}

/// One upload's share of its namespace's spooled bytes. Dropping it gives the share back.
struct Upload {
    namespace: Arc<NamespaceUploads>,
    bytes: u64,
}

impl Drop for Upload {
    fn drop(&mut self) {
        self.namespace.bytes.fetch_sub(self.bytes, Relaxed);
    }
}

pub(crate) struct Stored {
    pub namespace: Name,
    pub digest: Digest,
    pub size: u64,
}

fn fault(error: object_store::Error) -> Error {
    Error::unavailable(format_args!("storage failed: {error}"))
}

impl Storage {
    pub async fn open(
        location: &Location,
        spool: PathBuf,
        limits: ArchiveLimits,
        quota: NamespaceLimits,
    ) -> Result<Self> {
        let objects = location.open()?;
        // A wrong bucket or credential should stop the server now, not fail the first upload.
        objects.list(Some(&bucket::ROOT.into())).try_next().await.map_err(fault)?;
        Ok(Self {
            objects,
            spool,
            limits,
            quota,
            uploads: Mutex::default(),
            renewed: Mutex::default(),
            deleting: RwLock::default(),
        })
    }

    pub(crate) async fn put(&self, namespace: &Name, content: impl Stream<Item = Result<Bytes>>) -> Result<Uploaded> {
        let mut content = std::pin::pin!(content);
        let mut spooled = tokio::fs::File::from_std(tempfile::tempfile_in(&self.spool)?);
        let (mut hasher, mut upload) = (Hasher::default(), self.begin_upload(namespace));
        while let Some(chunk) = content.try_next().await? {
            let length = chunk.len() as u64;
            upload.bytes += length;
            self.quota.check_stored(
                namespace,
                "archives",
                upload.namespace.bytes.fetch_add(length, Relaxed) + length,
            )?;
            self.limits.check_zipped(upload.bytes)?;
            hasher.update(&chunk);
            spooled.write_all(&chunk).await?;
        }
        spooled.flush().await?;
        spooled.rewind().await?;

        let (id, size, mut _quota_guard) = (hasher.finish(), upload.bytes, None);
        if self.quota.stored_bytes.is_some() {
            _quota_guard = Some(upload.namespace.storing.lock().await);
            let others = self.list(Some(namespace)).await?.into_iter().filter(|other| other.digest != id);
            self.quota.check_stored(
                namespace,
                "archives",
                others.map(|other| other.size.max(BLOCK_BYTES)).sum::<u64>() + size,
            )?;
        }
        self.note_upload(namespace, id).await;
        // The archive is written even if it exists already, which repairs a corrupt copy.
        let mut writer =
            BufWriter::new(self.objects.clone(), bucket::key(namespace, id)).with_max_concurrency(PARALLEL_PARTS);
        let mut chunks = stream_of(spooled);
        while let Some(chunk) = chunks.try_next().await? {
            if let Err(error) = writer.put(chunk).await {
                let _ = writer.abort().await;
                return Err(fault(error));
            }
        }
        writer.shutdown().await.map_err(|error| Error::unavailable(format_args!("storage failed: {error}")))?;
        Ok(Uploaded { id, size })
    }

    fn begin_upload(&self, namespace: &Name) -> Upload {
        let mut all = self.uploads.lock();
        all.retain(|_, uploads| uploads.strong_count() > 0);
        let uploads = all.get(namespace).and_then(Weak::upgrade).unwrap_or_default();
        all.insert(namespace.clone(), Arc::downgrade(&uploads));
        Upload { namespace: uploads, bytes: 0 }
    }

    async fn note_upload(&self, namespace: &Name, digest: Digest) {
        let _no_deletion = self.deleting.read().await;
        let mut renewed = self.renewed.lock();
        let renewal = renewed.entry((namespace.clone(), digest)).or_default();
        renewal.time = Timestamp::now();
        renewal.unclaimed_uploads += 1;
    }

    /// Records that an object has begun to refer to the archive.
    pub(crate) fn claim(&self, namespace: &Name, digest: Digest) {
        if let Some(renewal) = self.renewed.lock().get_mut(&(namespace.clone(), digest)) {
            renewal.unclaimed_uploads = renewal.unclaimed_uploads.saturating_sub(1);
        }
    }

    pub(crate) fn renewal(&self, namespace: &Name, digest: Digest) -> Option<Renewal> {
        self.renewed.lock().get(&(namespace.clone(), digest)).copied()
    }

    /// Reads the whole archive, and fails if it is missing or corrupt.
    pub(crate) async fn verify(&self, namespace: &Name, digest: Digest) -> Result<()> {
        let (_, mut content) = self.get(namespace, digest).await?;
        while content.try_next().await?.is_some() {}
        Ok(())
    }

    pub(crate) async fn head(&self, namespace: &Name, digest: Digest) -> Result<ObjectMeta> {
        self.objects.head(&bucket::key(namespace, digest)).await.map_err(|error| absent(error, namespace, digest))
    }

    pub(crate) async fn get(&self, namespace: &Name, digest: Digest) -> Result<(u64, ByteStream)> {
        let found = self.objects.get(&bucket::key(namespace, digest)).await;
        let found = found.map_err(|error| absent(error, namespace, digest))?;
        Ok((found.meta.size, verified(found.into_stream().map_err(fault).boxed(), digest)))
    }

    pub(crate) async fn list(&self, namespace: Option<&Name>) -> Result<Vec<Stored>> {
        let prefix = format!("{}/{}", bucket::ROOT, namespace.map_or("", |name| name));
        let ours = self.objects.list(Some(&prefix.into())).map_err(fault).try_filter_map(async |object| {
            let key = bucket::parse_key(&object.location);
            Ok(key.map(|(namespace, digest)| Stored { namespace, digest, size: object.size }))
        });
        ours.try_collect().await
    }

    pub(crate) async fn delete(&self, namespace: &Name, digest: Digest) -> Result<()> {
        self.objects.delete(&bucket::key(namespace, digest)).await.map_err(|error| absent(error, namespace, digest))?;
        self.renewed.lock().remove(&(namespace.clone(), digest));
        Ok(())
    }

    /// Deletes the archive unless it was written or renewed after `cutoff`. Returns whether it was deleted.
    pub(crate) async fn delete_if_older(&self, namespace: &Name, digest: Digest, cutoff: Timestamp) -> Result<bool> {
        let _exclusive = self.deleting.write().await;
        let written = self.head(namespace, digest).await?.last_modified.timestamp_millis();
        let renewal = self.renewal(namespace, digest);
        if written > cutoff.as_millisecond() || renewal.is_some_and(|renewal| renewal.time >= cutoff) {
            return Ok(false);
        }
        self.delete(namespace, digest).await.map(|()| true)
    }
}

fn absent(error: object_store::Error, namespace: &Name, digest: Digest) -> Error {
    match error {
        object_store::Error::NotFound { .. } => missing(namespace, digest),
        other => fault(other),
    }
}

#[async_trait]
impl Archives for Storage {
    async fn upload(&self, namespace: &Name, content: ByteStream) -> Result<Digest> {
        Ok(self.put(namespace, content).await?.id)
    }

    async fn download(&self, namespace: &Name, digest: Digest) -> Result<ByteStream> {
        Ok(self.get(namespace, digest).await?.1)
    }

    async fn renew(&self, namespace: &Name, digest: Digest) -> Result<()> {
        let _no_deletion = self.deleting.read().await;
        self.head(namespace, digest).await?;
        self.renewed.lock().entry((namespace.clone(), digest)).or_default().time = Timestamp::now();
        Ok(())
    }

    async fn damage(&self, namespace: &Name, digest: Digest) -> Result<Option<Error>> {
        damage_in(self.verify(namespace, digest).await)
    }
}
