//! Moving archives between storage and directories. Nothing is unpacked before it has been
//! checked against its digest.

use std::{
    fs::File,
    io::{self, BufReader, BufWriter, Read, Seek, Write},
    path::PathBuf,
    sync::Arc,
};

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use scission_archive::{Format, Packer, open_dir, unpack};
use scission_model::{Archive, ArchiveLimits, Content, Digest, Error, MAX_LITERAL_BYTES, Name, Result};
use scission_storage::{Archives, stream_of, switched_off};
use tokio::io::AsyncWriteExt;

use crate::{Scratch, blocking};

/// For a lone file whose archive gives no name.
const DEFAULT_FILENAME: &str = "function";

#[derive(Clone)]
pub struct Fetcher {
    /// With none, every archive is a literal.
    pub storage: Option<Arc<dyn Archives>>,
    pub scratch: Scratch,
    pub limits: ArchiveLimits,
}

/// An archive's bytes, on local disk.
pub(crate) struct Fetched {
    file: File,
    pub format: Format,
    filename: String,
    limits: ArchiveLimits,
}

impl Fetcher {
    pub(crate) async fn fetch(&self, namespace: &Name, archive: &Archive) -> Result<Fetched> {
        let mut file = self.scratch.file()?;
        match archive.content()? {
            Content::Literal(bytes) => file.write_all(&bytes)?,
            Content::Stored(digest) => {
                let mut content = self.storage.as_ref().ok_or_else(switched_off)?.download(namespace, digest).await?;
                let mut writer = tokio::fs::File::from_std(file);
                while let Some(chunk) = content.try_next().await? {
                    writer.write_all(&chunk).await?;
                }
                writer.flush().await?;
                file = writer.into_std().await;
            }
        }
        let format = Format::detect(&mut file)?.supported()?;
        let filename = archive.filename.clone().unwrap_or_else(|| DEFAULT_FILENAME.into());
        Ok(Fetched { file, format, filename, limits: self.limits })
    }

    /// Zips what a guest wrote, and uploads it. Returns nothing if there are no files.
    pub(crate) async fn publish(&self, namespace: &Name, directory: PathBuf) -> Result<Option<Archive>> {
        let (file, limits) = (self.scratch.file()?, self.limits);
        let zipped = blocking(move || {
            let mut packer = Packer::new(BufWriter::new(file), limits);
            packer.add_tree("", &open_dir(&directory)?)?;
            let is_empty = packer.file_count() == 0;
            let mut file = packer.finish()?.into_inner().map_err(Error::internal)?;
            limits.check_zipped(file.metadata()?.len())?;
            file.rewind()?;
            Ok((!is_empty).then_some(file))
        });
        let Some(mut file) = zipped.await? else { return Ok(None) };
        let content = match &self.storage {
            Some(storage) => {
                Content::Stored(storage.upload(namespace, stream_of(tokio::fs::File::from_std(file))).await?)
            }
            None if file.metadata()?.len() > MAX_LITERAL_BYTES as u64 => return Err(switched_off()),
            None => {
                let mut bytes = Vec::new();
                file.read_to_end(&mut bytes)?;
                Content::Literal(bytes.into())
            }
        };
        Ok(Some(Archive::new(content, None)))
    }

    /// Returns nothing if there is no storage to keep it in.
    pub(crate) async fn keep(&self, namespace: &Name, bytes: Bytes) -> Result<Option<Digest>> {
        let Some(storage) = &self.storage else { return Ok(None) };
        storage.upload(namespace, futures::stream::iter([Ok(bytes)]).boxed()).await.map(Some)
    }
}

impl Fetched {
    /// Unzips into an existing directory, or puts a lone file there.
    pub async fn unpack(mut self, into: PathBuf) -> Result<()> {
        blocking(move || {
            let into = open_dir(&into)?;
            if self.format == Format::Zip {
                return unpack(BufReader::new(self.file), &into, self.limits);
            }
            io::copy(&mut self.file, &mut into.create(&self.filename)?.into_std())?;
            Ok(())
        })
        .await
    }
}
