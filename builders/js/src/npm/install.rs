//! Carrying out a plan: each package comes from the upload, the cache or its registry.

use std::{fs, io, path::Path};

use scission_downloads::Request;

use super::{
    Project, cache,
    integrity::Integrity,
    manifest::{Dependency, Need},
    plan::Step,
    tarball, tree,
};
use crate::problem::Problem;

/// A package that has native code. It may still work if it has a JavaScript fallback.
pub struct Native {
    pub location: String,
    /// The location of a package that needs it.
    pub dependent: String,
    pub refusal: Problem,
    /// Whether the package itself holds an addon and is not optional. Other packages keep their native code in optional
    /// dependencies.
    pub is_required_addon: bool,
}

struct Installer<'p> {
    project: &'p Project<'p>,
    natives: Vec<Native>,
    unpacked: usize,
    /// The locations of the optional packages that could not be installed.
    failed: Vec<String>,
}

pub fn run(project: &Project<'_>, plan: &[Step<'_>]) -> Result<Vec<Native>, Problem> {
    let mut installer = Installer { project, natives: Vec::new(), unpacked: 0, failed: Vec::new() };
    // Filter before unpacking anything, because unpacking a nested package creates its parent's directory.
    let steps: Vec<_> = plan.iter().filter(|step| !step.is_skipped() && !is_provided(project, step)).collect();
    let mut requests = Vec::new();
    for step in steps.iter().copied() {
        match installer.start(step) {
            Ok(Some((request, key))) => requests.push(((step, key), request)),
            Ok(None) => {}
            Err(problem) => installer.skip_if_optional(step, problem)?,
        }
    }
    let mut downloaded = 0;
    scission_downloads::all(requests, |(step, key), result| {
        let installed = match result {
            Ok(bytes) => {
                downloaded += 1;
                installer.unpack(step, &bytes).map(|()| cache::write(&key, &bytes))
            }
            Err(fault) => {
                Err(project.problem(&step.chain, format!("cannot download {} from {}", step.label, fault.message)))
            }
        };
        installed.or_else(|problem| installer.skip_if_optional(step, problem))
    })?;
    installer.remove_failed(&steps)?;
    report(plan, installer.unpacked, downloaded);

    let builds_of =
        |step: &Step<'_>| plan.iter().filter(|other| other.is_skipped() && other.dependent == step.location).count();
    // One platform-specific dependency is usually an optional extra. Several are usually the same native code, built
    // for each platform.
    installer.natives.extend(steps.iter().filter(|step| builds_of(step) > 1).map(|step| native(project, step, false)));
    Ok(installer.natives)
}

/// Returns whether the package was uploaded, or is bundled in another package's tarball.
fn is_provided(project: &Project<'_>, step: &Step<'_>) -> bool {
    let has_source = step.entry.text("resolved").or(step.entry.text("integrity")).is_some();
    project.has(&step.location) || *step.entry.field("inBundle") == true && !has_source
}

fn read_local(project: &Project<'_>, step: &Step<'_>, path: &str) -> Result<Vec<u8>, String> {
    let bytes = tree::join("", path).and_then(|path| fs::read(project.root.join(path)).ok());
    let bytes = bytes.ok_or_else(|| format!("{} is {path}, which is not in the package; upload it too", step.label))?;
    let checked = step.entry.text("integrity").map(|integrity| Integrity::parse(integrity)?.check(&bytes));
    checked.transpose().map(|_| bytes).map_err(|why| format!("{path}: {why}"))
}

#[expect(deprecated, reason = "its replacement for WASI is unstable")]
fn link(root: &Path, location: &str, target: &str) -> io::Result<()> {
    let path = root.join(location);
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::soft_link(format!("{}{target}", "../".repeat(location.matches('/').count())), path)
}

fn native(project: &Project<'_>, step: &Step<'_>, is_required_addon: bool) -> Native {
    let message = format!("{} {}", step.label, scission_js_modules::addons::refusal(&step.label));
    let refusal = project.problem(&step.chain, message);
    Native { location: step.location.clone(), dependent: step.dependent.clone(), refusal, is_required_addon }
}

