//! Checks that need other objects. They let the API refuse a bad write at once. The reconcilers repeat them, because
//! objects can also be created and changed without this API.

use scission_model::{
    Archive, Canary, CanaryPhase, CanarySpec, ConfigMapSpec, Environment, EnvironmentSpec, Error, Function,
    FunctionSpec, Key, MqTriggerSpec, Name, Object, Package, PackageSpec, Result, Route, RouteSpec, SecretSpec, Spec,
    TimerSpec, TokenSpec,
};
use scission_storage::switched_off;
use scission_store::{Store, Stored};

use crate::{keys::clear_if_unused, mcp::check_tool_name, rebuilds::rebuild_damaged, state::Controller};

pub(crate) trait Admit: Stored {
    fn admit(
        _controller: &Controller,
        _new: &Object<Self>,
        _old: Option<&Object<Self>>,
    ) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Mends what the object would otherwise inherit. It runs before admission, and not for a dry run.
    fn repair(_controller: &Controller, _new: &mut Object<Self>) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Removes what the object leaves behind, once it has been deleted.
    fn clean_up(_controller: &Controller, _old: &Object<Self>) -> impl Future<Output = ()> + Send {
        async {}
    }

    /// Returns the names of the functions that would break if the object were deleted.
    fn users(store: &Store, key: &Key) -> Vec<String> {
        store.functions.find(&Self::term(key)).iter().map(|function| function.name().to_string()).collect()
    }

    /// Returns the names of the routes that would refuse their callers if the object were deleted.
    fn routes_using(_store: &Store, _key: &Key) -> Vec<String> {
        Vec::new()
    }
}

/// Checks that the archives are in storage, and renews them so that garbage collection spares them until the object is
/// stored.
async fn require_archives(controller: &Controller, namespace: &Name, archives: Vec<&Archive>) -> Result<()> {
    for archive in archives {
        if let Some(digest) = archive.stored() {
            controller.storage.as_ref().ok_or_else(switched_off)?.renew(namespace, digest).await?;
        }
    }
    Ok(())
}

impl Admit for EnvironmentSpec {
    async fn admit(controller: &Controller, new: &Environment, old: Option<&Environment>) -> Result<()> {
        controller.store.resolve(new)?;
        if let (Some(was), Some(now)) = (old.and_then(|old| old.spec.version), new.spec.version)
            && was != now
        {
            return Err(Error::invalid(format_args!(
                "the environment's version is {was}, and cannot change; create another environment"
            )));
        }
        require_archives(controller, new.namespace(), new.spec.archives().collect()).await
    }
}

impl Admit for PackageSpec {
    async fn repair(controller: &Controller, new: &mut Package) -> Result<()> {
        rebuild_damaged(controller, new).await
    }

    async fn admit(controller: &Controller, new: &Package, _: Option<&Package>) -> Result<()> {
        let environment = controller.store.environment(&new.environment_key())?;
        if new.spec.deployment.is_none() {
            environment.require_builder()?;
        }
        require_archives(controller, new.namespace(), new.spec.source.iter().chain(&new.spec.deployment).collect())
            .await
    }
}

impl Admit for FunctionSpec {
    /// The leader would clear the keyspace too, but perhaps only after a function of the same name had been created.
    async fn clean_up(controller: &Controller, old: &Function) {
        let _ = clear_if_unused(&controller.store, &*controller.keys, old).await;
    }

    async fn admit(controller: &Controller, new: &Function, old: Option<&Function>) -> Result<()> {
        controller.store.environment_of(new)?;
        check_tool_name(&controller.store, new, old)?;
        match new.package_key().and_then(|key| controller.store.packages.get(&key)) {
            Some(package) if !new.awaits_change_of(&package) => new.spec.check_package(&package),
            _ => Ok(()),
        }
    }
}

impl Admit for RouteSpec {
    async fn admit(controller: &Controller, new: &Route, _: Option<&Route>) -> Result<()> {
        controller.claims.check(&controller.store.routes, new)
    }
}

impl Admit for CanarySpec {
    async fn admit(controller: &Controller, new: &Canary, old: Option<&Canary>) -> Result<()> {
        if old.is_some_and(|old| old.spec == new.spec) {
            return Ok(());
        }
        let (store, route) = (&controller.store, new.route_key());
        let on_route = store.canaries.find(&RouteSpec::term(&route));
        if let Some(rival) = on_route.iter().find(|it| it.name() != new.name() && it.phase() == CanaryPhase::Pending) {
            return Err(Error::conflict(format_args!(
                "canary config \"{}\" is running on route \"{}\"; wait until it has finished, or delete it",
                rival.name(),
                route.name
            )));
        }
        new.spec.check_route(&store.routes.fetch(&route).await?.spec)?;
        for function in new.spec.functions() {
            store.functions.fetch(&route.sibling(function)).await?;
        }
        Ok(())
    }
}

impl Admit for SecretSpec {
    fn routes_using(store: &Store, key: &Key) -> Vec<String> {
        store.routes.find(&Self::term(key)).iter().map(|route| route.name().to_string()).collect()
    }
}

impl Admit for TimerSpec {}
impl Admit for MqTriggerSpec {}
impl Admit for ConfigMapSpec {}
impl Admit for TokenSpec {}
