//! What a function should be running, given its package and environment as they are now.

use scission_model::{
    BuildStatus, Error, Failure, Function, FunctionLimits, Package, PackageSpec, Revision, RevisionSpec, Spec,
};
use scission_store::Store;

/// Why a function has no revision to aim for, with the reason for its Ready condition.
pub(crate) enum Obstacle {
    Waiting(&'static str, &'static str),
    Failed(&'static str, Failure),
}

fn failed(reason: &'static str) -> impl FnOnce(Error) -> Obstacle {
    move |error| Obstacle::Failed(reason, Failure::new(error))
}

pub(crate) fn revision(
    store: &Store,
    function: &Function,
    package: Option<&Package>,
    defaults: FunctionLimits,
) -> Result<Revision, Obstacle> {
    function.validate().map_err(failed("Invalid"))?;
    let environment = store.environment(&function.environment_key()).map_err(failed("EnvironmentUnusable"))?;
    let package =
        package.ok_or_else(|| PackageSpec::not_found(&function.package_key())).map_err(failed("PackageNotFound"))?;
    if function.awaits_change_of(package) {
        return Err(Obstacle::Waiting("Updating", "its new code has not arrived"));
    }
    function.spec.check_package(package).map_err(failed("Invalid"))?;
    if package.build_status() == BuildStatus::Failed {
        let message = package.status.readiness.conditions.first().map(|ready| ready.message.clone());
        return Err(Obstacle::Failed("BuildFailed", Failure::new(message.unwrap_or_default())));
    }
    let mut deployment =
        package.deployment().ok_or(Obstacle::Waiting("Building", "its package is being built"))?.clone();
    deployment.filename.get_or_insert_with(|| environment.default_filename());
    let spec = RevisionSpec {
        function: function.name().clone(),
        function_uid: function.metadata.uid.clone(),
        function_spec: function.spec.clone(),
        deployment,
        limits: function.spec.limits(&environment.resources, defaults).map_err(failed("Invalid"))?,
        runtime: environment.runtime,
        single_file: environment.version == 1,
    };
    Revision::from_spec(function.namespace(), spec).map_err(failed("Invalid"))
}
