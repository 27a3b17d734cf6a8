//! Waiting for things to become Ready, and showing why they did not.

use anyhow::{Result, bail};
use futures::TryStreamExt;
use scission_model::{
    BuildStatus, Canary, Condition, Function, Object, Package, Readiness, Severity, Spec, Truth, wire::Compiling,
};
use scission_storage::Archives;

use crate::{api::Api, output};

/// Returns a build's full output, from storage if it was too long for the package's status.
pub async fn build_log(api: &Api, package: &Package) -> Result<String> {
    let Some(digest) = package.status.full_log else { return Ok(package.status.buildlog.clone()) };
    let chunks: Vec<_> = api.storage().download(package.namespace(), digest).await?.try_collect().await?;
    Ok(String::from_utf8_lossy(&chunks.concat()).into_owned())
}

/// Prints the build's output as it arrives, and returns the package once the build has succeeded or failed.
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
    // The log of a build that succeeded before this command is not printed again.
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

/// Returns `: MESSAGE` to end an error with, or nothing if a diagnostic has already shown that message.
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

/// Keeps only the first line of an error from [`function`]. The second line advises `function update`, which is not the
/// fix under `dev`, with specs, or after a secret has changed.
pub fn without_advice(error: anyhow::Error) -> anyhow::Error {
    anyhow::anyhow!("{}", error.to_string().lines().next().unwrap_or_default())
}

/// Waits until the function has loaded, and fails if it cannot. `package` is the function's package, after its build
/// has finished.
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
        output::diagnostics(&status.diagnostics);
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
        "The function's last good revision is still serving"
    } else {
        "The function exists, but serves nothing"
    };
    bail!(
        "function \"{name}\" did not {stage}{}\n{meanwhile}; fix it with `scission function update --name {name}`.",
        cause(&ready.message, diagnostics)
    )
}

/// Waits until a canary has split its route or has finished, and fails if it cannot start or has not succeeded.
pub async fn canary(api: &Api, canary: &Canary) -> Result<Canary> {
    let has_started = |Canary { metadata, status, .. }: &Canary| {
        let is_past_waiting = |ready: &Condition| ready.status != Truth::Unknown || status.is_under_way();
        status.shift.is_none() && status.readiness.current(metadata).is_some_and(is_past_waiting)
    };
    let watching = async |_: &_| api.watch(canary, has_started).await;
    let canary = output::while_working(format!("Starting {}", canary.name()), watching).await?;
    match canary.status.readiness.settled(&canary.metadata) {
        Some(ready) if ready.status == Truth::False => {
            bail!("canary config \"{}\" is not running: {}", canary.name(), ready.message)
        }
        _ => Ok(canary),
    }
}

/// Waits until an environment, route or timer is Ready, and fails if it is rejected.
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
