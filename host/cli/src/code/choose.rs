//! Choosing an environment by file extensions.

use std::path::Path;

use anyhow::{Result, bail};
use scission_model::{Catalog, Environment, Origin, ResolvedEnvironment};

use crate::output;

/// Chooses the environment for these files. Those nearest the top decide, since deeper ones are often assets or
/// dependencies.
pub fn environment_for(
    catalog: &Catalog,
    environments: &[Environment],
    files: &[String],
) -> Result<ResolvedEnvironment> {
    let all: Vec<_> = environments.iter().filter_map(|environment| catalog.resolve(environment).ok()).collect();
    let depth_of_first_claim = |environment: &ResolvedEnvironment| {
        let claims = |file: &&String| {
            let extension = Path::new(file).extension().map(|extension| extension.to_string_lossy().to_lowercase());
            extension.is_some_and(|extension| environment.file_extensions.contains(&extension))
        };
        files.iter().filter(claims).map(|file| file.matches('/').count()).min()
    };
    let Some(top) = all.iter().filter_map(depth_of_first_claim).min() else {
        let known =
            all.iter().map(|environment| format!("{} ({})", environment.name, environment.file_extensions.join(", ")));
        bail!(
            "no environment claims these files' extensions; name one with --env. There are: {}",
            known.collect::<Vec<_>>().join(", ")
        );
    };
    let mut candidates: Vec<_> =
        all.iter().filter(|environment| depth_of_first_claim(environment) == Some(top)).collect();
    // Environments in the binary win over installed bundles, so that installing one never changes what a working
    // command does.
    let is_added = |environment: &&ResolvedEnvironment| {
        catalog.origin_of(environment).is_some_and(|origin| *origin != Origin::Embedded)
    };
    if !candidates.iter().all(is_added) {
        for added in candidates.extract_if(.., |environment| is_added(environment)) {
            output::note(format_args!(
                "These files also suit the environment {0}; to use that, give --env {0}",
                added.name
            ));
        }
    }
    let is_namesake = |environment: &&&ResolvedEnvironment| {
        candidates.len() == 1 || candidates.iter().all(|other| other.language.as_ref() == Some(&environment.name))
    };
    match candidates.iter().find(is_namesake) {
        Some(chosen) => Ok((*chosen).clone()),
        None => {
            let names: Vec<_> = candidates.iter().map(|environment| &*environment.name).collect();
            bail!("these files suit several environments; choose one with --env: {}", names.join(", "))
        }
    }
}
