//! The objects on a server that a set of specs owns. Ownership is recorded in the same annotations that Fission uses.

use std::collections::BTreeSet;

use anyhow::Result;
use scission_model::{
    CanarySpec, EnvironmentSpec, ErrorKind, FunctionSpec, Metadata, MqTriggerSpec, Name, Object, PackageSpec,
    Readiness, RouteSpec, Spec, TimerSpec,
};

use super::{Deployment, Entry, Specs};
use crate::{api::Api, output};

const NAME_ANNOTATION: &str = "fission-name";
const UID_ANNOTATION: &str = "fission-uid";

impl Deployment {
    pub(super) fn mark(&self, metadata: &mut Metadata) {
        metadata
            .annotations
            .extend([(NAME_ANNOTATION.into(), self.name.clone()), (UID_ANNOTATION.into(), self.uid.clone())]);
    }

    pub(super) fn owns(&self, metadata: &Metadata) -> bool {
        metadata.annotations.get(UID_ANNOTATION) == Some(&self.uid)
    }
}

/// Prints one line for objects of one kind that had the same outcome, such as `2 functions created: a, b`.
pub(super) fn summarize<S: Spec>(outcome: &str, objects: &[&Object<S>]) -> Result<()> {
    if objects.is_empty() {
        return Ok(());
    }
    let names: Vec<_> = objects.iter().map(|object| &**object.name()).collect();
    output::line(format_args!(
        "{} {}{} {outcome}: {}",
        names.len(),
        S::NOUN,
        if names.len() == 1 { "" } else { "s" },
        names.join(", ")
    ))
}

pub(super) async fn delete_all<S: Spec>(api: &Api, objects: &[Object<S>]) -> Result<()> {
    for object in objects {
        match api.in_namespace(object.namespace().clone()).delete::<S>(object.name(), false).await {
            Err(error) if error.kind != ErrorKind::NotFound => return Err(error.into()),
            _ => {}
        }
    }
    summarize("deleted", &objects.iter().collect::<Vec<_>>())
}

impl Specs {
    pub(super) fn namespaces(&self, api: &Api) -> BTreeSet<Name> {
        fn of<S: Spec>(entries: &[Entry<S>]) -> Vec<Name> {
            entries.iter().map(|entry| entry.object.namespace().clone()).collect()
        }
        let own = vec![api.namespace.clone()]
            .into_iter()
            .filter(|_| api.namespace_given || self.object_count() == 0)
            .collect();
        let triggers = [of(&self.routes), of(&self.timers), of(&self.mqtriggers), of(&self.canaries)].concat();
        [own, of(&self.environments), of(&self.packages), of(&self.functions), triggers].concat().into_iter().collect()
    }

    async fn owned<S: Spec>(&self, api: &Api) -> Result<Vec<Object<S>>> {
        let mut objects = api.list_in::<S>(&self.namespaces(api)).await?;
        objects.retain(|object| self.deployment.owns(&object.metadata));
        Ok(objects)
    }

    pub async fn list(&self, api: &Api) -> Result<()> {
        let rows = [
            vec![["KIND", "NAMESPACE", "NAME", "STATE"].map(Into::into).into()],
            self.rows::<EnvironmentSpec>(api).await?,
            self.rows::<PackageSpec>(api).await?,
            self.rows::<FunctionSpec>(api).await?,
            self.rows::<RouteSpec>(api).await?,
            self.rows::<TimerSpec>(api).await?,
            self.rows::<MqTriggerSpec>(api).await?,
            self.rows::<CanarySpec>(api).await?,
        ];
        output::table(&rows.concat())
    }

    async fn rows<S: Spec<Status: AsRef<Readiness>>>(&self, api: &Api) -> Result<Vec<Vec<String>>> {
        let row = |Object { metadata, status, .. }: &Object<S>| {
            vec![
                S::NOUN.into(),
                metadata.namespace.to_string(),
                metadata.name.to_string(),
                output::state(status.as_ref(), metadata),
            ]
        };
        Ok(self.owned::<S>(api).await?.iter().map(row).collect())
    }

    /// Deletes every object that the specs own. Each kind is deleted before the kinds that it depends on.
    pub async fn destroy(&self, api: &Api) -> Result<()> {
        delete_all(api, &self.owned::<CanarySpec>(api).await?).await?;
        delete_all(api, &self.owned::<MqTriggerSpec>(api).await?).await?;
        delete_all(api, &self.owned::<TimerSpec>(api).await?).await?;
        let mut routes = self.owned::<RouteSpec>(api).await?;
        // An open route would serve the URLs of a guarded one that went before it.
        routes.sort_by_key(|route| route.spec.is_guarded());
        delete_all(api, &routes).await?;
        delete_all(api, &self.owned::<FunctionSpec>(api).await?).await?;
        delete_all(api, &self.owned::<PackageSpec>(api).await?).await?;
        delete_all(api, &self.owned::<EnvironmentSpec>(api).await?).await
    }
}
