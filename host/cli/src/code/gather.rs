//! Finding the files that a flag names. A single file is sent as it is, and anything more is zipped.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{BufReader, BufWriter, Read, Seek, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures::TryStreamExt;
use percent_encoding::percent_decode_str;
use scission_api::transport_error;
use scission_archive::{Format, Packer, open_dir};
use scission_model::{ArchiveLimits, Digest, Hasher, MANIFEST_FILE, Manifest, OCI_SCHEME};

use super::{
    Artifact,
    select::{IGNORE_FILE, Omissions, Selection},
};
use crate::output;

const NEVER_PACKED: &[&str] = &[".git", ".DS_Store", IGNORE_FILE];

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// Files keep their paths, relative to the deepest directory that holds them all.
    Nested,
    /// Each match goes to the top under its own name, as in Fission.
    Flat,
}

pub struct Gathered {
    pub(super) file: File,
    pub format: Format,
    /// The file's name, unless the file is a zip.
    pub filename: Option<String>,
    pub stem: String,
    pub files: Vec<String>,
    /// The OCI reference, pinned to a digest, if the file came from a registry.
    pub reference: Option<String>,
}

pub fn is_url(value: &str) -> bool {
    ["http://", "https://", OCI_SCHEME].iter().any(|scheme| value.starts_with(scheme))
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Returns the absolute paths that a path or glob matches.
pub fn expand(value: &str) -> Result<Vec<PathBuf>> {
    let matches: Vec<_> = match Path::new(value).exists() {
        true => vec![value.into()],
        false => glob::glob(value).into_iter().flatten().collect::<Result<_, _>>()?,
    };
    ensure!(!matches.is_empty(), "there is no file that matches {value}");
    // Only the parent is resolved, so that a symbolic link keeps its own name and place.
    let absolute = |path: PathBuf| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => Ok(Path::new(".").join(parent).canonicalize()?.join(name)),
        _ => Ok(path.canonicalize()?),
    };
    matches.into_iter().map(absolute).collect()
}

/// Returns what each of these paths and globs matches, passing over those that match nothing.
pub fn expand_all(values: &[String]) -> Vec<PathBuf> {
    values.iter().flat_map(|value| expand(value).unwrap_or_default()).collect()
}

impl Gathered {
    pub async fn from(values: &[String], layout: Layout) -> Result<Self> {
        Self::except(values, layout, &Omissions::default(), &|_| false).await
    }

    /// Gathers all but the omitted, ignored and excluded files. `is_excluded` is called with the absolute path of each
    /// match, and of everything inside a matched directory.
    pub async fn except(
        values: &[String],
        layout: Layout,
        omissions: &Omissions,
        is_excluded: &dyn Fn(&Path) -> bool,
    ) -> Result<Self> {
        let downloads = tempfile::tempdir()?;
        let (mut local, mut fetched, mut reference) = (BTreeSet::new(), Vec::new(), None);
        for value in values {
            let cannot = || format!("cannot fetch {value}");
            if value.starts_with(OCI_SCHEME) {
                let (path, pinned) =
                    Artifact::at(value).with_context(cannot)?.pull(downloads.path()).await.with_context(cannot)?;
                output::note(format_args!("Pinned {pinned}"));
                reference = Some(pinned);
                fetched.push(path);
            } else if is_url(value) {
                fetched.push(download(value, downloads.path()).await.with_context(cannot)?);
            } else {
                local.extend(expand(value)?);
            }
        }
        local.retain(|path| !is_excluded(path));
        // Drop the matches that are inside a matched directory, which already includes them.
        let outermost = local.iter().filter(|path| !path.ancestors().skip(1).any(|above| local.contains(above)));
        let named: Vec<_> = outermost.cloned().collect();
        let (is_lone, selection) = (named.len() + fetched.len() == 1, Selection::new(omissions, named));
        let gathered = match (&selection.matches[..], &fetched[..]) {
            ([], []) => Err(anyhow!("every file is excluded, or listed in {IGNORE_FILE}")),
            ([only], []) | ([], [only]) if is_lone && !only.is_dir() => {
                Self::single_file(only).map(|file| Self { reference, ..file }).with_context(|| name_of(only))
            }
            (kept, _) => Self::zipped(&selection.root, kept, &fetched, layout, &|path| {
                is_excluded(path) || selection.omits(path)
            }),
        };
        selection.finish().and(gathered)
    }

