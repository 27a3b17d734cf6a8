//! The built-in environments' bundles: those in the binary, and those installed beside it.

use std::{
    fs::File,
    io::{BufReader, Cursor},
    path::{Path, PathBuf},
};

use scission_archive::{open_dir, read_file, unpack};
use scission_model::{
    ArchiveLimits, Builtin, Catalog, Digest, Error, Hasher, MANIFEST_FILE, Manifest, Name, Origin, Result,
};

enum Content {
    Embedded(&'static [u8]),
    File(PathBuf),
}

#[derive(Default)]
pub struct Bundles {
    catalog: Catalog,
    /// In the catalog's order. A missing bundle has none.
    contents: Vec<Option<Content>>,
}

impl Bundles {
    /// If two bundles have one name, the first is kept.
    fn add(&mut self, manifest: &str, digest: Digest, origin: Origin, content: Option<Content>) -> Result<()> {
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
            Some(Content::Embedded(zip)),
        )
    }

    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        let mut add = || {
            let manifest = read_file(BufReader::new(File::open(path)?), MANIFEST_FILE)?;
            self.add(
                &manifest,
                Hasher::read_all(File::open(path)?)?,
                Origin::Installed,
                Some(Content::File(path.into())),
            )
        };
        add().map_err(|error| error.about(format_args!("the bundle {}", path.display())))
    }

    /// Adds a bundle that this release knows of but is not installed, so that asking for it gets the advice.
    pub fn add_missing(&mut self, manifest: &str, advice: &str) -> Result<()> {
        self.add(manifest, Digest::of(""), Origin::Missing(advice.into()), None)
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    fn find(&self, name: &Name) -> Result<(&Builtin, &Content)> {
        match self.catalog.0.iter().zip(&self.contents).find(|(builtin, _)| builtin.manifest.name == *name) {
            Some((builtin, Some(content))) => Ok((builtin, content)),
            Some((Builtin { origin: Origin::Missing(advice), .. }, _)) => Err(Error::invalid(advice)),
            _ => Err(Error::invalid(format_args!("this server has no built-in environment {name}"))),
        }
    }

    pub(crate) fn digest(&self, name: &Name) -> Result<Digest> {
        self.find(name).map(|(builtin, _)| builtin.digest)
    }

    pub(crate) fn unpack(&self, name: &Name, into: &Path) -> Result<()> {
        let ((builtin, content), into, limits) = (self.find(name)?, open_dir(into)?, ArchiveLimits::DEFAULT);
        match content {
            Content::Embedded(zip) => unpack(Cursor::new(zip), &into, limits),
            Content::File(path) if Hasher::read_all(File::open(path)?)? == builtin.digest => {
                unpack(BufReader::new(File::open(path)?), &into, limits)
            }
            Content::File(_) => Err(Error::invalid(format_args!(
                "the bundle of {name} has changed since the server started; restart the server"
            ))),
        }
    }
}
