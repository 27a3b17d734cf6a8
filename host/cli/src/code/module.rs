//! Finding the file that an environment's runtime or builder names.

use std::path::Path;

use anyhow::{Result, ensure};
use scission_archive::Format;
use scission_model::{Catalog, EnvironmentSpec};

use super::{Gathered, Layout, is_url};

/// Gives each image that names a file its archive, and returns the files, which are still to be uploaded.
pub async fn locate_modules(catalog: &Catalog, spec: &mut EnvironmentSpec, directory: &Path) -> Result<Vec<Gathered>> {
    let mut files = Vec::new();
    for image in
        [Some(&mut spec.runtime), spec.builder.as_mut()].into_iter().flatten().filter(|image| image.archive.is_none())
    {
        let name = &image.image;
        let is_path = name.starts_with(['.', '/']) || name.ends_with(".wasm") || name.ends_with(".zip");
        if !is_url(name) && !is_path && (catalog.for_image(name).is_some() || !directory.join(name).is_file()) {
            continue;
        }
        let value = if is_url(name) { name.clone() } else { directory.join(name).to_string_lossy().into_owned() };
        let mut gathered = Gathered::from(&[value], Layout::Nested).await?;
        ensure!(gathered.format != Format::Plain, "{name} is neither WebAssembly nor a bundle's zip");
        image.image = gathered.filename.clone().unwrap_or_else(|| gathered.stem.clone());
        image.archive = Some(gathered.archive()?);
        files.push(gathered);
    }
    Ok(files)
}
