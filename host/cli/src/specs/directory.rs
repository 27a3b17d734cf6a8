//! Finding and reading the files of a specs directory.

use std::{
    collections::btree_map,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use scission_model::{API_VERSION, AllowedHost, Name, Spec};
use scission_server::yaml;
use serde_json::json;
use walkdir::WalkDir;

use super::{
    ArchiveSpec, DEPLOYMENT_KIND, Deployment, Document, Entry, Report, Specs,
    archive::{ARCHIVE_KIND, PendingArchive},
    fission,
    paths::Patterns,
};
use crate::lacking;

const IGNORE_FILE: &str = ".specignore";

#[derive(Args, Clone)]
pub struct Directory {
    /// The directory of spec files
    #[arg(long, default_value = "specs", value_name = "DIR")]
    pub specdir: PathBuf,
    /// A file of patterns that match the spec files to ignore [default: .specignore in the specs directory]
    #[arg(long, value_name = "FILE")]
    specignore: Option<PathBuf>,
}

#[derive(Args, Default)]
pub struct Reading {
    /// Put every object in the command's namespace, even if its spec names another
    #[arg(long)]
    pub force_namespace: bool,
    /// Skip the Fission resource kinds, and the triggers of message queues, that Scission does not have
    #[arg(long)]
    skip_unsupported: bool,
}

impl Directory {
    pub fn root(&self) -> Result<PathBuf> {
        let specdir = self.specdir.canonicalize().ok().filter(|path| path.is_dir());
        let specdir = specdir.with_context(|| {
            format!(
                "there is no directory {}; make it with `scission spec init`, or name it with --specdir",
                self.specdir.display()
            )
        })?;
        Ok(specdir.parent().unwrap_or(&specdir).into())
    }

    fn files(&self) -> Result<Vec<PathBuf>> {
        let beside = self.specdir.join(self.specignore.as_deref().unwrap_or(IGNORE_FILE.as_ref()));
        let list = if beside.exists() { Some(&beside) } else { self.specignore.as_ref() };
        let lines = list
            .map(|list| yaml::text_of(list).with_context(|| list.display().to_string()))
            .transpose()?
            .unwrap_or_default();
        let ignored =
            Patterns::new(lines.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')))?;
        let mut files = Vec::new();
        // Editors, macOS and mounted ConfigMaps leave copies and links under names that begin with a dot.
        let is_hidden =
            |entry: &walkdir::DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
        for entry in WalkDir::new(&self.specdir)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| !is_hidden(entry))
        {
            let path = entry?.into_path();
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            if path.is_file()
                && (extension == "yaml" || extension == "yml")
                && !ignored.matches(path.strip_prefix(&self.specdir)?)
            {
                files.push(path);
            }
        }
        Ok(files)
    }

    /// Reads every spec file. A document with an error is added to `report`, and left out of the result.
    pub fn read(&self, namespace: &Name, reading: &Reading, report: &mut Report) -> Result<Specs> {
        let mut specs = Specs { root: self.root()?, ..Specs::default() };
        for file in self.files()? {
            for mut document in Document::all_in(&file, report) {
                if reading.force_namespace {
                    document.move_to(namespace);
                }
                specs.add(document, namespace, reading, report);
            }
        }
        if specs.deployment.uid.is_empty() {
            report.conclude("the specs cannot be read")?;
            anyhow::bail!("{} has no {DEPLOYMENT_KIND}; make one with `scission spec init`", self.specdir.display());
        }
        Ok(specs)
    }

    pub fn init(&self, deployment: &Deployment) -> Result<PathBuf> {
        fs::create_dir_all(&self.specdir).with_context(|| format!("cannot create {}", self.specdir.display()))?;
        let documents = self.files()?.into_iter().flat_map(|file| Document::all_in(&file, &mut Report::default()));
        let is_new = !documents.into_iter().any(|document| document.kind() == DEPLOYMENT_KIND);
        ensure!(
            is_new,
            "{} already has a {DEPLOYMENT_KIND}, whose uid marks what its specs own; keep it",
            self.specdir.display()
        );
        let document = json!({ "apiVersion": API_VERSION, "kind": DEPLOYMENT_KIND, "name": deployment.name, "uid": deployment.uid });
        let path = self.specdir.join("deployment-config.yaml");
        let text = format!(
            "# The uid marks the objects that these specs own. Do not change it.\n{}",
            serde_saphyr::to_string(&document)?
        );
        write_new(&path, &text).map(|()| path)
    }
}

pub(super) fn write_new(path: &Path, text: &str) -> Result<()> {
    ensure!(!path.exists(), "{} exists; edit it, or delete it first", path.display());
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}

impl Specs {
    fn add(&mut self, mut document: Document, namespace: &Name, reading: &Reading, report: &mut Report) {
        let (kind, place) = (document.kind().to_owned(), document.place.of("kind"));
        let group = document.api_version().split('/').next().unwrap_or_default();
        let is_foreign = group == "v1"
            || ["apps", "batch", "policy", "autoscaling"].contains(&group)
            || group.contains('.') && !["fission.io", "scission.io"].contains(&group);
        match &*kind {
            DEPLOYMENT_KIND => self.set_deployment(document, report),
            ARCHIVE_KIND => self.add_archive(document, report),
            "Environment" => add_entry(&mut self.environments, document, Vec::new(), namespace, report),
            "Package" => {
                if let Some(wanted) = PendingArchive::take_from(&mut document, report) {
add_entry(&mut self.packages, document, wanted, namespace, report);
}
            }
            "Function" => add_entry(&mut self.functions, document, Vec::new(), namespace, report),
            "HTTPTrigger" => add_entry(&mut self.routes, document, Vec::new(), namespace, report),
            "TimeTrigger" => add_entry(&mut self.timers, document, Vec::new(), namespace, report),
            "MessageQueueTrigger" => self.add_mqtrigger(document, namespace, reading, report),
            "CanaryConfig" => add_entry(&mut self.canaries, document, Vec::new(), namespace, report),
            _ if is_foreign => report.warn(place, format_args!("{kind} is not a Scission resource, and is ignored; create it separately")),
            _ => match fission::LACKING_KINDS.iter().find(|(lacking, _)| *lacking == kind) {
                Some(_) if reading.skip_unsupported => report.warn(place, format_args!("Scission has no {kind}, so it is skipped")),
                Some((_, advice)) => report.fail(place, format_args!("Scission has no {kind}: {advice}; --skip-unsupported skips it")),
                None => report.fail(
                    place,
                    format_args!("the document's kind must be Environment, Package, Function, HTTPTrigger, TimeTrigger, MessageQueueTrigger, CanaryConfig, {ARCHIVE_KIND} or {DEPLOYMENT_KIND}, not {kind:?}"),
                ),
            },
        }
    }

    fn add_mqtrigger(&mut self, mut document: Document, namespace: &Name, reading: &Reading, report: &mut Report) {
        const PATH: &str = "spec.messageQueueType";
        let place = document.place.of(PATH);
        match document.at(PATH).and_then(|value| lacking::queue_type(value.as_str()?).err()) {
            None => add_entry(&mut self.mqtriggers, document, Vec::new(), namespace, report),
            Some(problem) if reading.skip_unsupported => {
                report.warn(place, format_args!("the trigger is skipped, since {problem}"))
            }
            Some(problem) => report.fail(place, format_args!("{problem}; --skip-unsupported skips the trigger")),
        }
    }

    fn set_deployment(&mut self, document: Document, report: &mut Report) {
        let place = document.place.clone();
        let Some(deployment) = document.into_plain::<Deployment>(DEPLOYMENT_KIND, report) else { return };
        if !self.deployment.uid.is_empty() {
            return report.fail(place.of("kind"), format_args!("there is a second {DEPLOYMENT_KIND}; keep one"));
        }
        for error in deployment.allowed_hosts.iter().filter_map(|host| host.parse::<AllowedHost>().err()) {
            report.fail(place.of("allowedHosts"), error);
        }
        self.deployment = deployment;
    }

    fn add_archive(&mut self, document: Document, report: &mut Report) {
        let place = document.place.clone();
        let Some(archive) = document.into_plain::<ArchiveSpec>(ARCHIVE_KIND, report) else { return };
        match self.archives.entry(archive.name.clone()) {
            btree_map::Entry::Vacant(vacant) => drop(vacant.insert((archive, place))),
            btree_map::Entry::Occupied(first) => {
                report.fail(
                    place.of("name"),
                    format_args!("this archive is also at {}; keep one", first.get().1.of("name")),
                );
            }
        }
    }
}

fn add_entry<S: Spec>(
    entries: &mut Vec<Entry<S>>,
    document: Document,
    wanted: Vec<PendingArchive>,
    namespace: &Name,
    report: &mut Report,
) {
    let (place, is_fissions) = (document.place.clone(), document.api_version() == fission::API_VERSION);
    let Some(object) = document.into_object::<S>(namespace, report) else { return };
    match entries.iter().find(|other| other.object.key() == object.key()) {
        None => entries.push(Entry { object, place, is_fissions, wanted, uploads: Vec::new() }),
        Some(first) => report.fail(
            place.of("metadata.name"),
            format_args!("{} \"{}\" is also at {}; keep one", S::NOUN, object.name(), first.place.of("metadata.name")),
        ),
    }
}
