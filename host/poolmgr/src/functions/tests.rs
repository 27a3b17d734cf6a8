use scission_model::{
    AWAITED_PACKAGE_ANNOTATION, BuildStatus, DataUse, Error, ErrorKind, Failure, Function, FunctionLimits,
    KEPT_REVISIONS, Name, Object, SecretSpec, Truth,
};
use scission_store::Store;

use super::Functions;
use crate::fixtures::{Fixture, Pass, key};

fn reconcile(t: &Fixture) -> Pass {
    reconcile_with(t, t.store.clone())
}

fn reconcile_with(t: &Fixture, store: Store) -> Pass {
    Pass::start(Functions {
        store,
        workers: t.workers.clone(),
        routers: t.routers.clone(),
        defaults: FunctionLimits::DEFAULT,
    })
}

/// Runs a pass in which a revision passes its load check, and returns the revision's name.
async fn deploy(t: &Fixture) -> Name {
    let pass = reconcile(t);
    let revision = t.accept_revision().await;
    pass.end().await.unwrap();
    revision
}

/// Runs a pass in which a revision fails its load check, and returns the revision's name.
async fn reject(t: &Fixture) -> Name {
    let pass = reconcile(t);
    let failure = Failure { log: "some output".into(), ..Failure::new("no handler") };
    let revision = t.workers.checks.next().await.answer(Ok(Err(failure)));
    pass.end().await.unwrap();
    revision
}

async fn change_function(t: &Fixture, change: impl FnOnce(&mut Function)) {
    let mut function = t.store.functions.fetch(&key()).await.unwrap();
    change(&mut function);
    t.store.functions.replace(&function).await.unwrap();
}

async fn declare_secret(t: &Fixture) {
    change_function(t, |function| function.spec.secrets.push(DataUse::of(key().name))).await;
}

async fn create_secret(t: &Fixture) {
    t.store.secrets.create(&Object::new(key(), SecretSpec::default())).await.unwrap();
}

async fn change_secret(t: &Fixture) {
    let mut secret = t.store.secrets.fetch(&key()).await.unwrap();
    secret.spec.set("password".into(), "changed");
    t.store.secrets.replace(&secret).await.unwrap();
}

#[track_caller]
fn assert_status(t: &Fixture, status: Truth, reason: &str, serving: Option<&Name>) {
    let function = t.function();
    let ready = function.status.readiness.current(&function.metadata).unwrap();
    assert_eq!((ready.status, ready.reason.as_str(), function.status.serving.as_ref()), (status, reason, serving));
}

fn is_retired(t: &Fixture, revision: &Name) -> bool {
    t.workers.retired.lock().contains(revision)
}

fn is_stored(t: &Fixture, revision: &Name) -> bool {
    t.store.revisions.get(&key().sibling(revision)).is_some()
}

#[tokio::test]
async fn a_function_is_ready_only_once_it_has_loaded_and_the_routers_have_it() {
    let t = Fixture::new().await;
    let pass = reconcile(&t);
    let check = t.workers.checks.next().await;
    assert_eq!(t.function().status.serving, None);
    let revision = check.answer(Ok(Ok(())));

    let confirmation = t.routers.confirmations.next().await;
    assert_status(&t, Truth::Unknown, "Publishing", Some(&revision));
    assert_eq!(confirmation.argument, t.function().metadata.version());
    confirmation.answer(Ok(()));

    pass.end().await.unwrap();
    assert_status(&t, Truth::True, "Serving", Some(&revision));
    assert!(is_stored(&t, &revision) && !is_retired(&t, &revision));
}

#[tokio::test]
async fn an_unchanged_function_is_neither_checked_nor_written_again() {
    let t = Fixture::new().await;
    deploy(&t).await;
    let before = t.function().metadata.version();
    reconcile(&t).end().await.unwrap();
    assert_eq!(t.function().metadata.version(), before);
}

#[tokio::test]
async fn a_failed_check_keeps_the_old_revision_serving() {
    let t = Fixture::new().await;
    let good = deploy(&t).await;
    t.change_code("broken").await;
    let bad = reject(&t).await;

    assert_status(&t, Truth::False, "LoadFailed", Some(&good));
    let function = t.function();
    assert_eq!(function.status.rejected.as_ref(), Some(&bad));
    assert_eq!((function.status.readiness.message(), function.status.load_log.as_str()), ("no handler", "some output"));
    assert!(is_retired(&t, &bad) && !is_stored(&t, &bad) && !is_retired(&t, &good));
}

