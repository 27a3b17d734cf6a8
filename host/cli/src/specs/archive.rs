//! The files that a package's spec points to: an `ArchiveUploadSpec`, or a URL.

use std::path::Path;

use anyhow::{Result, ensure};
use glob::Pattern;
use scission_model::{API_VERSION, Digest};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Document, Report,
    paths::{Patterns, relative},
};
use crate::code::{Gathered, Layout, Omissions, expand, is_url};

pub(super) const ARCHIVE_KIND: &str = "ArchiveUploadSpec";
pub(super) const SCHEME: &str = "archive://";

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ArchiveSpec {
    pub name: String,
    pub include: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub rootdir: String,
    /// Whether files keep their directories, as with `--source-files`. If not, each match goes to the top of the
    /// archive, as in Fission.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keep_paths: bool,
}

impl ArchiveSpec {
    pub fn url(&self) -> String {
        format!("{SCHEME}{}", self.name)
    }

    pub fn document(&self) -> Value {
        let mut document = json!({ "apiVersion": API_VERSION, "kind": ARCHIVE_KIND });
        json!(self).as_object().into_iter().flatten().for_each(|(field, value)| document[field] = value.clone());
        document
    }

    /// Returns the patterns of `include` as absolute ones, which work from any directory.
    pub(super) fn patterns(&self, root: &Path) -> Vec<String> {
        let root = root.join(&self.rootdir);
        let absolute = |pattern: &String| match root.join(pattern) {
            _ if is_url(pattern) => pattern.clone(),
            plain if plain.exists() => plain.to_string_lossy().into(),
            _ => Path::new(&Pattern::escape(&root.to_string_lossy())).join(pattern).to_string_lossy().into(),
        };
        self.include.iter().map(absolute).collect()
    }

    /// Packs the matching files. `unmatched` is called with the index of each pattern that matches nothing.
    pub(super) async fn gather(
        &self,
        root: &Path,
        omissions: &Omissions,
        mut unmatched: impl FnMut(usize),
    ) -> Result<Gathered> {
        let (found, empty): (Vec<_>, Vec<_>) = self
            .patterns(root)
            .into_iter()
            .enumerate()
            .partition(|(_, pattern)| is_url(pattern) || expand(pattern).is_ok());
        let root = root.join(&self.rootdir);
        ensure!(!found.is_empty(), "`include` matches no file in {}", root.display());
        empty.iter().for_each(|(index, _)| unmatched(*index));
        let (root, excluded) = (root.canonicalize()?, Patterns::new(self.exclude.iter().map(String::as_str))?);
        let is_excluded = |path: &Path| excluded.matches(&relative(path, &root));
        let values: Vec<_> = found.into_iter().map(|(_, pattern)| pattern).collect();
        let layout = if self.keep_paths { Layout::Nested } else { Layout::Flat };
        Gathered::except(&values, layout, omissions, &is_excluded).await
    }
}

/// An archive that the CLI has to make or fetch.
pub(super) struct PendingArchive {
    /// Either `source` or `deployment`.
    pub role: &'static str,
    pub url: String,
    pub checksum: Option<Digest>,
}

impl PendingArchive {
    /// Takes the archive URLs out of a package's document. Each is replaced with a blank literal, so that the package
    /// is valid until its files are gathered.
    pub fn take_from(package: &mut Document, report: &mut Report) -> Option<Vec<Self>> {
        let mut wanted = Vec::new();
        for role in ["source", "deployment"] {
            let path = |field: &str| format!("spec.{role}.{field}");
            if package.at(&path("oci")).is_some() {
                report.fail(
                    package.place.of(&path("oci")),
                    "Scission has no packages in OCI images; give files or a URL",
                );
                return None;
            }
            let url = package.value["spec"][role]["url"].as_str().filter(|url| url.starts_with(SCHEME) || is_url(url));
            let Some(url) = url.map(str::to_owned) else { continue };
            let sum = package.take(&path("checksum.sum")).map(serde_json::from_value).transpose();
            let checksum = sum.inspect_err(|error| report.fail(package.place.of(&path("checksum.sum")), error)).ok()?;
            ["url", "type"].iter().for_each(|field| drop(package.take(&path(field))));
            package.value["spec"][role]["literal"] = BLANK.into();
            wanted.push(Self { role, url, checksum });
        }
        Some(wanted)
    }
}

/// One space in base64, since an empty field would be dropped.
const BLANK: &str = "IA==";
