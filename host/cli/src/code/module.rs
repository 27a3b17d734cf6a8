//! Finding the file that an environment's runtime or builder names.

use std::{collections::HashMap, path::Path};

use anyhow::{Result, ensure};
use scission_archive::Format;
use scission_model::{Catalog, EnvironmentSpec};

use super::{Gathered, Layout, is_url};

/// Sets the archive of a runtime or builder whose `image` names a file or URL. Returns those files, which the caller
/// must upload.
pub async fn locate_modules(catalog: &Catalog, spec: &mut EnvironmentSpec, directory: &Path) -> Result<Vec<Gathered>> {
    let (mut files, mut found) = (Vec::new(), HashMap::new());
    for image in
        [Some(&mut spec.runtime), spec.builder.as_mut()].into_iter().flatten().filter(|image| image.archive.is_none())
    {
        // One bundle is often both runtime and builder. Its tag is looked up only once, so that both get the same
        // version.
        if let Some((label, archive)) = found.get(&image.image).cloned() {
            (image.image, image.archive) = (label, archive);
            continue;
        }
        let name = &image.image;
        let is_path = name.starts_with(['.', '/']) || name.ends_with(".wasm") || name.ends_with(".zip");
        if !is_url(name) && !is_path && (catalog.for_image(name).is_some() || !directory.join(name).is_file()) {
            continue;
        }
        let value = if is_url(name) { name.clone() } else { directory.join(name).to_string_lossy().into_owned() };
        let mut gathered = Gathered::from(&[value], Layout::Nested).await?;
        ensure!(gathered.format != Format::Plain, "{name} is neither WebAssembly nor a bundle's zip");
        if gathered.reference.is_some() && gathered.format == Format::Zip && spec.file_extensions.is_empty() {
            spec.file_extensions = gathered.manifest()?.1.file_extensions;
        }
        let label = gathered.reference.clone().or(gathered.filename.clone()).unwrap_or_else(|| gathered.stem.clone());
        image.archive = Some(gathered.archive()?);
        found.insert(std::mem::replace(&mut image.image, label.clone()), (label, image.archive.clone()));
        files.push(gathered);
    }
    Ok(files)
}