impl Installer<'_> {
    /// Installs a package that needs no download. For any other, returns the request and its key in the cache.
    fn start(&mut self, step: &Step<'_>) -> Result<Option<(Request, String)>, Problem> {
        let project = self.project;
        let failed = |why: String| project.problem(&step.chain, why);
        // pnpm leaves a link here, which leads nowhere if the top node_modules was not uploaded.
        let _ = fs::remove_file(project.root.join(&step.location));
        if let Some(target) = step.entry.link_target() {
            link(project.root, &step.location, target)?;
        } else if let Some(path) = step.entry.text("resolved").and_then(|resolved| resolved.strip_prefix("file:")) {
            self.unpack(step, &read_local(project, step, path).map_err(failed)?)?;
        } else {
            let package = step.entry.text("name").unwrap_or(tree::name_at(&step.location));
            let (request, integrity) = project.registries.tarball(package, step.entry).map_err(failed)?;
            let integrity = integrity.as_ref();
            let key = cache::key("tarball", integrity.map_or(&request.urls[0], |integrity| &integrity.expected[0]));
            match cache::read(&key).filter(|bytes| integrity.is_none_or(|wanted| wanted.check(bytes).is_ok())) {
                Some(bytes) => self.unpack(step, &bytes)?,
                None => return Ok(Some((request, key))),
            }
        }
        Ok(None)
    }

    /// As in npm, no failure of an optional package fails the build.
    fn skip_if_optional(&mut self, step: &Step<'_>, problem: Problem) -> Result<(), Problem> {
        if !step.is_optional {
            return Err(problem);
        }
        let why = problem.message.lines().next().unwrap_or_default();
        println!("Skipped the optional dependency {}: {why}", step.label);
        self.failed.push(step.location.clone());
        Ok(())
    }

    /// Removes what is left of the packages that failed, and then the optional packages that cannot work without them.
    fn remove_failed(&self, steps: &[&Step<'_>]) -> io::Result<()> {
        let project = self.project;
        for location in self.failed.iter().filter(|location| project.has(location)) {
            fs::remove_dir_all(project.root.join(location))?;
        }
        let is_broken = |step: &Step<'_>| {
            let finds = |name: &str| tree::upwards(&step.location).any(|above| project.has(&tree::child(above, name)));
            let is_missing = |one: &Dependency| one.need == Need::Required && step.uses(one) && !finds(&one.name);
            step.is_optional && project.has(&step.location) && step.entry.dependencies().iter().any(is_missing)
        };
        while let Some(step) = steps.iter().copied().find(|step| is_broken(step)) {
            println!("Skipped the optional dependency {}: a package that it needs is missing", step.label);
            fs::remove_dir_all(project.root.join(&step.location))?;
        }
        Ok(())
    }

    fn unpack(&mut self, step: &Step<'_>, bytes: &[u8]) -> Result<(), Problem> {
        // A lockfile of version 1 does not say which packages are for other platforms.
        if step.is_optional && tarball::manifest(bytes).is_some_and(|own| own.is_platform_specific()) {
            return Ok(());
        }
        let is_native = tarball::unpack(bytes, &self.project.root.join(&step.location));
        let damaged = |error| self.project.problem(&step.chain, format!("cannot unpack {}: {error}", step.label));
        if is_native.map_err(damaged)? {
            self.natives.push(native(self.project, step, !step.is_optional));
        }
        self.unpacked += 1;
        Ok(())
    }
}

fn report(plan: &[Step<'_>], unpacked: usize, downloaded: usize) {
    let labels = |is_wanted: fn(&Step<'_>) -> bool| {
        let steps =
            plan.iter().filter(|step| !step.is_skipped() && step.entry.link_target().is_none() && is_wanted(step));
        steps.map(|step| step.label.as_str()).collect::<Vec<_>>().join(", ")
    };
    let packages = if unpacked == 1 { "package" } else { "packages" };
    println!(
        "Installed {unpacked} {packages} ({downloaded} downloaded) for {}",
        labels(|step| step.dependent.is_empty())
    );
    let scripted = labels(|step| step.entry.has_install_script());
    if !scripted.is_empty() {
        println!("Skipped the install scripts of {scripted}: no script runs in a build.");
    }
}
