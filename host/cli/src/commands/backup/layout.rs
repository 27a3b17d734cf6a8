//! What a backup contains. It is a zip of every resource, as they were at one moment, and of the archives that those
//! resources refer to.

use std::collections::BTreeSet;

use anyhow::Result;
use scission_model::{Digest, EnvironmentSpec, Name, Object, PackageSpec, RevisionSpec, Spec, wire::Dump};

pub const RESOURCES: &str = "resources.json";

pub fn entry_name((namespace, digest): &(Name, Digest)) -> String {
    format!("archives/{namespace}/{digest}")
}

/// Returns the namespace and digest of every archive that the resources refer to.
pub fn archives_of(dump: &Dump) -> Result<BTreeSet<(Name, Digest)>> {
    fn of<S: Spec>(dump: &Dump, digests: fn(&Object<S>) -> Vec<Digest>) -> Result<Vec<(Name, Digest)>> {
        let mut found = Vec::new();
        for (_, json) in dump.objects.iter().filter(|(path, _)| path.split('/').next() == Some(S::PLURAL)) {
            let object: Object<S> = serde::Deserialize::deserialize(json)?;
            found.extend(digests(&object).into_iter().map(|digest| (object.namespace().clone(), digest)));
        }
        Ok(found)
    }
    let all = [
        of::<EnvironmentSpec>(dump, |environment| environment.stored_archives().collect())?,
        of::<PackageSpec>(dump, |package| package.stored_archives().collect())?,
        of::<RevisionSpec>(dump, |revision| revision.stored_archives().collect())?,
    ];
    Ok(all.into_iter().flatten().collect())
}
