//! Checks a download against its digest while it streams.

use futures::{StreamExt, TryStreamExt, stream};
use scission_model::{Digest, Error, ErrorKind, Hasher};

use crate::ByteStream;

/// The last chunk is held back until the digest is known, so corrupt content never arrives whole.
pub(crate) fn verified(content: ByteStream, digest: Digest) -> ByteStream {
    let start = Some((content, Hasher::default(), bytes::Bytes::new()));
    let chunks = stream::try_unfold(start, move |state| async move {
        let Some((mut content, mut hasher, held)) = state else { return Ok(None) };
        match content.try_next().await? {
            Some(chunk) => {
                hasher.update(&chunk);
                Ok(Some((held, Some((content, hasher, chunk)))))
            }
            None if hasher.finish() == digest => Ok(Some((held, None))),
            None => Err(Error::new(
                ErrorKind::Corrupt,
                format_args!(
                    "archive {digest} is corrupt: its content no longer matches its checksum; upload it again"
                ),
            )),
        }
    });
    chunks.try_filter(|chunk| std::future::ready(!chunk.is_empty())).boxed()
}
