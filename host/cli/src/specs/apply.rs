//! Making a server match the specs. Every change is planned, and checked by the server as a dry run, before the first
//! write. An object that already matches its spec is not written.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use scission_model::{
    AWAITED_PACKAGE_ANNOTATION, BuildStatus, Canary, CanarySpec, Digest, EnvironmentSpec, Error, ErrorKind,
    FunctionSpec, Key, MqTriggerSpec, Name, Object, PackageSpec, RouteSpec, Spec, TimerSpec,
};
use scission_storage::Archives;

use super::{
    Deployment, Entry, Report, Specs,
    canaries::{governs, is_same_move},
    owned::{delete_all, summarize},
};
use crate::{api::Api, output, wait};

const NOTHING_APPLIED: &str = "nothing was applied";

#[derive(Args)]
pub struct Applying {
    /// Wait until everything is built and ready, and fail if it is not
    #[arg(long)]
    pub wait: bool,
    /// Delete the objects that these specs created earlier and no longer contain
    #[arg(long)]
    delete: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take over existing objects that have the same names but were not created by these specs
    #[arg(long)]
    allowconflicts: bool,
}

struct Change<S: Spec> {
    /// The object as the specs define it.
    entry: Entry<S>,
    existing: Option<Object<S>>,
    /// Whether storage has lost one of the stored object's archives, which writing it again mends.
    is_damaged: bool,
    /// Copies into the wanted spec, from the stored one, what the server is changing and the specs must leave alone.
    keep: fn(&mut S, &S),
}

impl<S: Spec> Change<S> {
    fn is_needed(&self) -> bool {
        let content = |object: &Object<S>| {
            (object.spec.clone(), object.metadata.labels.clone(), object.metadata.annotations.clone())
        };
        self.is_damaged
            || self.existing.as_ref().is_none_or(|existing| content(existing) != content(&self.entry.object))
    }

    fn api(&self, api: &Api) -> Api {
        api.in_namespace(self.entry.object.namespace().clone())
    }
}

struct Plan<S: Spec> {
    changes: Vec<Change<S>>,
    /// The objects to delete: the specs own them, but no longer contain them.
    stale: Vec<Object<S>>,
}

struct Planner<'a> {
    api: &'a Api,
    options: &'a Applying,
    deployment: &'a Deployment,
    namespaces: BTreeSet<Name>,
}

impl Planner<'_> {
    async fn plan<S: Spec>(&self, entries: Vec<Entry<S>>, report: &mut Report) -> Result<Plan<S>> {
        let stored = self.api.list_in::<S>(&self.namespaces).await?;
        let mut stored: HashMap<_, _> = stored.into_iter().map(|object| (object.key(), object)).collect();
        let mut changes = Vec::new();
        for mut entry in entries {
            let (existing, metadata) = (stored.remove(&entry.object.key()), &mut entry.object.metadata);
            if let Some(existing) = &existing {
                if !self.deployment.owns(&existing.metadata) && !self.options.allowconflicts {
                    let message = format_args!(
                        "{} {} exists, and these specs did not make it; --allowconflicts takes it over",
                        S::NOUN,
                        existing.key()
                    );
                    report.fail(entry.place.of("metadata.name"), message);
                }
                let awaited = existing.metadata.annotations.get_key_value(AWAITED_PACKAGE_ANNOTATION);
                metadata.annotations.extend(awaited.map(|(name, value)| (name.clone(), value.clone())));
                metadata.resource_version.clone_from(&existing.metadata.resource_version);
            }
            self.deployment.mark(metadata);
            changes.push(Change { entry, existing, is_damaged: false, keep: |_, _| {} });
        }
        let mut stale: Vec<_> = stored
            .into_values()
            .filter(|object| self.options.delete && self.deployment.owns(&object.metadata))
            .collect();
        stale.sort_by_key(Object::key);
        Ok(Plan { changes, stale })
    }
}

impl<S: Spec> Plan<S> {
    async fn find_damage(&mut self, api: &Api, archives: fn(&Object<S>) -> Vec<Digest>) {
        for change in self.changes.iter_mut().filter(|change| !change.is_needed()) {
            let Some(existing) = &change.existing else { continue };
            for digest in archives(existing) {
                change.is_damaged |= matches!(api.storage().damage(existing.namespace(), digest).await, Ok(Some(_)));
            }
        }
    }

    fn needed(&self) -> impl Iterator<Item = &Change<S>> {
        self.changes.iter().filter(|change| change.is_needed())
    }

