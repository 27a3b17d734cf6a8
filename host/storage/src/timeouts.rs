//! Gives up on a transfer when it stops making progress, and not because it is slow.

use std::time::Duration;

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::{
    ClientConfigKey, ClientOptions,
    client::{
        HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
    },
};
use scission_model::{Error, Result};
use tokio::time::timeout;

use crate::archives::ByteStream;

/// How long a bucket may be silent. `AWS_READ_TIMEOUT` overrides this, except for uploads.
const BUCKET_SILENCE: Duration = Duration::from_secs(30);
/// How long the storage service may be silent. It retries a silent bucket for three minutes, and then says why.
const SERVICE_SILENCE: Duration = Duration::from_secs(240);
/// An upload is given the time that it would need at this rate. Sent bytes wait in buffers along the way, so only the
/// kernel sees their progress; `reqwest` has it end a connection that makes none for 30 s.
const SLOWEST_BYTES_PER_SECOND: usize = 8 * 1024;

/// Replaces `object_store`'s limit on a request's total time, unless the operator has set one with `AWS_TIMEOUT`.
#[derive(Debug)]
pub(crate) struct StallTimeouts;

impl HttpConnector for StallTimeouts {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let mut options = options.clone();
        if std::env::var_os("AWS_TIMEOUT").is_none() {
            options = options.with_timeout_disabled();
        }
        if options.get_config_value(&ClientConfigKey::ReadTimeout).is_none() {
            options = options.with_read_timeout(BUCKET_SILENCE);
        }
        let usual = ReqwestConnector::default().connect(&options)?;
        let uploads = ReqwestConnector::default().connect(&options.with_read_timeout_disabled())?;
        Ok(HttpClient::new(Clients { usual, uploads }))
    }
}

#[derive(Debug)]
struct Clients {
    usual: HttpClient,
    /// This one has no read timeout, because that would run while the request is still being sent.
    uploads: HttpClient,
}

#[async_trait]
impl HttpService for Clients {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        match request.body().content_length() / SLOWEST_BYTES_PER_SECOND {
            0 => self.usual.execute(request).await,
            seconds => {
                let limit = BUCKET_SILENCE + Duration::from_secs(seconds as u64);
                let answered = timeout(limit, self.uploads.execute(request)).await;
                answered.map_err(|elapsed| HttpError::new(HttpErrorKind::Timeout, elapsed))?
            }
        }
    }
}

/// Waits for the storage service's next sign of life.
pub(crate) async fn unless_silent<T>(next: impl Future<Output = Result<T>>) -> Result<T> {
    let silent = |_| Error::unavailable(format_args!("storage sent nothing for {} s", SERVICE_SILENCE.as_secs()));
    timeout(SERVICE_SILENCE, next).await.map_err(silent)?
}

pub(crate) fn ending_on_silence(content: ByteStream) -> ByteStream {
    let chunks = stream::try_unfold(content, |mut content| async move {
        let chunk = unless_silent(content.try_next()).await?;
        Ok::<_, Error>(chunk.map(|chunk| (chunk, content)))
    });
    chunks.boxed()
}
