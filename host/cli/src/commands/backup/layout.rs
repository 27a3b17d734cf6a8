//! What a backup contains. It is a zip of every resource, as they were at one moment, of the archives that those
//! resources refer to, and of the keys, queues and topics.

use std::collections::BTreeSet;

use anyhow::Result;
use scission_model::{Digest, EnvironmentSpec, Name, Object, PackageSpec, RevisionSpec, Spec, wire::Dump};

pub const RESOURCES: &str = "resources.json";
pub const STATE: &str = "state.jsonl";
/// An empty entry, which a partial backup has in place of `STATE` if the state could not be read.
pub const STATE_LOST: &str = "state.lost";

/// A backup that has `STATE` gives at least this as the version of `RESOURCES`, since that is all that a release without
/// state checks. The resources' own formats skip this number, and a backup of a later one may or may not have state.
pub const VERSION_WITH_STATE: u64 = 2;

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
