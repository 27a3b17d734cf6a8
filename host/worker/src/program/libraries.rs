//! The shared libraries that a package brings, to be linked into its loader.

use std::{
    fs::File,
    io::BufWriter,
    path::{Path, PathBuf},
};

use scission_model::{Digest, Error, Hasher, Name, Result};
use scission_sandbox::{CompileOptions, Linkage, Source, write_part};
use serde::Deserialize;

use super::source::source_of;
use crate::{blocking::blocking, listing::read_listing};

const LISTING: &str = ".scission/libraries.json";
/// Each takes five of the 1,000 instances that a component may have.
const MAX_LIBRARIES: usize = 160;

#[derive(Deserialize)]
struct Listing {
    libraries: Vec<String>,
}

/// Each library's name for `dlopen`, which is its path as the function sees it, and its module.
pub(crate) struct Libraries(Vec<(String, Source)>);

impl Libraries {
    /// `mount` is where the function sees the package. Returns `None` if the package has no libraries.
    pub async fn of(namespace: &Name, package: &Path, mount: &str) -> Result<Option<Self>> {
        let directory = package.to_owned();
        let listing = blocking(move || read_listing::<Listing>(&directory, LISTING)).await?;
        let paths = listing.map(|listing| listing.libraries).unwrap_or_default();
        if paths.len() > MAX_LIBRARIES {
            return Err(Error::over_limit(format_args!(
                "the package has {} native libraries, and at most {MAX_LIBRARIES} can be linked; split the function",
                paths.len()
            )));
        }
        let mut libraries = Vec::new();
        for path in paths {
            libraries.push((format!("{mount}/{path}"), source_of(Some(namespace), package, &path).await?));
        }
        Ok((!libraries.is_empty()).then_some(Self(libraries)))
    }

    pub(super) fn digest(&self) -> Result<Digest> {
        Digest::of_value(&self.0.iter().map(|(name, source)| (name, source.digest)).collect::<Vec<_>>())
    }

    /// Writes the compiler's input to `path`. This blocks.
    pub(super) fn with_loader(self, namespace: Name, loader: &Path, path: PathBuf) -> Result<Linkage> {
        let mut whole = BufWriter::new(File::create(&path)?);
        let copy = |whole: &mut _, module: &Path| {
            File::open(module).and_then(|module| write_part(whole, module.metadata()?.len(), module))
        };
        copy(&mut whole, loader)?;
        for (name, source) in &self.0 {
            write_part(&mut whole, name.len() as u64, name.as_bytes())?;
            copy(&mut whole, &source.path)?;
        }
        whole.into_inner().map_err(|failed| failed.into_error())?;
        let (digest, options) = (Hasher::read_all(File::open(&path)?)?, CompileOptions::default());
        let whole = Source { namespace: Some(namespace), path, digest, options, progress: None };
        Ok(Linkage { whole, libraries: self.0 })
    }
}
