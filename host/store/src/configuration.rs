//! Looks up the secrets and config maps that a function has declared.

use futures::future::try_join_all;
use scission_model::{
    Configuration, ConfigurationState, Declared, Digest, Error, Function, FunctionSpec, Key, KeyHashes, Name, Result,
    SourcedVariables, Spec,
};

use crate::{Store, Table};

impl Store {
    /// Returns the secrets and config maps that either the function or its serving revision declares.
    pub fn declared_by(&self, function: &Function) -> Declared {
        let serving = function.serving_key().and_then(|key| self.revisions.get(&key));
        function
            .spec
            .declared()
            .with(serving.map(|revision| revision.spec.function_spec.declared()).unwrap_or_default())
    }

    /// Fails if a secret or config map that is not optional is missing, and names the first such.
    pub fn require_configuration(&self, namespace: &Name, declared: &Declared) -> Result<()> {
        self.require(&self.secrets, namespace, &declared.secrets)?;
        self.require(&self.configmaps, namespace, &declared.configmaps)
    }

    fn require<S: Spec>(&self, table: &Table<S>, namespace: &Name, names: &[Name]) -> Result<()> {
        let Some(key) = names.iter().map(|name| Key::new(namespace, name)).find(|key| table.get(key).is_none()) else {
            return Ok(());
        };
        let kind = S::KIND.to_lowercase();
        let command =
            if self.is_on_kubernetes() { format!("kubectl create {kind}") } else { format!("scission {kind} create") };
        Err(Error::not_found(format_args!(
            "{}; make it with `{command}`, and the function loads by itself",
            S::not_found(&key)
        )))
    }

    /// Returns `before`, unless a declared secret or config map has changed. Then it returns a state with a higher
    /// version.
    pub fn configuration_state(
        &self,
        namespace: &Name,
        declared: &Declared,
        before: Option<ConfigurationState>,
    ) -> Result<Option<ConfigurationState>> {
        if declared.is_empty() {
            return Ok(before);
        }
        let mut all = versions(&self.secrets, namespace, declared.all_secrets());
        all.extend(versions(&self.configmaps, namespace, declared.all_configmaps()));
        let stamp = Digest::of_value(&all)?;
        let version = all.into_iter().chain([before.map_or(1, |before| before.version + 1)]).max().unwrap_or(1);
        Ok(before.filter(|before| before.stamp == stamp).or(Some(ConfigurationState { stamp, version })))
    }

    /// Returns the hashes of a secret's values, or none if there is no such secret.
    pub async fn key_hashes(&self, secret: &Key) -> Result<KeyHashes> {
        self.secrets.try_fetch(secret).await?.map_or(Ok(KeyHashes::default()), |secret| KeyHashes::of(&secret.spec))
    }

    /// Reads the values from the backend, because on Kubernetes the mirrors do not hold them.
    pub async fn configuration(&self, namespace: &Name, declared: &Declared) -> Result<Configuration> {
        let (secrets, configmaps) = tokio::try_join!(
            contents(&self.secrets, namespace, &declared.secrets, &declared.optional_secrets),
            contents(&self.configmaps, namespace, &declared.configmaps, &declared.optional_configmaps),
        )?;
        Ok(Configuration { secrets, configmaps })
    }

    /// Returns the variables that the function gets from its secrets and config maps, as they are now.
    pub async fn sourced_variables(&self, namespace: &Name, spec: &FunctionSpec) -> Result<SourcedVariables> {
        if !spec.has_sourced_variables() {
            return Ok(SourcedVariables::default());
        }
        SourcedVariables::of(spec, &self.configuration(namespace, &spec.declared()).await?)
    }
}

/// Returns the resource version of each named object, or 0 if it is missing.
fn versions<'a, S: Spec>(table: &Table<S>, namespace: &Name, names: impl Iterator<Item = &'a Name>) -> Vec<u64> {
    names.map(|name| table.get(&Key::new(namespace, name)).map_or(0, |found| found.metadata.version())).collect()
}

async fn contents<S: Spec + Default>(
    table: &Table<S>,
    namespace: &Name,
    required: &[Name],
    optional: &[Name],
) -> Result<Vec<S>> {
    let read = |name: &Name| {
        let (key, is_required) = (Key::new(namespace, name), required.contains(name));
        async move {
            match table.try_fetch(&key).await? {
                Some(found) => Ok(found.spec),
                None if is_required => Err(S::not_found(&key)),
                None => Ok(S::default()),
            }
        }
    };
    let reads: Vec<_> = required.iter().chain(optional).map(read).collect();
    try_join_all(reads).await
}