    fn is_empty(&self) -> bool {
        self.needed().next().is_none() && self.stale.is_empty()
    }

    /// Has the server check each change. `is_real` returns false for an error that the rest of the apply will resolve.
    async fn rehearse(
        &self,
        api: &Api,
        is_real: impl Fn(&Object<S>, &Error) -> bool,
        report: &mut Report,
    ) -> Result<()> {
        for change @ Change { entry, existing, .. } in self.needed() {
            match change.api(api).rehearse(&entry.object, existing.is_some()).await {
                Err(error) if error.is_transient() => return Err(error.into()),
                Err(error) if error.kind != ErrorKind::NotFound && is_real(&entry.object, &error) => {
                    report.fail(entry.place.of("spec"), error)
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn summarize(&self, tense: &str) -> Result<()> {
        let those = |exist: bool| {
            self.needed()
                .filter(|change| change.existing.is_some() == exist)
                .map(|change| &change.entry.object)
                .collect::<Vec<_>>()
        };
        summarize(&format!("{tense}created"), &those(false))?;
        summarize(&format!("{tense}updated"), &those(true))
    }

    fn print_dry_run(&self) -> Result<()> {
        self.summarize("would be ")?;
        summarize("would be deleted", &self.stale.iter().collect::<Vec<_>>())
    }

    async fn upload(&mut self, api: &Api) -> Result<()> {
        for change in self.changes.iter_mut().filter(|change| change.is_needed()) {
            for files in std::mem::take(&mut change.entry.uploads) {
                files.upload(&change.api(api)).await?;
            }
        }
        Ok(())
    }

    /// Returns every object as it is now stored. Updates come first, since one may free a URL that a new object needs.
    async fn write(&self, api: &Api) -> Result<Vec<Object<S>>> {
        let (old, new): (Vec<_>, Vec<_>) = self.changes.iter().partition(|change| change.existing.is_some());
        let mut stored = Vec::new();
        for change in old.into_iter().chain(new) {
            let (api, wanted) = (change.api(api), &change.entry.object);
            let replace = |object: &mut Object<S>| {
                let stored = std::mem::replace(&mut object.spec, wanted.spec.clone());
                (change.keep)(&mut object.spec, &stored);
                (object.metadata.labels, object.metadata.annotations) =
                    (wanted.metadata.labels.clone(), wanted.metadata.annotations.clone());
            };
            stored.push(match &change.existing {
                Some(same) if !change.is_needed() => same.clone(),
                Some(_) => api.modify(wanted.name(), replace).await?,
                None => api.create(wanted).await?,
            });
        }
        self.summarize("").map(|()| stored)
    }
}

struct Plans {
    environments: Plan<EnvironmentSpec>,
    packages: Plan<PackageSpec>,
    functions: Plan<FunctionSpec>,
    routes: Plan<RouteSpec>,
    timers: Plan<TimerSpec>,
    mqtriggers: Plan<MqTriggerSpec>,
    canaries: Plan<CanarySpec>,
}

impl Specs {
    pub async fn apply(mut self, api: &Api, options: &Applying, report: &mut Report) -> Result<()> {
        self.check(&api.platform.builtins, Some(api), report).await?;
        report.conclude(NOTHING_APPLIED)?;
        let planner = Planner { api, options, namespaces: self.namespaces(api), deployment: &self.deployment };
        // These are read before the routes, so that a canary which finishes in between is still seen to be running.
        let stored_canaries = api.list_in::<CanarySpec>(&planner.namespaces).await?;
        let mut plans = Plans {
            environments: planner.plan(self.environments, report).await?,
            packages: planner.plan(self.packages, report).await?,
            functions: planner.plan(self.functions, report).await?,
            routes: planner.plan(self.routes, report).await?,
            timers: planner.plan(self.timers, report).await?,
            mqtriggers: planner.plan(self.mqtriggers, report).await?,
            canaries: planner.plan(self.canaries, report).await?,
        };
        plans.environments.find_damage(api, |environment| environment.stored_archives().collect()).await;
        plans.packages.find_damage(api, |package| package.stored_archives().collect()).await;
        plans.tie_functions_to_packages();
        plans.leave_routes_to(stored_canaries);
        // An open route may serve a guarded one's URLs while that one is absent.
        plans.routes.changes.sort_by_key(|change| !change.entry.object.spec.is_guarded());
        plans.routes.stale.sort_by_key(|route| route.spec.is_guarded());
        plans.rehearse(api, report).await?;
        report.conclude(NOTHING_APPLIED)?;

        let Plans { environments, packages, functions, routes, timers, mqtriggers, canaries } = &plans;
        let is_current = environments.is_empty()
            && packages.is_empty()
            && functions.is_empty()
            && routes.is_empty()
            && timers.is_empty()
            && mqtriggers.is_empty()
            && canaries.is_empty();
        if is_current && plans.failed_packages().is_empty() {
            output::line("Everything is up to date.")?;
        }
        if options.dry_run {
            [
                environments.print_dry_run(),
                packages.print_dry_run(),
                functions.print_dry_run(),
                routes.print_dry_run(),
                timers.print_dry_run(),
                mqtriggers.print_dry_run(),
                canaries.print_dry_run(),
            ]
            .into_iter()
            .collect::<Result<()>>()?;
            return summarize("would be built again", &plans.failed_packages());
        }
        plans.execute(api, options.wait).await
    }
}

impl Plans {
    /// Returns the unchanged packages whose build failed. They are built again, since the cause may have been outside
    /// the source, and may have been fixed.
    fn failed_packages(&self) -> Vec<&Object<PackageSpec>> {
        let unchanged = self
            .packages
            .changes
            .iter()
            .filter_map(|change| change.existing.as_ref().filter(|old| old.spec == change.entry.object.spec));
        unchanged.filter(|package| package.build_status() == BuildStatus::Failed).collect()
    }

    /// Makes a function's new settings wait for its new code, and makes a function that failed to load try again.
    fn tie_functions_to_packages(&mut self) {
        for Change { entry: Entry { object: function, .. }, existing, .. } in &mut self.functions.changes {
            let Some(existing) = existing else { continue };
            let package =
                self.packages.changes.iter().find(|change| Some(change.entry.object.key()) == function.package_key());
            let replaced =
                package.and_then(|change| change.existing.as_ref().filter(|old| old.spec != change.entry.object.spec));
            function.spec.restarted_at = function.spec.restarted_at.max(existing.spec.restarted_at);
            match replaced {
                Some(package) if function.spec != existing.spec => {
                    function.metadata.annotations.insert(AWAITED_PACKAGE_ANNOTATION.into(), package.spec_identity());
                }
                None if existing.status.rejected.is_some() => function.spec.restarted_at = Some(Timestamp::now()),
                _ => {}
            }
            // An apply that was cut short may have left the function waiting for code that is not coming.
            if replaced.is_none()
                && package
                    .and_then(|change| change.existing.as_ref())
                    .is_some_and(|same| function.awaits_change_of(same))
            {
                function.metadata.annotations.remove(AWAITED_PACKAGE_ANNOTATION);
            }
        }
    }

    /// Returns the stored functions whose tool names the specs give to other functions.
    fn yielding_tool_names(&self) -> impl Iterator<Item = &Object<FunctionSpec>> {
        let changing = self.functions.needed().filter_map(|change| change.existing.as_ref());
        changing.chain(&self.functions.stale).filter(|old| old.spec.tool.is_some()).filter(|old| {
            let mut new = self.functions.needed().map(|change| &change.entry.object);
            new.any(|new| {
                new.namespace() == old.namespace() && new.name() != old.name() && new.tool_name() == old.tool_name()
            })
        })
    }

    /// Keeps the functions that canaries have given to routes, unless this apply deletes or redirects the canary.
    fn leave_routes_to(&mut self, mut canaries: Vec<Canary>) {
        canaries.retain(|canary| {
            let wanted = self.canaries.changes.iter().find(|change| change.entry.object.key() == canary.key());
            wanted.is_none_or(|change| is_same_move(&change.entry.object.spec, &canary.spec))
                && self.canaries.stale.iter().all(|stale| stale.key() != canary.key())
        });
        for Change { entry: Entry { object: route, .. }, existing, keep, .. } in &mut self.routes.changes {
            let Some(stored) = existing else { continue };
            let Some(canary) = canaries.iter().find(|canary| governs(canary, stored, &route.spec.functionref)) else {
                continue;
            };
            if route.spec.functionref != stored.spec.functionref {
                let (route, functions, canary) = (route.name(), &stored.spec.functionref, canary.name());
                output::note(format_args!(
                    "Route '{route}' keeps calling {functions}, as canary config '{canary}' set it."
                ));
            }
            *keep = |wanted, stored| wanted.functionref = stored.functionref.clone();
            keep(&mut route.spec, &stored.spec);
        }
    }

    async fn rehearse(&self, api: &Api, report: &mut Report) -> Result<()> {
        let changing: Vec<Key> = self.environments.needed().map(|change| change.entry.object.key()).collect();
        let moving = self.routes.needed().filter_map(|change| change.existing.as_ref()).chain(&self.routes.stale);
        let moving: Vec<_> = moving.map(|route| format!("route \"{}\" already serves", route.name())).collect();
        let yielding: Vec<_> = self.yielding_tool_names().map(|old| format!("function \"{}\" ", old.name())).collect();
        let is_about_function = |function: &Object<FunctionSpec>, error: &Error| match error.kind {
            ErrorKind::Conflict => {
                error.message.contains("already has the tool name")
                    && !yielding.iter().any(|start| error.message.starts_with(start))
            }
            _ => function.environment_key().is_none_or(|key| !changing.contains(&key)),
        };
        self.environments.rehearse(api, |_, _| true, report).await?;
        self.packages.rehearse(api, |package, _| !changing.contains(&package.environment_key()), report).await?;
        self.functions.rehearse(api, is_about_function, report).await?;
        self.routes
            .rehearse(api, |_, error| !moving.iter().any(|start| error.message.starts_with(start)), report)
            .await?;
        self.timers.rehearse(api, |_, _| true, report).await?;
        self.mqtriggers.rehearse(api, |_, _| true, report).await?;
        let is_route_settled = |canary: &Canary, _: &Error| {
            let changing = self.routes.needed().map(|change| change.entry.object.key());
            !changing.chain(self.canaries.stale.iter().map(Canary::route_key)).any(|key| key == canary.route_key())
        };
        self.canaries.rehearse(api, is_route_settled, report).await
    }

    async fn execute(mut self, api: &Api, waits: bool) -> Result<()> {
        self.environments.upload(api).await?;
        self.packages.upload(api).await?;
        let environments = self.environments.write(api).await?;
        for old in Vec::from_iter(self.yielding_tool_names()) {
            let withdraw = |function: &mut Object<FunctionSpec>| function.spec.tool = None;
            api.in_namespace(old.namespace().clone()).modify(old.name(), withdraw).await?;
        }
        let functions = self.functions.write(api).await?;
        let mut packages = self.packages.write(api).await?;
        let failed = self.failed_packages();
        for package in packages.iter_mut().filter(|package| failed.iter().any(|failed| failed.key() == package.key())) {
            *package = api.in_namespace(package.namespace().clone()).rebuild(package.name()).await?;
        }
        summarize("being built again", &failed)?;
        delete_all(api, &self.canaries.stale).await?;
        delete_all(api, &self.routes.stale).await?;
        let (routes, timers) = (self.routes.write(api).await?, self.timers.write(api).await?);
        let mqtriggers = self.mqtriggers.write(api).await?;
        let canaries = self.canaries.write(api).await?;
        delete_all(api, &self.mqtriggers.stale).await?;
        delete_all(api, &self.timers.stale).await?;
        delete_all(api, &self.functions.stale).await?;
        delete_all(api, &self.packages.stale).await?;
        delete_all(api, &self.environments.stale).await?;
        if !waits {
            return Ok(());
        }

        let (mut outcomes, within) = (Vec::new(), |namespace: &Name| api.in_namespace(namespace.clone()));
        for environment in &environments {
            outcomes.push(wait::ready(&within(environment.namespace()), environment).await);
        }
        for package in &mut packages {
            *package = wait::built(&within(package.namespace()), package).await?;
            outcomes.push(wait::require_success(package));
        }
        for function in &functions {
            let package = packages.iter().find(|package| Some(package.key()) == function.package_key());
            if package.is_none_or(|package| package.build_status() != BuildStatus::Failed) {
                let loaded = wait::function(&within(function.namespace()), function, package).await;
                outcomes.push(loaded.map_err(wait::without_advice));
            }
        }
        for route in &routes {
            outcomes.push(wait::ready(&within(route.namespace()), route).await);
        }
        for timer in &timers {
            outcomes.push(wait::ready(&within(timer.namespace()), timer).await);
        }
        for trigger in &mqtriggers {
            outcomes.push(wait::ready(&within(trigger.namespace()), trigger).await);
        }
        for canary in &canaries {
            outcomes.push(wait::canary(&within(canary.namespace()), canary).await.map(drop));
        }
        let failures = outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).map(output::error).count();
        anyhow::ensure!(
            failures == 0,
            "the specs were applied, but not all is ready; fix the errors above, and apply again"
        );
        Ok(())
    }
}