#[tokio::test]
async fn a_failed_build_keeps_the_old_revision_serving() {
    let t = Fixture::new().await;
    let good = deploy(&t).await;
    t.set_build_status(BuildStatus::Running, Truth::Unknown).await;
    reconcile(&t).end().await.unwrap();
    assert_status(&t, Truth::Unknown, "Building", Some(&good));

    t.set_build_status(BuildStatus::Failed, Truth::False).await;
    reconcile(&t).end().await.unwrap();
    assert_status(&t, Truth::False, "BuildFailed", Some(&good));
}

#[tokio::test]
async fn a_platform_error_is_not_blamed_on_the_function() {
    let t = Fixture::new().await;
    let pass = reconcile(&t);
    let revision = t.workers.checks.next().await.answer(Err(Error::unavailable("no worker")));
    assert_eq!(pass.end().await.unwrap_err().kind, ErrorKind::Unavailable);
    assert!(t.function().status.readiness.conditions.is_empty());
    assert_eq!(deploy(&t).await, revision);
}

#[tokio::test]
async fn newer_code_cancels_a_check() {
    let t = Fixture::new().await;
    let pass = reconcile(&t);
    let check = t.workers.checks.next().await;
    t.change_code("second").await;
    pass.end().await.unwrap();
    assert!(check.is_cancelled() && is_retired(&t, &check.argument));
    assert_ne!(deploy(&t).await, check.argument);
}

#[tokio::test]
async fn newer_settings_cancel_a_check() {
    let t = Fixture::new().await;
    let pass = reconcile(&t);
    let check = t.workers.checks.next().await;
    change_function(&t, |function| function.spec.concurrency = Some(1)).await;
    pass.end().await.unwrap();
    assert!(check.is_cancelled() && is_retired(&t, &check.argument));
}

#[tokio::test]
async fn a_revision_is_not_served_if_its_environment_changed_during_its_check() {
    let t = Fixture::new().await;
    let pass = reconcile(&t);
    let check = t.workers.checks.next().await;
    t.change_environment().await;
    let outdated = check.answer(Ok(Ok(())));
    pass.end().await.unwrap();
    assert_eq!(t.function().status.serving, None);
    assert!(is_retired(&t, &outdated) && !is_stored(&t, &outdated));
}

#[tokio::test]
async fn new_settings_wait_for_the_code_that_goes_with_them() {
    let t = Fixture::new().await;
    let old = deploy(&t).await;
    let awaited = t.store.packages.get(&key()).unwrap().spec_identity();
    change_function(&t, |function| {
        function.spec.concurrency = Some(1);
        function.metadata.annotations.insert(AWAITED_PACKAGE_ANNOTATION.into(), awaited);
    })
    .await;
    reconcile(&t).end().await.unwrap();
    assert_status(&t, Truth::Unknown, "Updating", Some(&old));

    t.change_code("second").await;
    let new = deploy(&t).await;
    assert_status(&t, Truth::True, "Serving", Some(&new));
}

#[tokio::test]
async fn a_function_waits_for_its_secret_and_keeps_its_revision_when_the_secret_changes() {
    let t = Fixture::new().await;
    declare_secret(&t).await;
    reconcile(&t).end().await.unwrap();
    assert_status(&t, Truth::False, "ConfigurationMissing", None);

    create_secret(&t).await;
    let revision = deploy(&t).await;
    let before = t.function().status.configuration.unwrap().version;
    change_secret(&t).await;
    reconcile(&t).end().await.unwrap();
    assert!(t.function().status.configuration.unwrap().version > before);
    assert_status(&t, Truth::True, "Serving", Some(&revision));
}

#[tokio::test]
async fn a_rejected_revision_is_checked_again_only_when_its_secret_changes() {
    let t = Fixture::new().await;
    declare_secret(&t).await;
    create_secret(&t).await;
    let revision = reject(&t).await;
    reconcile(&t).end().await.unwrap();
    assert_status(&t, Truth::False, "LoadFailed", None);

    change_secret(&t).await;
    assert_eq!(deploy(&t).await, revision);
    assert_eq!(t.function().status.rejected, None);
}

