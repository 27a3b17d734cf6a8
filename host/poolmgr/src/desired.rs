//! Works out which revision a function should run, given its package and environment as they are now.

use scission_model::{
    Archive, BuildStatus, CONTAINER_STATE_TOKEN_PATH, ContainerImage, Error, Failure, Function, FunctionLimits,
    INTERNAL_CALL_PORT, PORT_VARIABLE, Package, PackageSpec, Program, ResolvedEnvironment, Resources, Revision,
    RevisionSpec, STATE_TOKEN_PATH_VARIABLE, STATE_URL_VARIABLE, Spec, Specialization, Variable,
};
use scission_store::Store;

/// Why no revision can be made for a function. Each variant's first field is the `reason` of the Ready condition.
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
    let environment = store.environment_of(function).map_err(failed("EnvironmentUnusable"))?;
    let inherited = environment.as_ref().map_or_else(Resources::default, |environment| environment.resources.clone());
    let mut spec = RevisionSpec {
        function: function.name().clone(),
        function_uid: function.metadata.uid.clone(),
        function_spec: function.spec.clone(),
        deployment: None,
        runtime: None,
        single_file: false,
        limits: function.spec.limits(&inherited, defaults).map_err(failed("Invalid"))?,
        specialization: None,
        environment_variables: Vec::new(),
    };
    if let Some(podspec) = &function.spec.podspec {
        let mut container = podspec.resolve().map_err(failed("Invalid"))?;
        container.variables.push(Variable { name: PORT_VARIABLE.into(), value: container.port.to_string() });
        spec.runtime = Some(Program::Container(container.into()));
    }
    if let Some(environment) = environment {
        let specialization = Specialization { version: environment.version, keep_archive: environment.keep_archive };
        spec.deployment = Some(deployment(function, package, &environment)?);
        spec.single_file = environment.version == 1;
        spec.specialization = environment.runtime_container().map(|_| specialization);
        spec.environment_variables = environment.variables;
        spec.runtime = environment.runtime;
    }
    store
        .require_configuration(function.namespace(), &function.spec.declared())
        .map_err(failed("ConfigurationMissing"))?;
    if let Some(Program::Container(container)) = &mut spec.runtime {
        customize(container, function);
    }
    Revision::from_spec(function.namespace(), spec).map_err(failed("Invalid"))
}

/// Applies the function's variables and resources to its container. If that changes the container, the function can
/// no longer take a pod from its environment's pool.
fn customize(container: &mut ContainerImage, function: &Function) {
    if function.spec.state.is_some() {
        let state = [
            Variable { name: STATE_URL_VARIABLE.into(), value: format!("http://127.0.0.1:{INTERNAL_CALL_PORT}") },
            Variable { name: STATE_TOKEN_PATH_VARIABLE.into(), value: CONTAINER_STATE_TOKEN_PATH.into() },
        ];
        Variable::set_all(&mut container.variables, state);
    }
    Variable::set_all(&mut container.variables, function.spec.literal_variables());
    container.resources = function.spec.resources.or(&container.resources);
}

fn deployment(
    function: &Function,
    package: Option<&Package>,
    environment: &ResolvedEnvironment,
) -> Result<Archive, Obstacle> {
    let missing = || PackageSpec::not_found(&function.package_key().unwrap_or_else(|| function.key()));
    let package = package.ok_or_else(missing).map_err(failed("PackageNotFound"))?;
    if function.awaits_change_of(package) {
        return Err(Obstacle::Waiting("Updating", "the function's new code has not arrived yet"));
    }
    function.spec.check_package(package).map_err(failed("Invalid"))?;
    if package.build_status() == BuildStatus::Failed {
        return Err(Obstacle::Failed("BuildFailed", Failure::new(package.status.readiness.message())));
    }
    let mut deployment =
        package.deployment().ok_or(Obstacle::Waiting("Building", "the function's package is being built"))?.clone();
    deployment.filename.get_or_insert_with(|| environment.default_filename());
    Ok(deployment)
}
