//! `scission environment verify`: finds a server, gives it the bundle, and runs the conformance suite there.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use scission_archive::Format;
use scission_model::{Manifest, Name};
use scission_server::{Addresses, DataDir};

use super::{conformance, trial::Trial};
use crate::{
    api::Api,
    code::{Gathered, Layout},
    commands::{
        common::unique_name,
        local_server::{self, Ending},
    },
    global::Global,
};

#[derive(Args)]
pub struct Verify {
    /// A bundle's zip or directory, an oci:// reference, or a built-in name
    bundle: String,
    /// A directory with `good` and `bad`, two sample functions in the bundle's language
    #[arg(long, default_value = "conformance", value_name = "DIR")]
    samples: PathBuf,
}

impl Verify {
    pub async fn run(self, global: &Global) -> Result<()> {
        for sample in conformance::SAMPLES.map(|name| self.samples.join(name)) {
            ensure!(
                sample.is_dir(),
                "there is no {}; give --samples, with the functions that docs/languages.md describes and `scission env init` writes",
                sample.display()
            );
        }
        let work = tempfile::tempdir()?;
        // Prefer a running server, which has already compiled the built-in environments.
        let usual = global.find_data_dir()?;
        if let Some(api) = local_server::find(global, &usual).await {
            return self.run_on(&api, &usual, work.path()).await;
        }
        let own = DataDir::at(work.path().join("data"));
        let verify = async |api: &Api| self.run_on(api, &own, work.path()).await;
        let ending = local_server::start_for(global, &own, Addresses::any(), "off", verify).await?;
        ensure!(ending == Ending::Finished, "the conformance suite was interrupted");
        Ok(())
    }

    async fn run_on(&self, api: &Api, data_dir: &DataDir, work: &Path) -> Result<()> {
        let (bundle, manifest) = self.locate(api, work).await?;
        let api = api.in_namespace(unique_name(&"verify".parse::<Name>()?));
        Trial { api, data_dir: data_dir.path().into(), samples: self.samples.clone(), bundle, manifest }.run().await
    }

    /// Returns the value that names the bundle in `env create`, and the bundle's manifest.
    async fn locate(&self, api: &Api, work: &Path) -> Result<(String, Manifest)> {
        if let Some(builtin) = self.bundle.parse().ok().and_then(|name| api.platform.builtins.named(&name))
            && !Path::new(&self.bundle).join(scission_model::MANIFEST_FILE).exists()
        {
            return Ok((self.bundle.clone(), builtin.manifest.clone()));
        }
        let mut zip = Gathered::from(std::slice::from_ref(&self.bundle), Layout::Nested).await?;
        ensure!(zip.format == Format::Zip, "{} is not a bundle; make one with `scission env pack`", self.bundle);
        let (path, (_, manifest)) = (work.join("bundle.zip"), zip.manifest().with_context(|| self.bundle.clone())?);
        std::fs::write(&path, zip.bytes()?)?;
        Ok((path.to_string_lossy().into(), manifest))
    }
}
