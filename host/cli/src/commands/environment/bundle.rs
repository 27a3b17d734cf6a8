//! `scission environment init`, `pack` and `push`: making a bundle, and publishing it. None needs a server.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use scission_archive::Format;
use scission_bundles::{TEMPLATE, TEMPLATE_NAME, TEMPLATE_STEPS};
use scission_model::{MANIFEST_FILE, Name};

use crate::{
    code::{Artifact, Gathered, Layout, Omissions},
    output,
};

#[derive(Args)]
pub struct Init {
    /// The language's name, which is also its file extension
    name: Name,
    /// The directory to create [default: the language's name]
    directory: Option<PathBuf>,
}

impl Init {
    pub fn run(self) -> Result<()> {
        let directory = self.directory.unwrap_or_else(|| self.name.to_string().into());
        let is_free = fs::read_dir(&directory).map_or(!directory.exists(), |mut entries| entries.next().is_none());
        ensure!(
            is_free,
            "{} is not an empty directory; give another directory as the second argument",
            directory.display()
        );
        for (file, content) in TEMPLATE {
            let path = directory.join(file.replace(TEMPLATE_NAME, &self.name));
            let write = |()| fs::write(&path, content.replace(TEMPLATE_NAME, &self.name));
            path.parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(write)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        output::line(format_args!("created {}", directory.display()))?;
        output::note(TEMPLATE_STEPS.replace(TEMPLATE_NAME, &self.name));
        Ok(())
    }
}

#[derive(Args)]
pub struct Pack {
    /// A directory with bundle.json, the modules that bundle.json names, and any files that they read at /env
    directory: PathBuf,
    /// The zip to write [default: the bundle's name, with .zip]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Pack {
    pub async fn run(self) -> Result<()> {
        let manifest = self.directory.join(MANIFEST_FILE);
        let text = fs::read(&manifest)
            .with_context(|| format!("cannot read {}; `scission env init` writes one", manifest.display()))?;
        let manifest = scission_model::Manifest::parse(&text)?;
        ensure!(manifest.modules().next().is_some(), "{MANIFEST_FILE} names neither a runtime nor a builder");
        let output = self.output.unwrap_or_else(|| format!("{}.zip", manifest.name).into());
        // The zip from an earlier run may be inside the directory, and must not be packed.
        let earlier = output.canonicalize().ok();
        let is_output = |path: &Path| earlier.as_deref() == Some(path);
        let paths = [self.directory.to_string_lossy().into_owned()];
        let mut zip = Gathered::except(&paths, Layout::Nested, &Omissions::default(), &is_output).await?;
        for module in manifest.modules() {
            let format = File::open(self.directory.join(module)).and_then(|mut file| Format::detect(&mut file));
            let is_packed = zip.files.iter().any(|file| Path::new(".").join(file) == Path::new(".").join(module));
            ensure!(
                is_packed,
                "{MANIFEST_FILE} names {module}, which is not in {}; build it, and copy it there",
                self.directory.display()
            );
            ensure!(format? == Format::Wasm, "{module} is not WebAssembly; compile it for WASI");
        }
        fs::write(&output, zip.bytes()?).with_context(|| format!("cannot write {}", output.display()))?;
        output::line(output.display())
    }
}

#[derive(Args)]
pub struct Push {
    /// Where to push the bundle; Docker's credentials for the registry are used
    #[arg(value_name = "oci://REGISTRY/NAME:TAG")]
    reference: String,
    /// The zip that `env pack` made [default: the only .zip in the current directory]
    bundle: Option<String>,
}

impl Push {
    pub async fn run(self) -> Result<()> {
        let cannot = || format!("cannot push to {}", self.reference);
        let artifact = Artifact::at(&self.reference).with_context(cannot)?;
        let path = self.bundle.clone().map_or_else(only_zip, Ok)?;
        let mut bundle = Gathered::from(std::slice::from_ref(&path), Layout::Nested).await?;
        let ((manifest, _), bytes) = (bundle.manifest().with_context(|| path.clone())?, bundle.bytes()?);
        let pushing = output::while_working(format!("Pushing {path}"), async |_| artifact.push(bytes, manifest).await);
        output::line(pushing.await.with_context(cannot)?)
    }
}

fn only_zip() -> Result<String> {
    let zips: Vec<_> = glob::glob("*.zip")?.flatten().collect();
    ensure!(zips.len() == 1, "there are {} zips here; name the bundle after the reference", zips.len());
    Ok(zips[0].to_string_lossy().into())
}
