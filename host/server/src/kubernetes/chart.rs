//! What the Helm chart provides in a pod: variables, directories and templates.

use std::path::Path;

use anyhow::{Context, Result};

/// The directory that holds the PodTemplateSpecs of tenants' pods, as JSON.
const TEMPLATES: &str = "/etc/scission";

/// Returns the directory for caches and temporary files.
pub fn work_dir() -> &'static Path {
    Path::new("/var/lib/scission")
}

pub fn variable(name: &str) -> Result<String> {
    std::env::var(name).with_context(|| format!("{name} is not set; the chart sets it"))
}

pub fn pod_template(name: &str) -> Result<serde_json::Value> {
    let path = Path::new(TEMPLATES).join(format!("{name}.json"));
    Ok(serde_json::from_slice(&std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?)?)
}
