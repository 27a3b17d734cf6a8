//! Native Python with real wheels, which `cargo xtask test` provides; and a package index on loopback.

use std::{
    collections::BTreeMap,
    fs,
    io::{Cursor, Write},
    path::{Path, PathBuf},
    sync::Mutex,
};

use serde_json::json;
use sha2::{Digest, Sha256};
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{provided, registry::Registry};

/// A virtual environment that has tests/python/requirements.txt, and their wheels in `wheels`.
pub fn native() -> PathBuf {
    provided("SCISSION_TEST_PYTHON")
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Makes a wheel for `stem`, which is `NAME-VERSION`. Unless `files` replaces it, its module sets `LABEL` to `stem`.
pub fn wheel(stem: &str, metadata: &str, files: &[(&str, &str)]) -> Vec<u8> {
    let (name, version) = stem.split_once('-').unwrap();
    let mut all = BTreeMap::from([
        (format!("{name}/__init__.py"), format!("LABEL = {stem:?}")),
        (
            format!("{stem}.dist-info/METADATA"),
            format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}\n"),
        ),
    ]);
    all.extend(files.iter().map(|(path, content)| (path.to_string(), content.to_string())));
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, content) in all {
        zip.start_file(path, SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A file's name, its hash, and whether it is yanked.
type Listed = (String, String, bool);

pub struct Index {
    pub server: Registry,
    is_json: bool,
    /// The published files, by their project's name.
    files: Mutex<BTreeMap<String, Vec<Listed>>>,
}

impl Index {
    pub fn in_json() -> Self {
        Self { server: Registry::start(), is_json: true, files: Mutex::default() }
    }

    /// Starts an index that serves the real wheels, and lists them in HTML.
    pub fn of_real_wheels(address: &str) -> Self {
        Self::of_wheels_in(&native().join("wheels"), address)
    }

    pub fn of_wheels_in(directory: &Path, address: &str) -> Self {
        let index = Self { server: Registry::start_at(address), is_json: false, files: Mutex::default() };
        for entry in fs::read_dir(directory).unwrap().flatten() {
            index.add(entry.file_name().to_str().unwrap(), fs::read(entry.path()).unwrap(), false);
        }
        index
    }

    /// Publishes a pure wheel, and returns its hash.
    pub fn publish(&self, stem: &str, metadata: &str) -> String {
        self.add(&format!("{stem}-py3-none-any.whl"), wheel(stem, metadata, &[]), false)
    }

    pub fn add(&self, filename: &str, content: Vec<u8>, is_yanked: bool) -> String {
        let (project, hash) = (filename.split('-').next().unwrap().to_lowercase().replace('_', "-"), sha256(&content));
        self.server.serve(&format!("/files/{filename}"), content);
        let mut all = self.files.lock().unwrap();
        let files = all.entry(project.clone()).or_default();
        files.push((filename.into(), hash.clone(), is_yanked));
        let listing = if self.is_json {
            let describe = |(name, hash, yanked): &Listed| json!({ "filename": name, "url": format!("../files/{name}"), "hashes": { "sha256": hash }, "yanked": yanked });
            json!({ "files": files.iter().map(describe).collect::<Vec<_>>() }).to_string()
        } else {
            files.iter().map(|(name, hash, _)| format!("<a href=\"/files/{name}#sha256={hash}\">{name}</a>")).collect()
        };
        self.server.serve(&format!("/{project}/"), listing.into());
        hash
    }
}
