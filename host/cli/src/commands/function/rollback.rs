//! `scission function versions` and `rollback`. A rollback copies an earlier revision's settings and built code back
//! into the function, so that later changes start from there.

use anyhow::{Context, Result, ensure};
use scission_model::{
    AWAITED_PACKAGE_ANNOTATION, Function, FunctionSpec, GENERATED_ANNOTATION, Name, Package, PackageSpec, Reference,
    Revision, RevisionSpec, Truth, wire::List,
};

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
    let target = to.as_ref().map_or_else(|| previous(&function), Ok)?;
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
    let restore = |function: &mut Function| {
        function.spec = spec.clone();
        function.metadata.annotations.remove(AWAITED_PACKAGE_ANNOTATION);
    };
    let function = api.modify(name, restore).await?;
    let package = match package {
        Some(package) => Some(wait::built(api, &api.create(&package).await?).await?),
        None => None,
    };
    wait::function(api, &function, package.as_ref()).await?;
    announce::<FunctionSpec>(name, &format!("rolled back to {target}"))
}
