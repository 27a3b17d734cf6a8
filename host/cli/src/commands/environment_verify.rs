//! `scission environment verify`: finds a server, gives it the bundle, and runs the conformance suite there.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use scission_archive::Format;
use scission_model::{Manifest, Name};

use super::common::unique_name;
use crate::{
    Global,
    api::Api,
    code::{Gathered, Layout},
    conformance::{self, Trial},
    data_dir::DataDir,
    serve::{self, Addresses, Serve},
};

#[derive(Args)]
pub struct Verify {
    /// A bundle's zip or directory, an oci:// reference, or a built-in name
    bundle: String,
    /// It has `good` and `bad`, two functions in the bundle's language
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
        // One that is running has the built-in environments compiled.
        let usual = DataDir::find(global)?;
        if let Ok(contact) = usual.contact()
            && let Ok(api) = Api::at(global, contact).await
        {
            return self.run_on(&api, &usual, work.path()).await;
        }
        serve::start_logging("off", serve::LogFormat::Text);
        let own = DataDir::at(work.path().join("data"));
        let mut server = Serve::for_development(Addresses::any()).start(&own).await?;
        let api = Api::at(global, own.contact()?).await?;
        let result = tokio::select! {
            result = self.run_on(&api, &own, work.path()) => result,
            () = server.interrupted() => Err(anyhow::anyhow!("it was interrupted")),
        };
        server.stop(&own).await;
        result
    }

    async fn run_on(&self, api: &Api, data_dir: &DataDir, work: &Path) -> Result<()> {
        let (bundle, manifest) = self.locate(api, work).await?;
        let api = api.in_namespace(unique_name(&"verify".parse::<Name>()?));
        Trial { api, data_dir: data_dir.path().into(), samples: self.samples.clone(), bundle, manifest }.run().await
    }

    /// What to call it in `env create`, and its manifest.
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
