//! Checking the specs against each other and their files, and completing them, before anything is written.

use std::collections::HashMap;

use anyhow::Result;
use scission_model::{
    Catalog, EnvironmentSpec, FunctionReference, InvocationSpec, Key, RETAIN_STATE_ANNOTATION, ResolvedEnvironment,
    Spec,
};

use super::{Entry, Report, Specs, fit};
use crate::{
    api::Api,
    code::{Omissions, locate_modules},
};

/// The environments that the specs use. `None` marks one that is invalid or unknown, and has already been reported.
type Environments = HashMap<Key, Option<ResolvedEnvironment>>;

impl Specs {
    /// With no server to ask, an environment that is not in the specs gets only a warning.
    pub async fn check(&mut self, catalog: &Catalog, api: Option<&Api>, report: &mut Report) -> Result<()> {
        // An object with an error was left out, and would be reported a second time as a broken reference.
        if report.has_errors() {
            return Ok(());
        }
        let mut environments = self.check_environments(catalog, report).await;
        let of_packages = self.packages.iter().map(|entry| (Some(entry.object.environment_key()), &entry.place));
        for (key, place) in
            of_packages.chain(self.functions.iter().map(|entry| (entry.object.environment_key(), &entry.place)))
        {
            let Some(key) = key.filter(|key| !environments.contains_key(key)) else { continue };
            let found = match api {
                Some(api) => api.in_namespace(key.namespace.clone()).environment(&key.name).await,
                None => catalog.lookup(&key, None),
            };
            match (&found, api) {
                (Ok(_), _) => {}
                (Err(error), _) if error.is_transient() => return Err(error.clone().into()),
                (Err(error), Some(_)) => report.fail(place.of("spec.environment"), error),
                (Err(_), None) => report.warn(
                    place.of("spec.environment"),
                    format_args!("environment {key} is not in the specs, so the server must have it"),
                ),
            }
            environments.insert(key, found.ok());
        }
        self.check_packages(&environments, &Omissions::of(catalog), report).await;
        self.check_functions(&environments, report);
        self.check_destinations(report);
        self.check_retention(report);
        self.check_tool_names(report);
        self.check_triggers(report);
        self.check_canaries(report);
        Ok(())
    }

    async fn check_environments(&mut self, catalog: &Catalog, report: &mut Report) -> Environments {
        let mut all = Environments::new();
        for entry in &mut self.environments {
            let is_builtin =
                |spec: &EnvironmentSpec, image: &str| !spec.as_containers && catalog.for_image(image).is_some();
            let spec = &entry.object.spec;
            if entry.is_fissions && is_builtin(spec, &spec.runtime.image) {
                let has_builtin_builder = spec.builder.as_ref().is_some_and(|builder| is_builtin(spec, &builder.image));
                fit::environment(entry, has_builtin_builder, report);
            }
            let resolve = async {
                entry.uploads = locate_modules(catalog, &mut entry.object.spec, &self.root).await?;
                anyhow::Ok(catalog.resolve(&entry.object)?)
            };
            let resolved = resolve.await.inspect_err(|error| report.fail(entry.place.of("spec"), error));
            all.insert(entry.object.key(), resolved.ok());
        }
        all
    }

    async fn check_packages(&mut self, environments: &Environments, omissions: &Omissions, report: &mut Report) {
        for mut entry in std::mem::take(&mut self.packages) {
            self.gather(&mut entry, omissions, report).await;
            if let Some(Some(environment)) = environments.get(&entry.object.environment_key()) {
                if let (None, Err(error)) = (&entry.object.spec.deployment, environment.require_builder()) {
                    report.fail(entry.place.of("spec.source"), error);
                }
                if entry.is_fissions {
                    fit::package(&mut entry, environment, report);
                }
            }
            self.packages.push(entry);
        }
    }

