//! The archives themselves. One is visible only when whole, and is never deleted as unused
//! while it is being uploaded or renewed.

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

use crate::{Archives, ByteStream, Location, bucket, missing, stream_of, verify::verified};

/// Parts in flight to S3, of 10 MiB each; this bounds an upload's memory.
const PARALLEL_PARTS: usize = 2;
/// The least that an archive counts for.
const BLOCK_BYTES: u64 = 4096;

pub struct Storage {
    objects: Arc<dyn ObjectStore>,
    /// Where an upload waits until its digest is known.
    spool: PathBuf,
    limits: ArchiveLimits,
    quota: NamespaceLimits,
    /// For each namespace with uploads under way.
    arriving: Mutex<HashMap<Name, Weak<Arriving>>>,
    /// Times later than the objects' own, which S3 cannot change without a copy.
    renewed: Mutex<HashMap<(Name, Digest), Timestamp>>,
    /// Held exclusively from the last check of an archive's age until it is deleted.
    deleting: RwLock<()>,
}

#[derive(Default)]
struct Arriving {
    /// In the spool.
    bytes: AtomicU64,
    /// Held from the check of the quota until the archive counts towards it.
    storing: tokio::sync::Mutex<()>,
}

/// One upload's part of that.
struct Spooled(Arc<Arriving>, u64);

impl Drop for Spooled {
    fn drop(&mut self) {
        self.0.bytes.fetch_sub(self.1, Relaxed);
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
            arriving: Mutex::default(),
            renewed: Mutex::default(),
            deleting: RwLock::default(),
        })
    }

    pub(crate) async fn put(&self, namespace: &Name, content: impl Stream<Item = Result<Bytes>>) -> Result<Uploaded> {
        let mut content = std::pin::pin!(content);
        let mut spooled = tokio::fs::File::from_std(tempfile::tempfile_in(&self.spool)?);
        let (mut hasher, mut own) = (Hasher::default(), self.begin_upload(namespace));
        while let Some(chunk) = content.try_next().await? {
            let length = chunk.len() as u64;
            own.1 += length;
            self.quota.check_stored(namespace, "archives", own.0.bytes.fetch_add(length, Relaxed) + length)?;
            self.limits.check_zipped(own.1)?;
            hasher.update(&chunk);
            spooled.write_all(&chunk).await?;
        }
        spooled.flush().await?;
        spooled.rewind().await?;

        let (id, size, mut _alone) = (hasher.finish(), own.1, None);
        if self.quota.stored_bytes.is_some() {
            _alone = Some(own.0.storing.lock().await);
            let others = self.list(Some(namespace)).await?.into_iter().filter(|other| other.digest != id);
            self.quota.check_stored(
                namespace,
                "archives",
                others.map(|other| other.size.max(BLOCK_BYTES)).sum::<u64>() + size,
            )?;
        }
        self.note_renewal(namespace, id).await;
        // Written even if present, which mends a corrupt copy.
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

    fn begin_upload(&self, namespace: &Name) -> Spooled {
        let mut all = self.arriving.lock();
        all.retain(|_, arriving| arriving.strong_count() > 0);
        let arriving = all.get(namespace).and_then(Weak::upgrade).unwrap_or_default();
        all.insert(namespace.clone(), Arc::downgrade(&arriving));
        Spooled(arriving, 0)
    }

    async fn note_renewal(&self, namespace: &Name, digest: Digest) {
        let _no_deletion = self.deleting.read().await;
        self.renewed.lock().insert((namespace.clone(), digest), Timestamp::now());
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

    /// Returns whether it was old enough.
    pub(crate) async fn delete_if_older(&self, namespace: &Name, digest: Digest, cutoff: Timestamp) -> Result<bool> {
        let _exclusive = self.deleting.write().await;
        let written = self.head(namespace, digest).await?.last_modified.timestamp_millis();
        let renewed = self.renewed.lock().get(&(namespace.clone(), digest)).copied();
        if written > cutoff.as_millisecond() || renewed.is_some_and(|renewed| renewed >= cutoff) {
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
        self.renewed.lock().insert((namespace.clone(), digest), Timestamp::now());
        Ok(())
    }
}
