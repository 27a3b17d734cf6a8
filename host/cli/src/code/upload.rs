//! Sending gathered files to the server: inside the resource (a literal) when they fit, and otherwise through storage.

use std::io::Seek;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt};
use scission_model::{Archive, Content, MAX_LITERAL_BYTES};
use scission_storage::{Archives, stream_of, switched_off};

use super::Gathered;
use crate::{api::Api, output};

impl Gathered {
    /// Returns the archive that `upload` would return, without uploading anything.
    pub fn archive(&mut self) -> Result<Archive> {
        let content = if self.file.metadata()?.len() <= MAX_LITERAL_BYTES as u64 {
            Content::Literal(self.bytes()?.into())
        } else {
            Content::Stored(self.digest()?)
        };
        Ok(Archive::new(content, self.filename.clone()))
    }

    pub async fn upload(mut self, api: &Api) -> Result<Archive> {
        let size = self.file.metadata()?.len();
        if size <= MAX_LITERAL_BYTES as u64 {
            return self.archive();
        }
        self.file.rewind()?;
        let too_large =
            |error: scission_model::Error| error.about(format_args!("{} is {} KiB", self.stem, size / 1024));
        if !api.platform.storage {
            return Err(too_large(switched_off()).into());
        }
        // Check the size first. The server would abort the upload, and its error could be lost with the connection.
        api.platform.archive_limits.check_zipped(size).map_err(too_large)?;
        let bar = output::transfer("Uploading", size);
        let content =
            stream_of(tokio::fs::File::from_std(self.file)).inspect_ok(move |chunk| bar.inc(chunk.len() as u64));
        Ok(Archive::new(Content::Stored(api.storage().upload(&api.namespace, content.boxed()).await?), self.filename))
    }
}
