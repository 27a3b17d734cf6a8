//! `scission function versions` and `rollback`. A rollback copies an earlier revision's settings and built code back
//! into the function, so that later changes start from there.

use anyhow::{Context, Result, ensure};
use scission_model::{
    AWAITED_PACKAGE_ANNOTATION, Function, FunctionSpec, GENERATED_ANNOTATION, Name, Package, PackageSpec, Reference,
    Revision, RevisionSpec, Truth, wire::List,
};

use super::unfinished;
use crate::{
    api::Api,
    commands::common::{Get, announce, unique_name},
    output, wait,
};

pub async fn versions(api: &Api, Get { name, format }: Get) -> Result<()> {
    let (status, mut kept) = (api.get::<FunctionSpec>(&name).await?.status, Vec::new());
    for revision in &status.revisions {
        kept.extend(api.find::<RevisionSpec>(revision).await?);
    }
    let row = |revision: &Revision| {
        let created = revision.metadata.creation_timestamp.map(|time| format!("{time:.0}")).unwrap_or_default();
        vec![
            revision.name().to_string(),
            created,
            if status.serving.as_ref() == Some(revision.name()) { "yes" } else { "" }.into(),
        ]
    };
    if format.print(&List::whole(kept.iter().collect()))? {
        return Ok(());
    }
    output::table(
        &[vec![["REVISION", "CREATED", "SERVING"].map(Into::into).into()], kept.iter().map(row).collect::<Vec<_>>()]
            .concat(),
    )
}

/// Returns the default target of a rollback. After a failed update, that is the revision that is still serving.
/// Otherwise it is the revision before the one that is serving.
fn previous(function: &Function) -> Result<&Name> {
    let has_failed = function
        .status
        .readiness
        .settled(&function.metadata)
        .is_some_and(|ready| ready.status == Truth::False && ready.reason != "Failing");
    let chosen = function.status.revisions.get(usize::from(!has_failed));
    chosen.with_context(|| format!("function \"{}\" has no earlier revision", function.name()))
}

pub async fn rollback(api: &Api, name: &Name, to: Option<Name>) -> Result<()> {
    let function = api.get::<FunctionSpec>(name).await?;
    // An interrupted rollback keeps its target, since its writes have changed which revision is the previous one.
    let begun = unfinished::request(&function, "rollback").and_then(|revision| revision.parse::<Name>().ok());
    let begun_package = match function.spec.package_name().filter(|_| begun.is_some()) {
        Some(package) => api.find::<PackageSpec>(package).await?,
        None => None,
    };
    // Once its package has been given other code, that rollback is in the past.
    let begun = begun.filter(|_| begun_package.as_ref().is_none_or(|package| package.metadata.generation <= 1));
    let target = to.as_ref().or(begun.as_ref()).map_or_else(|| previous(&function), Ok)?.clone();
    let is_written = begun.as_ref() == Some(&target) && (begun_package.is_some() || function.spec.package.is_none());
    let (function, package) =
        if is_written { (function, begun_package) } else { restore(api, &function, &target).await? };
    let package = match package {
        Some(package) => Some(wait::built(api, &package).await?),
        None => None,
    };
    let loaded = wait::function(api, &function, package.as_ref()).await;
    let announced = loaded.and_then(|()| announce::<FunctionSpec>(name, &format!("rolled back to {target}")));
    announced.and(unfinished::finish(api, name).await)
}

/// Writes the revision's settings to the function, and its code to a new package.
async fn restore(api: &Api, function: &Function, target: &Name) -> Result<(Function, Option<Package>)> {
    let name = function.name();
    ensure!(
        function.status.revisions.contains(target),
        "\"{target}\" is not a kept revision; `scission function versions --name {name}` lists them"
    );
    let RevisionSpec { function_spec: mut spec, deployment, .. } = api.get::<RevisionSpec>(target).await?.spec;

    // The function gets a new package, since other functions may share its current one.
    let package = spec.package.as_mut().zip(spec.environment.clone()).map(|(used, environment)| {
        used.packageref = Reference::to(&unique_name(name));
        let mut package = Package::new(
            api.key(&used.packageref.name),
            PackageSpec { environment, source: None, deployment, buildcmd: String::new() },
        );
        package.metadata.annotations.insert(GENERATED_ANNOTATION.into(), name.to_string());
        package
    });
    if let Some(package) = &package {
        api.rehearse(package, false).await?;
    }
    let change = |function: &mut Function| {
        function.spec = spec.clone();
        function.metadata.annotations.remove(AWAITED_PACKAGE_ANNOTATION);
        unfinished::mark(function, "rollback", target);
    };
    let function = api.modify(name, change).await?;
    match package {
        Some(package) => Ok((function, Some(api.create(&package).await?))),
        None => Ok((function, None)),
    }
}
