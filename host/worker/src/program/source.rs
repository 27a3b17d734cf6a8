//! A module in an unpacked bundle or package, as the compiler takes it.

use std::path::Path;

use scission_archive::open_dir;
use scission_model::{Error, Hasher, Name, Result};
use scission_sandbox::{CompileOptions, Source};

use crate::blocking::blocking;

pub(super) async fn source_of(namespace: Option<&Name>, directory: &Path, name: &str) -> Result<Source> {
    let (namespace, directory, name) = (namespace.cloned(), directory.to_owned(), name.to_owned());
    blocking(move || {
        let absent = |error| Error::invalid(format_args!("cannot read the module {name:?}: {error}"));
        // cap-std refuses a name that leads out of the directory.
        let digest = open_dir(&directory)?.open(&name).and_then(Hasher::read_all).map_err(absent)?;
        Ok(Source { namespace, path: directory.join(name), digest, options: CompileOptions::default(), progress: None })
    })
    .await
}
