//! Waiting for things to become Ready, and showing why they did not.

use anyhow::{Result, bail};
use futures::TryStreamExt;
use scission_model::{BuildStatus, Function, Object, Package, Readiness, Severity, Spec, Truth, wire::Compiling};
use scission_storage::Archives;

use crate::{api::Api, output};

/// The whole of a build's output.
pub async fn build_log(api: &Api, package: &Package) -> Result<String> {
    let Some(digest) = package.status.full_log else { return Ok(package.status.buildlog.clone()) };
    let chunks: Vec<_> = api.storage().download(package.namespace(), digest).await?.try_collect().await?;
    Ok(String::from_utf8_lossy(&chunks.concat()).into_owned())
}

/// Shows the build as it goes, and returns the package once it has finished, well or not.
pub async fn built(api: &Api, package: &Package) -> Result<Package> {
    let mut shown = String::new();
    let activity = format!("Building {}", package.name());
    let finished = output::while_working(activity.clone(), async |spinner| {
        let mut is_compiling = false;
        let show = |package: &Package| {
            let compiling = Compiling::parse(&package.status.buildlog);
            match (std::mem::replace(&mut is_compiling, compiling.is_some()), compiling) {
                (was, Some(Compiling { percent })) => {
                    if !was {
                        output::turn_into_bar(spinner, Compiling::ACTIVITY);
                    }
                    spinner.set_position(percent.into());
                    return package.build_status().is_finished();
                }
                (true, None) => output::turn_into_spinner(spinner, activity.clone()),
                (false, None) => {}
            }
            let fresh = package.status.buildlog.strip_prefix(&shown).filter(|fresh| !fresh.is_empty());
            if let (BuildStatus::Running, Some(fresh)) = (package.build_status(), fresh) {
                spinner.suspend(|| output::note(fresh));
                shown.clone_from(&package.status.buildlog);
            }
            package.build_status().is_finished()
        };
        api.watch(package, show).await
    });
    let finished = finished.await?;

    let failed = finished.build_status() == BuildStatus::Failed;
    // What succeeded before this command has been seen before.
    if failed || !package.build_status().is_finished() {
        let log = build_log(api, &finished).await?;
        let rest = log.strip_prefix(&shown).unwrap_or(&log);
        if !rest.is_empty() && (failed || output::verbosity() > 0) {
            output::to_stderr(rest);
        }
        output::diagnostics(&finished.status.diagnostics);
    }
    Ok(finished)
}

/// Why it failed, unless a diagnostic has said so.
fn cause(message: &str, diagnostics: &[scission_model::Diagnostic]) -> String {
    let is_shown = diagnostics.iter().any(|shown| shown.severity == Severity::Error && shown.headline() == message);
    if is_shown { String::new() } else { format!(": {message}") }
}

pub async fn package(api: &Api, package: &Package) -> Result<Package> {
    let finished = built(api, package).await?;
    require_success(&finished).map(|()| finished)
}

pub fn require_success(finished: &Package) -> Result<()> {
    match finished.status.readiness.settled(&finished.metadata) {
        Some(ready) if ready.status == Truth::False => {
            bail!(
                "package \"{}\" did not build{}",
                finished.name(),
                cause(&ready.message, &finished.status.diagnostics)
            )
        }
        _ => Ok(()),
    }
}

/// For where `function update` is not how a function is mended.
pub fn without_advice(error: anyhow::Error) -> anyhow::Error {
    anyhow::anyhow!("{}", error.to_string().lines().next().unwrap_or_default())
}

/// `package` is the function's, once its build has finished.
pub async fn function(api: &Api, function: &Function, package: Option<&Package>) -> Result<()> {
    let has_settled = |function: &Function| {
        function.status.readiness.settled(&function.metadata).is_some()
            && package.is_none_or(|package| {
                function.status.package_version >= package.metadata.version()
                    || function.package_key() != Some(package.key())
            })
    };
    let name = function.name();
    let function =
        output::while_working(format!("Loading {name}"), async |_| api.watch(function, has_settled).await).await?;
    let status = &function.status;
    let Some(ready) = status.readiness.settled(&function.metadata).filter(|ready| ready.status == Truth::False) else {
        return Ok(());
    };
    if !status.load_log.is_empty() {
        output::to_stderr(&status.load_log);
    }
    output::diagnostics(&status.diagnostics);
    let (stage, diagnostics) = match package {
        Some(package) if package.build_status() == BuildStatus::Failed => ("build", &package.status.diagnostics),
        _ => ("load", &status.diagnostics),
    };
    let meanwhile = if status.serving.is_some() {
        "Its last good revision is still serving"
    } else {
        "It exists, but serves nothing"
    };
    bail!(
        "function \"{name}\" did not {stage}{}\n{meanwhile}; mend it with `scission function update --name {name}`.",
        cause(&ready.message, diagnostics)
    )
}

/// For the kinds whose status is no more than a condition.
pub async fn ready<S: Spec<Status: AsRef<Readiness>>>(api: &Api, object: &Object<S>) -> Result<()> {
    let verdict = |object: &Object<S>| object.status.as_ref().settled(&object.metadata).cloned();
    let watching = async |_: &_| api.watch(object, |object| verdict(object).is_some()).await;
    let object = output::while_working(format!("Checking {}", object.name()), watching).await?;
    match verdict(&object) {
        Some(ready) if ready.status == Truth::False => {
            bail!("{} \"{}\" is not ready: {}", S::NOUN, object.name(), ready.message)
        }
        _ => Ok(()),
    }
}
