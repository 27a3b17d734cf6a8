//! The HTTP client for storage. It computes digests itself, so it need not trust the network or the service.

use std::sync::Arc;

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt};
use parking_lot::Mutex;
use reqwest::{Body, Method, RequestBuilder, StatusCode};
use scission_api::{Client, retrying, transport_error};
use scission_model::{Digest, Error, ErrorKind, Hasher, Name, Result, wire::Uploaded};

use crate::{
    Archives, ByteStream,
    archives::{damage_in, missing},
    timeouts::{ending_on_silence, unless_silent},
    verify::verified,
};

/// How long a download is retried. Storage has only one pod, so it is briefly unavailable during an upgrade.
const RESTART_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(45);

pub struct StorageClient(pub Client);

impl StorageClient {
    fn request(&self, method: Method, namespace: &Name, digest: Digest) -> RequestBuilder {
        self.0.request(method, &format!("/v1/archive?namespace={namespace}&id={digest}"))
    }
}

#[async_trait]
impl Archives for StorageClient {
    async fn upload(&self, namespace: &Name, content: ByteStream) -> Result<Digest> {
        let hasher = Arc::new(Mutex::new(Hasher::default()));
        let sent = hasher.clone();
        let body = Body::wrap_stream(content.inspect_ok(move |chunk| sent.lock().update(chunk)));
        let request = self.0.request(Method::POST, &format!("/v1/archive?namespace={namespace}")).body(body);
        let Uploaded { id, .. } = self.0.json(request).await?;
        if std::mem::take(&mut *hasher.lock()).finish() != id {
            return Err(Error::unavailable("the upload was damaged on its way; try again"));
        }
        Ok(id)
    }

    async fn download(&self, namespace: &Name, digest: Digest) -> Result<ByteStream> {
        let attempt = || unless_silent(self.0.send(self.request(Method::GET, namespace, digest)));
        let response = retrying(RESTART_TIMEOUT, attempt).await?;
        let content = response.bytes_stream().map_err(move |error| {
            transport_error(error).about(format_args!("archive {digest} is corrupt, or its download was interrupted"))
        });
        Ok(verified(ending_on_silence(content.boxed()), digest))
    }

    async fn renew(&self, namespace: &Name, digest: Digest) -> Result<()> {
        let response = self.0.exchange(self.request(Method::HEAD, namespace, digest)).await?;
        if response.status() == StatusCode::NOT_FOUND {
            return Err(missing(namespace, digest));
        }
        Client::successful(response).await.map(drop)
    }

    async fn damage(&self, namespace: &Name, digest: Digest) -> Result<Option<Error>> {
        let request = self.0.request(Method::GET, &format!("/v1/archive/verify?namespace={namespace}&id={digest}"));
        match self.0.send(request).await {
            // An older server has no such endpoint.
            Err(error) if error.kind == ErrorKind::NotFound => damage_in(self.renew(namespace, digest).await),
            verified => damage_in(verified.map(drop)),
        }
    }
}
