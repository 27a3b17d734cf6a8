//! Looks up the secrets and config maps that a function has declared.

use futures::future::try_join_all;
use scission_model::{
    Configuration, ConfigurationState, Declared, Digest, Error, Function, Key, KeyHashes, Name, Result, Spec,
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

    /// Fails if a declared secret or config map is missing, and names the first such.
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
        let mut all = versions(&self.secrets, namespace, &declared.secrets);
        all.extend(versions(&self.configmaps, namespace, &declared.configmaps));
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
            contents(&self.secrets, namespace, &declared.secrets),
            contents(&self.configmaps, namespace, &declared.configmaps),
        )?;
        Ok(Configuration { secrets, configmaps })
    }
}

/// Returns the resource version of each named object, or 0 if it is missing.
fn versions<S: Spec>(table: &Table<S>, namespace: &Name, names: &[Name]) -> Vec<u64> {
    names.iter().map(|name| table.get(&Key::new(namespace, name)).map_or(0, |found| found.metadata.version())).collect()
}

async fn contents<S: Spec>(table: &Table<S>, namespace: &Name, names: &[Name]) -> Result<Vec<S>> {
    try_join_all(names.iter().map(|name| async move { Ok(table.fetch(&Key::new(namespace, name)).await?.spec) })).await
}