    fn single_file(path: &Path) -> Result<Self> {
        ensure!(path.is_file(), "the path is not a regular file");
        let (mut file, name) = (File::open(path)?, name_of(path));
        let format = Format::detect(&mut file)?.supported()?;
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if format == Format::Zip {
            let files = scission_archive::list(BufReader::new(&file))?;
            ensure!(!files.is_empty(), "the zip holds no file");
            return Ok(Self { file, format, filename: None, stem, files, reference: None });
        }
        if name.to_lowercase().ends_with(".zip") {
            bail!("the file is named as a zip, but is empty or something else; make it again");
        }
        Ok(Self { file, format, filename: Some(name.clone()), stem, files: vec![name], reference: None })
    }

    fn zipped(
        root: &Path,
        local: &[PathBuf],
        fetched: &[PathBuf],
        layout: Layout,
        is_excluded: &dyn Fn(&Path) -> bool,
    ) -> Result<Self> {
        // The server enforces the size limits, so none apply here.
        let mut packer = Packer::new(BufWriter::new(tempfile::tempfile()?), ArchiveLimits::NONE);
        let mut names = BTreeSet::new();
        for path in local.iter().chain(fetched).filter(|path| !NEVER_PACKED.contains(&&*name_of(path))) {
            let name = match path.strip_prefix(root) {
                Ok(inside) if inside.is_relative() && (layout == Layout::Nested || path == root) => {
                    inside.to_string_lossy().into()
                }
                _ => name_of(path),
            };
            ensure!(
                names.insert(name.clone()),
                "two files would both be {name} in the package; --source-files keeps their directories"
            );
            let is_skipped = |entry: &str| {
                let inside = path.join(entry[name.len()..].trim_start_matches('/'));
                NEVER_PACKED.contains(&&*name_of(&inside)) || is_excluded(&inside)
            };
            let mut add = || {
                let metadata = fs::metadata(path)?;
                match metadata.is_dir() {
                    true => packer.add_tree_except(&name, &open_dir(path)?, &is_skipped),
                    false => packer.add_file(&name, File::open(path)?, metadata.permissions().mode() & 0o100 != 0),
                }
            };
            add().with_context(|| path.display().to_string())?;
        }
        ensure!(packer.file_count() > 0, "{} holds no file to upload", root.display());
        let file = packer.finish()?.into_inner()?;
        let files = scission_archive::list(BufReader::new(&file))?;
        Ok(Self { file, format: Format::Zip, filename: None, stem: name_of(root), files, reference: None })
    }

    pub fn require_digest(&mut self, expected: Option<Digest>) -> Result<()> {
        let Some(expected) = expected else { return Ok(()) };
        let found = self.digest()?;
        ensure!(found == expected, "the file has the SHA-256 {found}, not {expected}");
        Ok(())
    }

    /// Returns a bundle's manifest, both as text and parsed.
    pub fn manifest(&self) -> Result<(String, Manifest)> {
        let missing =
            || format!("a bundle needs a {MANIFEST_FILE} at the top of its zip; make one with `scission env pack`");
        let text = scission_archive::read_file(BufReader::new(&self.file), MANIFEST_FILE).ok().with_context(missing)?;
        Ok((text.clone(), Manifest::parse(text.as_bytes())?))
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.file.rewind()?;
        self.file.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub fn digest(&mut self) -> Result<Digest> {
        self.file.rewind()?;
        Ok(Hasher::read_all(&self.file)?)
    }
}

async fn download(url: &str, directory: &Path) -> Result<PathBuf> {
    let parsed = reqwest::Url::parse(url)?;
    let last =
        percent_decode_str(parsed.path().rsplit('/').next().unwrap_or_default()).decode_utf8_lossy().into_owned();
    let path = directory.join(Path::new(&last).file_name().unwrap_or("function".as_ref()));
    let response = reqwest::get(parsed).await.map_err(transport_error)?;
    ensure!(response.status().is_success(), "the server answered {}", response.status());
    let bar = response.content_length().map(|length| output::transfer("Fetching", length));
    let (mut file, mut chunks) = (File::create_new(&path)?, response.bytes_stream());
    while let Some(chunk) = chunks.try_next().await.map_err(transport_error)? {
        file.write_all(&chunk)?;
        bar.iter().for_each(|bar| bar.inc(chunk.len() as u64));
    }
    Ok(path)
}