    fn check_functions(&mut self, environments: &Environments, report: &mut Report) {
        let mut without_network = Vec::new();
        for entry in &mut self.functions {
            let environment = entry.object.environment_key().map(|key| environments.get(&key).cloned().flatten());
            let is_container = environment.map_or(Some(true), |own| Some(own?.runtime_container().is_some()));
            if is_container == Some(false) {
                if entry.is_fissions {
                    fit::function(entry, report);
                }
                let hosts = &mut entry.object.spec.allowed_hosts;
                if hosts.is_empty() {
                    hosts.clone_from(&self.deployment.allowed_hosts);
                }
                without_network
                    .extend((hosts.is_empty() && entry.is_fissions).then(|| entry.place.of("metadata.name")));
            }
            let Entry { object: function, place, .. } = entry;
            if let Some(Err(error)) = is_container.map(|is_container| function.spec.validate_for(is_container)) {
                report.fail(place.of("spec"), error);
            }
            let Some(key) = function.package_key() else { continue };
            match self
                .packages
                .iter()
                .find(|package| package.object.key() == key)
                .map(|package| function.spec.check_package(&package.object))
            {
                None => {
                    report.fail(place.of("spec.package.packageref"), format_args!("package {key} is not in the specs"))
                }
                Some(Err(error)) => report.fail(place.of("spec.environment"), error),
                Some(Ok(())) => {}
            }
        }
        if let [first, rest @ ..] = &without_network[..] {
            let which = if rest.is_empty() {
                "this function has".into()
            } else {
                format!("this function and {} more have", rest.len())
            };
            report.warn(first, format_args!("{which} no network, unlike in Fission; grant it with --allow-host, or allowedHosts in the DeploymentConfig"));
        }
    }

    fn check_destinations(&self, report: &mut Report) {
        for Entry { object: function, place, .. } in &self.functions {
            let names = function.spec.invocation.iter().flat_map(InvocationSpec::destination_functions);
            for key in names.map(|name| function.key().sibling(name)).filter(|key| !self.has_function(key)) {
                let message = format_args!("the destination {key} is not in the specs, so the server must have it");
                report.warn(place.of("spec.invocation"), message);
            }
        }
    }

    /// Only the annotation of the last sharer to be deleted decides whether a keyspace is kept.
    fn check_retention(&self, report: &mut Report) {
        let (retaining, others): (Vec<_>, Vec<_>) = self.functions.iter().partition(|entry| {
            entry.object.metadata.annotations.get(RETAIN_STATE_ANNOTATION).is_some_and(|value| value == "true")
        });
        for Entry { object: function, place, .. } in others {
            let Some(keyspace) = function.keyspace() else { continue };
            if let Some(sharer) = retaining.iter().find(|entry| entry.object.keyspace().as_ref() == Some(&keyspace)) {
                let (keyspace, sharer) = (&keyspace.name, sharer.object.name());
                report.warn(
                    place.of("spec.state"),
                    format_args!(
                        "function \"{sharer}\" retains keyspace \"{keyspace}\", but its keys are deleted if this function \
                         is deleted last; give this one the annotation {RETAIN_STATE_ANNOTATION}: \"true\" too"
                    ),
                );
            }
        }
    }

    fn check_tool_names(&self, report: &mut Report) {
        let mut holders = HashMap::new();
        for Entry { object: function, place, .. } in &self.functions {
            let Some(tool) = function.tool_name() else { continue };
            if let Some(other) = holders.insert((function.namespace(), tool.clone()), function.name()) {
                let message = format_args!("function \"{other}\" also has the tool name {tool}; change one toolName");
                report.fail(place.of("spec.tool.toolName"), message);
            }
        }
    }

    pub(super) fn has_function(&self, key: &Key) -> bool {
        self.functions.iter().any(|function| function.object.key() == *key)
    }

    fn check_triggers(&self, report: &mut Report) {
        self.routes.iter().for_each(|route| self.check_reference(route, &route.object.spec.functionref, report));
        self.timers.iter().for_each(|timer| self.check_reference(timer, &timer.object.spec.functionref, report));
        for trigger in &self.mqtriggers {
            self.check_reference(trigger, &trigger.object.spec.functionref, report);
        }
        let (mut served, mut claims) = (HashMap::new(), HashMap::new());
        for Entry { object: route, place, .. } in &self.routes {
            let (Ok(urls), Ok(claim)) = (route.spec.urls_term(), route.spec.claim()) else { continue };
            if *claims.entry(claim.term()).or_insert(route.namespace()) != route.namespace() {
                report.fail(
                    place.of("spec"),
                    format_args!("another namespace in these specs has {claim}; choose a different one"),
                );
            }
            for method in route.spec.all_methods() {
                if let Some(other) = served.insert((urls.clone(), method.clone()), route.name()) {
                    report.fail(
                        place.of("spec"),
                        format_args!("route \"{other}\" also serves {method} {}; keep one", route.spec.path()),
                    );
                }
            }
        }
    }

    fn check_reference<S: Spec>(&self, entry: &Entry<S>, reference: &FunctionReference, report: &mut Report) {
        for key in reference.names().map(|name| entry.object.key().sibling(name)) {
            if !self.has_function(&key) {
                report.fail(entry.place.of("spec.functionref"), format_args!("function {key} is not in the specs"));
            }
        }
    }
}
