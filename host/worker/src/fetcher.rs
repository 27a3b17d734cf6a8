//! Moving archives between storage and directories. Nothing is unpacked before it has been
//! checked against its digest.

use std::{
    fs::File,
    io::{self, BufReader, BufWriter, Read, Seek, Write},
    sync::Arc,
};

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use scission_archive::{Dir, Format, Packer, unpack};
use scission_model::{Archive, ArchiveLimits, Content, Digest, Error, MAX_LITERAL_BYTES, Name, Result, Revision};
use scission_storage::{Archives, stream_of, switched_off};
use tokio::io::AsyncWriteExt;

use crate::{blocking::blocking, cache::Scratch};

/// The name of a lone file whose archive gives no name.
const DEFAULT_FILENAME: &str = "function";

#[derive(Clone)]
pub struct Fetcher {
    /// `None` if storage is switched off, so that every archive is a literal.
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
        let format = Format::detect(&mut file)?;
        let filename = archive.filename.clone().unwrap_or_else(|| DEFAULT_FILENAME.into());
        Ok(Fetched { file, format, filename, limits: self.limits })
    }

    pub(crate) async fn fetch_deployment(&self, revision: &Revision) -> Result<Fetched> {
        let archive = revision.spec.deployment.as_ref().ok_or_else(|| Error::invalid("an image has no package"))?;
        let fetched = self.fetch(revision.namespace(), archive).await?;
        if let Some(environment) = revision.spec.function_spec.environment_name()
            && revision.spec.single_file
            && fetched.format == Format::Zip
            && revision.spec.specialization.is_none_or(|specialization| !specialization.keep_archive)
        {
            return Err(Error::invalid(format_args!(
                "environment {environment} is version 1, which takes one file and no zip; use one of version 2"
            )));
        }
        Ok(fetched)
    }

    /// Zips what a guest wrote, and uploads it. Returns `None` if there are no files.
    pub(crate) async fn publish(&self, namespace: &Name, directory: Dir) -> Result<Option<Archive>> {
        let (file, limits) = (self.scratch.file()?, self.limits);
        let zipped = blocking(move || {
            let mut packer = Packer::new(BufWriter::new(file), limits);
            packer.add_tree("", &directory)?;
            let is_empty = packer.file_count() == 0;
            let file = packer.finish()?.into_inner().map_err(Error::wrap_internal)?;
            Ok((!is_empty).then_some(file))
        });
        let Some(file) = zipped.await? else { return Ok(None) };
        self.publish_file(namespace, file).await.map(Some)
    }

    pub(crate) async fn publish_file(&self, namespace: &Name, mut file: File) -> Result<Archive> {
        self.limits.check_zipped(file.metadata()?.len())?;
        file.rewind()?;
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
        Ok(Archive::new(content, None))
    }

    /// Returns `None` if there is no storage to keep it in.
    pub(crate) async fn keep(&self, namespace: &Name, bytes: Bytes) -> Result<Option<Digest>> {
        let Some(storage) = &self.storage else { return Ok(None) };
        storage.upload(namespace, futures::stream::iter([Ok(bytes)]).boxed()).await.map(Some)
    }
}

impl Fetched {
    /// Unzips into an existing directory, or puts a lone file there.
    pub async fn unpack(self, into: Dir) -> Result<()> {
        match self.format.supported()? {
            Format::Zip => blocking(move || unpack(BufReader::new(self.file), &into, self.limits)).await,
            _ => {
                let name = self.filename.clone();
                self.copy(into, name).await
            }
        }
    }

    /// Writes the archive's own bytes to a file in the directory.
    pub async fn copy(mut self, into: Dir, name: String) -> Result<()> {
        blocking(move || Ok(io::copy(&mut self.file, &mut into.create(name)?.into_std()).map(drop)?)).await
    }
}
