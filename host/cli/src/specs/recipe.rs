//! Drafting a package's spec from the code flags. The spec names the files, and does not contain them.

use anyhow::Result;
use scission_model::{Name, PackageSpec, Reference};

use super::{ArchiveSpec, Draft};
use crate::code::{Code, CodeFlags, environment_for};

impl Draft {
    /// Adds a package and its archives to the draft, and returns the name of the package's environment.
    pub fn add_package(&mut self, name: &Name, flags: &CodeFlags, code: &Code) -> Result<Name> {
        let (environment, has_builder) = match &flags.env {
            Some(name) => (name.clone(), self.environment(name).is_none_or(|known| known.builder.is_some())),
            None => {
                let chosen = environment_for(&self.catalog, &self.environments(), code.files())?;
                (chosen.name, chosen.builder.is_some())
            }
        };
        let either = if has_builder { "source" } else { "deployment" };
        let spec = PackageSpec {
            environment: Reference::to(&environment),
            source: None,
            deployment: None,
            buildcmd: flags.buildcmd.clone().unwrap_or_default(),
        };
        let mut package = self.document(name, &spec)?;
        for (role, paths, keep_paths, checksum) in [
            (either, &flags.code, true, flags.srcchecksum.or(flags.deploychecksum)),
            ("source", &flags.source_files, true, flags.srcchecksum),
            ("source", &flags.sourcearchive, false, flags.srcchecksum),
            ("deployment", &flags.deployment_package, true, flags.deploychecksum),
            ("deployment", &flags.deployarchive, false, flags.deploychecksum),
        ] {
            if paths.is_empty() {
                continue;
            }
            let include = paths.iter().map(|path| self.relative_to_root(path)).collect::<Result<_>>()?;
            let archive = ArchiveSpec { name: format!("{name}-{role}"), include, keep_paths, ..ArchiveSpec::default() };
            package["spec"][role]["url"] = archive.url().into();
            if let Some(sum) = checksum {
                package["spec"][role]["checksum"] = serde_json::json!({ "type": "sha256", "sum": sum });
            }
            self.documents.push(archive.document());
        }
        self.documents.push(package);
        Ok(environment)
    }
}
