//! Where archives are kept, and under which keys. A key of any other form is not ours.

use std::{path::PathBuf, str::FromStr, sync::Arc};

use object_store::{ObjectStore, aws::AmazonS3Builder, local::LocalFileSystem, path::Path, prefix::PrefixStore};
use scission_model::{Digest, Error, Name, Result};

use crate::timeouts::StallTimeouts;

/// The prefix of every key. It includes the format version of the layout.
pub const ROOT: &str = "scission-archives-v1";

#[derive(Debug, Clone, PartialEq)]
pub enum Location {
    Directory(PathBuf),
    /// The endpoint, region and credentials come from the usual `AWS_` variables.
    S3 {
        bucket: String,
        prefix: String,
    },
}

impl FromStr for Location {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once("://") {
            None => Ok(Self::Directory(text.into())),
            Some(("s3", rest)) if !rest.is_empty() && !rest.starts_with('/') => {
                let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
                Ok(Self::S3 { bucket: bucket.into(), prefix: prefix.into() })
            }
            Some(_) => Err(Error::invalid("give a directory, or s3://BUCKET[/PREFIX]")),
        }
    }
}

impl Location {
    pub(crate) fn open(&self) -> Result<Arc<dyn ObjectStore>> {
        match self {
            Self::Directory(path) => {
                std::fs::create_dir_all(path).map_err(|error| Error::from(error).about(path.display()))?;
                remove_unfinished(&path.join(ROOT));
                let files = LocalFileSystem::new_with_prefix(path).map_err(Error::wrap_internal)?;
                Ok(Arc::new(files.with_fsync(true)))
            }
            Self::S3 { bucket, prefix } => {
                let plain_http = ["AWS_ENDPOINT", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"]
                    .iter()
                    .any(|name| std::env::var(name).is_ok_and(|endpoint| endpoint.starts_with("http://")));
                let s3 = AmazonS3Builder::from_env().with_bucket_name(bucket).with_allow_http(plain_http);
                // Google Cloud Storage has no bulk delete, and archives are deleted one at a time anyway.
                let s3 = s3.with_disable_bulk_delete(true).with_http_connector(StallTimeouts);
                Ok(Arc::new(PrefixStore::new(s3.build().map_err(Error::wrap_invalid)?, prefix.as_str())))
            }
        }
    }
}

/// Deletes the partial files that a crash left behind. `object_store` writes each file as `DIGEST#NUMBER` and then
/// renames it, and its listings hide such names, so garbage collection would never find them.
fn remove_unfinished(root: &std::path::Path) {
    let within = |directory: &std::path::Path| std::fs::read_dir(directory).into_iter().flatten().flatten();
    for file in within(root).flat_map(|namespace| within(&namespace.path())) {
        if file
            .file_name()
            .to_string_lossy()
            .split_once('#')
            .is_some_and(|(digest, _)| digest.parse::<Digest>().is_ok())
        {
            let _ = std::fs::remove_file(file.path());
        }
    }
}

pub(crate) fn key(namespace: &Name, digest: Digest) -> Path {
    format!("{ROOT}/{namespace}/{digest}").into()
}

pub(crate) fn parse_key(path: &Path) -> Option<(Name, Digest)> {
    let (namespace, digest) = path.as_ref().strip_prefix(ROOT)?.strip_prefix('/')?.split_once('/')?;
    let (namespace, digest) = (namespace.parse().ok()?, digest.parse().ok()?);
    (key(&namespace, digest) == *path).then_some((namespace, digest))
}
