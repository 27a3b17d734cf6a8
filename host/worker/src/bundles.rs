//! The built-in environments' bundles: those in the binary, and those installed beside it.

use std::{
    fs::File,
    io::{BufReader, Cursor},
    path::{Path, PathBuf},
};

use scission_archive::{open_dir, read_file, unpack};
use scission_model::{ArchiveLimits, Builtin, Catalog, Digest, Error, Hasher, MANIFEST_FILE, Manifest, Origin, Result};

enum Content {
    Embedded(&'static [u8]),
    File(PathBuf),
    /// How to get it.
    Missing(String),
}

#[derive(Default)]
pub struct Bundles {
    catalog: Catalog,
    contents: Vec<Content>,
}

impl Bundles {
    /// The first of a name stays.
    fn add(&mut self, manifest: &str, digest: Digest, origin: Origin, content: Content) -> Result<()> {
        let manifest = Manifest::parse(manifest.as_bytes())?;
        if self.catalog.named(&manifest.name).is_none() {
            self.catalog.0.push(Builtin { manifest, digest, origin });
            self.contents.push(content);
        }
        Ok(())
    }

    pub fn add_embedded(&mut self, zip: &'static [u8]) -> Result<()> {
        self.add(
            &read_file(Cursor::new(zip), MANIFEST_FILE)?,
            Digest::of(zip),
            Origin::Embedded,
            Content::Embedded(zip),
        )
    }

    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        let mut add = || {
            let manifest = read_file(BufReader::new(File::open(path)?), MANIFEST_FILE)?;
            self.add(&manifest, Hasher::read_all(File::open(path)?)?, Origin::Installed, Content::File(path.into()))
        };
        add().map_err(|error| error.about(format_args!("the bundle {}", path.display())))
    }

    /// One that this release knows of, so that asking for it gets the advice.
    pub fn add_missing(&mut self, manifest: &str, advice: &str) -> Result<()> {
        self.add(manifest, Digest::of(""), Origin::Missing(advice.into()), Content::Missing(advice.into()))
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub(crate) fn unpack(&self, digest: Digest, into: &Path) -> Result<()> {
        let index = self.catalog.0.iter().position(|builtin| builtin.digest == digest);
        let (into, limits) = (open_dir(into)?, ArchiveLimits::DEFAULT);
        match index.map(|index| &self.contents[index]).ok_or_else(|| Error::internal("there is no such bundle"))? {
            Content::Embedded(zip) => unpack(Cursor::new(zip), &into, limits),
            Content::File(path) if Hasher::read_all(File::open(path)?)? == digest => {
                unpack(BufReader::new(File::open(path)?), &into, limits)
            }
            Content::File(_) => {
                Err(Error::invalid("its bundle has changed since the server started; restart the server"))
            }
            Content::Missing(advice) => Err(Error::invalid(advice)),
        }
    }
}
