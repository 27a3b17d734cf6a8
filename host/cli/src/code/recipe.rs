//! The code flags as a package's spec files, which name the files instead of holding them.

use anyhow::Result;
use scission_model::{Name, PackageSpec, Reference};

use super::{Code, CodeFlags, environment_for};
use crate::specs::{ArchiveSpec, Draft};

impl CodeFlags {
    /// Returns the environment's name.
    pub fn draft_package(&self, draft: &mut Draft, name: &Name, code: &Code) -> Result<Name> {
        let (environment, has_builder) = match &self.env {
            Some(name) => (name.clone(), draft.environment(name).is_none_or(|known| known.builder.is_some())),
            None => {
                let chosen = environment_for(&draft.catalog, &draft.environments(), code.files())?;
                (chosen.name, chosen.builder.is_some())
            }
        };
        let either = if has_builder { "source" } else { "deployment" };
        let spec = PackageSpec {
            environment: Reference::to(&environment),
            source: None,
            deployment: None,
            buildcmd: self.buildcmd.clone().unwrap_or_default(),
        };
        let mut package = draft.document(name, &spec)?;
        for (role, paths, keep_paths, checksum) in [
            (either, &self.code, true, self.srcchecksum.or(self.deploychecksum)),
            ("source", &self.source_files, true, self.srcchecksum),
            ("source", &self.sourcearchive, false, self.srcchecksum),
            ("deployment", &self.deployment_package, true, self.deploychecksum),
            ("deployment", &self.deployarchive, false, self.deploychecksum),
        ] {
            if paths.is_empty() {
                continue;
            }
            let include = paths.iter().map(|path| draft.relative_to_root(path)).collect::<Result<_>>()?;
            let archive = ArchiveSpec { name: format!("{name}-{role}"), include, keep_paths, ..ArchiveSpec::default() };
            package["spec"][role]["url"] = archive.url().into();
            if let Some(sum) = checksum {
                package["spec"][role]["checksum"] = serde_json::json!({ "type": "sha256", "sum": sum });
            }
            draft.documents.push(archive.document());
        }
        draft.documents.push(package);
        Ok(environment)
    }
}
