use scission_model::{Error, ErrorKind, Result, Truth};

use super::Environments;
use crate::fixtures::{Fixture, Pass, key};

fn reconcile(t: &Fixture) -> Pass {
    Pass::start(Environments { store: t.store.clone(), workers: t.workers.clone() })
}

/// Runs a pass in which the worker gives this verdict.
async fn check(t: &Fixture, verdict: Result<()>) -> Result<()> {
    let pass = reconcile(t);
    t.workers.environment_checks.next().await.answer(verdict);
    pass.end().await
}

/// Returns the status and message of the Ready condition, if it describes the current spec.
fn ready(t: &Fixture) -> Option<(Truth, String)> {
    let environment = t.store.environments.get(&key()).unwrap();
    environment.status.readiness.current(&environment.metadata).map(|ready| (ready.status, ready.message.clone()))
}

#[tokio::test]
async fn a_ready_environment_is_checked_again_only_when_it_changes() {
    let t = Fixture::new().await;
    check(&t, Ok(())).await.unwrap();
    reconcile(&t).end().await.unwrap();
    assert_eq!(ready(&t), Some((Truth::True, String::new())));

    t.change_environment().await;
    check(&t, Err(Error::invalid("not a loader"))).await.unwrap();
    assert_eq!(ready(&t), Some((Truth::False, "not a loader".into())));
}

#[tokio::test]
async fn an_unusable_environment_can_pass_a_later_check() {
    let t = Fixture::new().await;
    check(&t, Err(Error::not_found("no such bundle"))).await.unwrap();
    check(&t, Ok(())).await.unwrap();
    assert_eq!(ready(&t), Some((Truth::True, String::new())));
}

#[tokio::test]
async fn a_platform_error_is_not_blamed_on_the_environment() {
    let t = Fixture::new().await;
    let error = check(&t, Err(Error::unavailable("no worker"))).await.unwrap_err();
    assert_eq!((error.kind, ready(&t)), (ErrorKind::Unavailable, None));
}

#[tokio::test]
async fn a_verdict_on_an_older_spec_is_not_recorded() {
    let t = Fixture::new().await;
    let pass = reconcile(&t);
    let call = t.workers.environment_checks.next().await;
    t.change_environment().await;
    call.answer(Ok(()));
    assert_eq!(pass.end().await.unwrap_err().kind, ErrorKind::Stale);
    assert_eq!(ready(&t), None);
}
