//! Reads every archive that is in use, for `scission check`.

use std::collections::{BTreeMap, HashSet};

use scission_model::{
    Digest, Function, GENERATED_ANNOTATION, Name, Package, Result,
    wire::{Finding, Verdict},
};
use scission_store::Store;

use crate::{archives::Archives, service::Storage};

const SUBJECT: &str = "stored code";
/// If all of storage is lost, a longer list would say no more.
const MAX_FINDINGS: usize = 20;

/// Maps each archive to one of its users, and to the verdict if the archive is damaged.
type Users = BTreeMap<(Name, Digest), (String, Verdict)>;

pub(crate) async fn check(store: &Store, storage: &Storage, namespace: Option<&Name>) -> Result<Vec<Finding>> {
    let archives: Vec<_> = users(store, namespace).await?.into_keys().collect();
    let (count, mut damaged) = (archives.len(), Vec::new());
    for archive in archives {
        if let Some(error) = storage.damage(&archive.0, archive.1).await? {
            damaged.push((archive, error));
        }
    }
    let mut findings = Vec::new();
    if !damaged.is_empty() {
        // An archive that was collected meanwhile has no user any more.
        let users = users(store, namespace).await?;
        for (archive, error) in damaged {
            if let Some((user, verdict)) = users.get(&archive) {
                findings.push(Finding::new(SUBJECT, *verdict, Err(format!("{user}: {error}"))));
            }
        }
    }
    findings.sort_by_key(|finding| finding.verdict != Verdict::Failed);
    findings.truncate(MAX_FINDINGS);
    if findings.is_empty() {
        findings.push(Finding::new(SUBJECT, Verdict::Failed, Ok(format!("all {count} archives in use are intact"))));
    }
    Ok(findings)
}

async fn users(store: &Store, namespace: Option<&Name>) -> Result<Users> {
    let environments = store.environments.fetch_in(namespace).await?;
    let packages = store.packages.fetch_in(namespace).await?;
    let revisions = store.revisions.fetch_in(namespace).await?;
    let functions = store.functions.fetch_in(namespace).await?;
    let serving: HashSet<_> = functions.iter().filter_map(Function::serving_key).collect();

    let mut users = Users::new();
    // The first user is the one that is named, so those that matter most come first.
    let mut add = |namespace: &Name, digests: Vec<Digest>, user: String, verdict: Verdict| {
        for digest in digests {
            users.entry((namespace.clone(), digest)).or_insert_with(|| (user.clone(), verdict));
        }
    };
    for environment in &environments {
        let user = format!("environment {}", environment.key());
        add(environment.namespace(), environment.stored_archives().collect(), user, Verdict::Failed);
    }
    for revision in revisions.iter().filter(|revision| serving.contains(&revision.key())) {
        let user = format!("function {}", revision.function_key());
        add(revision.namespace(), revision.stored_archives().collect(), user, Verdict::Failed);
    }
    // A package that the CLI made, and that no function has any more, only waits to be collected.
    let used: HashSet<_> = functions.iter().filter_map(Function::package_key).collect();
    let is_wanted = |package: &&Package| {
        used.contains(&package.key()) || !package.metadata.annotations.contains_key(GENERATED_ANNOTATION)
    };
    for package in packages.iter().filter(is_wanted) {
        let user = format!("package {}", package.key());
        add(package.namespace(), package.stored_archives().collect(), user, Verdict::Failed);
    }
    for revision in &revisions {
        let user = format!("revision {}, which is kept only for a rollback", revision.key());
        add(revision.namespace(), revision.stored_archives().collect(), user, Verdict::Warning);
    }
    Ok(users)
}