#[tokio::test]
async fn a_function_is_not_ready_while_its_workers_report_a_failure() {
    let t = Fixture::new().await;
    let revision = deploy(&t).await;
    for (failure, status, reason) in
        [(Some(Failure::new("the pod crashed")), Truth::False, "Failing"), (None, Truth::True, "Serving")]
    {
        *t.workers.failure.lock() = failure;
        let pass = reconcile(&t);
        t.routers.confirmations.next().await.answer(Ok(()));
        pass.end().await.unwrap();
        assert_status(&t, status, reason, Some(&revision));
    }
}

#[tokio::test]
async fn replaced_revisions_are_retired_and_only_the_newest_are_kept() {
    let t = Fixture::new().await;
    let mut newest_first = Vec::new();
    for concurrency in 1..=KEPT_REVISIONS as u32 + 1 {
        change_function(&t, |function| function.spec.concurrency = Some(concurrency)).await;
        let revision = deploy(&t).await;
        newest_first.insert(0, revision);
    }
    assert_eq!(t.function().status.revisions, newest_first[..KEPT_REVISIONS]);
    for (age, revision) in newest_first.iter().enumerate() {
        assert_eq!((is_retired(&t, revision), is_stored(&t, revision)), (age > 0, age < KEPT_REVISIONS), "{age}");
    }
}

#[tokio::test]
async fn deleting_a_function_retires_and_deletes_its_revisions() {
    let t = Fixture::new().await;
    let revision = deploy(&t).await;
    t.store.functions.delete(&t.function()).await.unwrap();
    reconcile(&t).end().await.unwrap();
    assert!(is_retired(&t, &revision) && !is_stored(&t, &revision));
}

#[tokio::test]
async fn a_mirror_that_missed_a_rollout_does_not_get_the_serving_revision_deleted() {
    let t = Fixture::new().await;
    deploy(&t).await;
    let stale = Store { functions: t.stalled().await, packages: t.stalled().await, ..t.store.clone() };
    t.change_code("second").await;
    let serving = deploy(&t).await;

    reconcile_with(&t, stale).end().await.unwrap();
    assert!(is_stored(&t, &serving) && !is_retired(&t, &serving));
}

#[tokio::test]
async fn a_function_that_the_mirror_has_not_seen_keeps_its_revision() {
    let t = Fixture::new().await;
    let function = t.function();
    t.store.functions.delete(&function).await.unwrap();
    let stale = Store { functions: t.stalled().await, ..t.store.clone() };
    t.store.functions.create(&Function::new(key(), function.spec.clone())).await.unwrap();
    let serving = deploy(&t).await;

    reconcile_with(&t, stale).end().await.unwrap();
    assert!(is_stored(&t, &serving) && !is_retired(&t, &serving));
}

#[tokio::test]
async fn a_rollout_repeated_from_a_stale_mirror_does_not_retire_the_serving_revision() {
    let t = Fixture::new().await;
    let stale = Store { functions: t.stalled().await, ..t.store.clone() };
    let serving = deploy(&t).await;

    let pass = reconcile_with(&t, stale);
    assert_eq!(t.workers.checks.next().await.answer(Ok(Ok(()))), serving);
    assert_eq!(pass.end().await.unwrap_err().kind, ErrorKind::Stale);
    assert!(is_stored(&t, &serving) && !is_retired(&t, &serving));
}

#[tokio::test]
async fn a_missing_serving_revision_is_remade_and_published_again() {
    let t = Fixture::new().await;
    let serving = deploy(&t).await;
    t.lose_revision(&serving).await;

    let pass = reconcile(&t);
    let confirmation = t.routers.confirmations.next().await;
    assert!(is_stored(&t, &serving));
    assert_status(&t, Truth::Unknown, "Publishing", Some(&serving));
    confirmation.answer(Ok(()));

    pass.end().await.unwrap();
    assert_status(&t, Truth::True, "Serving", Some(&serving));
    assert_eq!(t.function().status.revisions, [serving]);
}

#[tokio::test]
async fn a_revision_that_only_the_mirror_lacks_is_not_published_again() {
    let t = Fixture::new().await;
    let stale = Store { revisions: t.stalled().await, ..t.store.clone() };
    deploy(&t).await;
    let before = t.function().metadata.version();
    reconcile_with(&t, stale).end().await.unwrap();
    assert_eq!(t.function().metadata.version(), before);
}
