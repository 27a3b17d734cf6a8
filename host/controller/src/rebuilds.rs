//! Asks for a package to be built again. Uploading the same source normally reuses the build that exists, which would
//! mend nothing if that build's output is what was lost.

use std::collections::HashMap;

use scission_model::{Archive, BuildStatus, Digest, ErrorKind, Package, PackageStatus, Result, Truth};

use crate::state::Controller;

/// Returns the status that makes buildmgr run the package's build again.
pub(crate) fn pending(package: &Package) -> PackageStatus {
    let mut status = package.status.clone();
    status.buildstatus = BuildStatus::Pending;
    status.buildlog.clear();
    status.readiness.set(package.metadata.generation, Truth::Unknown, "Building", "");
    status
}

/// Rebuilds each package that has the same source as `new`, and whose output is missing or corrupt. This must come
/// before `new` is stored, or it could take over such an output.
pub(crate) async fn rebuild_damaged(controller: &Controller, new: &mut Package) -> Result<()> {
    let (Some(storage), packages) = (&controller.storage, &controller.store.packages) else { return Ok(()) };
    let mut is_damaged = HashMap::new();
    for package in packages.list(Some(new.namespace())) {
        if package.build_status() != BuildStatus::Succeeded || package.spec.source != new.spec.source {
            continue;
        }
        let mut needs_rebuild = false;
        for digest in outputs_of(&package) {
            let known = is_damaged.get(&digest).copied();
            let found = match known {
                Some(found) => found,
                // The write does not depend on this, so it goes ahead if storage cannot say.
                None => matches!(storage.damage(package.namespace(), digest).await, Ok(Some(_))),
            };
            is_damaged.insert(digest, found);
            needs_rebuild |= found;
        }
        if !needs_rebuild {
            continue;
        }
        match packages.set_status(&package, pending(&package)).await {
            // The caller's own write must not fail as stale because of this one.
            Ok(marked) if marked.name() == new.name() && package.metadata.version() == new.metadata.version() => {
                new.metadata.resource_version = marked.metadata.resource_version;
            }
            Err(error) if !matches!(error.kind, ErrorKind::Stale | ErrorKind::NotFound) => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

fn outputs_of(package: &Package) -> Vec<Digest> {
    package.status.deployment.iter().filter_map(Archive::stored).chain(package.status.full_log).collect()
}
