//! Choosing which of a directory's files belong in its package. A `.scissionignore` has the last word; where it says
//! nothing, the bundles' manifests say what is only of use on this machine.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use scission_model::{Catalog, Manifest, Program, ResolvedEnvironment};
use scission_server::yaml::text_of;
use serde_json::Value;

use super::dotenv::DOTENV_FILE;

pub const IGNORE_FILE: &str = ".scissionignore";

/// What is left out of a package even though no `.scissionignore` lists it.
#[derive(Clone, Default)]
pub struct Omissions {
    /// A directory that holds a file with one of these names is left out.
    markers: Vec<String>,
    /// The directories that these bundles' builders install are left out.
    builders: Vec<Manifest>,
    omits_dotenv: bool,
}

impl Omissions {
    /// Every bundle has a say, because the environment is often chosen by the files that remain.
    pub fn of(catalog: &Catalog) -> Self {
        let markers = catalog.0.iter().flat_map(|builtin| builtin.manifest.local_markers.clone()).collect();
        Self { markers, ..Self::default() }
    }

    /// Also leaves out `.env`, and what the build installs. `named` is the environment, if the user chose one.
    pub fn for_development(catalog: &Catalog, named: Option<&ResolvedEnvironment>) -> Self {
        let may_build = |manifest: &Manifest| {
            named.is_none_or(|environment| {
                let program = environment.builder.as_ref().map(|builder| &builder.program);
                matches!(program, Some(Program::Builtin { name, .. }) if *name == manifest.name)
            })
        };
        let builders = catalog.0.iter().map(|builtin| builtin.manifest.clone()).filter(may_build).collect();
        Self { builders, omits_dotenv: true, ..Self::of(catalog) }
    }
}

/// Returns the deepest directory that holds all of these absolute paths, or an empty path if there are none.
fn common_directory(paths: &[PathBuf]) -> &Path {
    let holds_all = |directory: &&Path| directory.is_dir() && paths.iter().all(|path| path.starts_with(directory));
    paths.first().and_then(|first| first.ancestors().find(holds_all)).unwrap_or(Path::new(""))
}

/// The verdicts on the files of one package.
pub struct Selection {
    /// The paths that the user named, without those that are left out.
    pub matches: Vec<PathBuf>,
    pub root: PathBuf,
    markers: Vec<String>,
    /// The paths at the top of the package that `Omissions` leaves out.
    implied: Vec<PathBuf>,
    /// The ignore file of each directory that has been looked at, if it has one.
    lists: RefCell<HashMap<PathBuf, Option<Gitignore>>>,
    /// Why an ignore file could not be read.
    error: OnceCell<anyhow::Error>,
}

impl Selection {
    /// `matches` are absolute paths. A lone one is never left out, since nothing else can be meant.
    pub fn new(omissions: &Omissions, mut matches: Vec<PathBuf>) -> Self {
        let root = common_directory(&matches).to_owned();
        let installed = omissions.builders.iter().flat_map(|builder| &builder.installs);
        let implied = installed
            .filter(|installed| lists_any(&root.join(&installed.manifest), &installed.fields))
            .map(|installed| root.join(&installed.directory))
            .chain(omissions.omits_dotenv.then(|| root.join(DOTENV_FILE)).filter(|path| path.is_file()))
            .collect();
        let selection = Self {
            matches: Vec::new(),
            root,
            markers: omissions.markers.clone(),
            implied,
            lists: RefCell::default(),
            error: OnceCell::new(),
        };
        if matches.len() > 1 {
            let is_inside = |path: &&Path| *path != selection.root.as_path();
            matches.retain(|path| !path.ancestors().take_while(is_inside).any(|above| selection.omits(above)));
        }
        Self { matches, ..selection }
    }

    /// Returns whether to leave out this entry of a directory that is itself kept. As in git, the nearest ignore file
    /// that mentions the entry decides.
    pub(super) fn omits(&self, path: &Path) -> bool {
        let (is_dir, mut lists) = (path.is_dir(), self.lists.borrow_mut());
        let verdict = path.ancestors().skip(1).find_map(|directory| {
            let list = lists.entry(directory.to_owned()).or_insert_with(|| self.list_in(directory)).as_ref()?;
            let found = list.matched(path.strip_prefix(directory).ok()?, is_dir);
            (!found.is_none()).then_some(found.is_ignore())
        });
        verdict.unwrap_or_else(|| {
            let is_marked = is_dir && self.markers.iter().any(|marker| path.join(marker).exists());
            is_marked || self.implied.iter().any(|implied| implied == path)
        })
    }

    fn list_in(&self, directory: &Path) -> Option<Gitignore> {
        let file = Some(directory.join(IGNORE_FILE)).filter(|file| file.is_file())?;
        let list = read_list(&file).with_context(|| format!("cannot read {}", file.display()));
        list.map_err(|error| self.error.set(error)).ok()
    }

    /// Returns the directories that are left out because the build installs them.
    pub fn installed(&self) -> impl Iterator<Item = &PathBuf> {
        self.implied.iter().filter(|path| path.is_dir() && self.omits(path))
    }

    /// Fails if an ignore file could not be read, since the package may then hold files that it must not.
    pub(super) fn finish(self) -> Result<()> {
        self.error.into_inner().map_or(Ok(()), Err)
    }
}

fn read_list(file: &Path) -> Result<Gitignore> {
    let (text, mut builder) = (text_of(file)?, GitignoreBuilder::new("."));
    for (index, line) in text.lines().enumerate() {
        builder.add_line(None, line).with_context(|| format!("line {} is not a pattern", index + 1))?;
    }
    Ok(builder.build()?)
}

/// Returns whether a JSON file lists something in one of these fields. A file with a syntax error counts as one that
/// does, so that the build reports the error without first being sent every dependency.
fn lists_any(file: &Path, fields: &[String]) -> bool {
    let Ok(text) = text_of(file) else { return false };
    let is_filled = |value: &Value| match value {
        Value::Object(entries) => !entries.is_empty(),
        Value::Array(items) => !items.is_empty(),
        _ => false,
    };
    serde_json::from_str::<Value>(&text).ok().is_none_or(|json| fields.iter().any(|field| is_filled(&json[field])))
}
