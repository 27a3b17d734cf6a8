//! Tests that changes in the store wake the reconcilers.

use scission_model::{FunctionLimits, Name};

use crate::{
    fixtures::{Fixture, in_time, key},
    start,
};

fn start_reconcilers(t: &Fixture) {
    start(t.store.clone(), t.workers.clone(), t.routers.clone(), FunctionLimits::DEFAULT);
}

/// Accepts the next revision, and waits until the function is Ready with it.
async fn roll_out(t: &Fixture) -> Name {
    let revision = t.accept_revision().await;
    let is_ready = || {
        let function = t.function();
        function.status.serving.as_ref() == Some(&revision)
            && function.status.readiness.settled(&function.metadata).is_some()
    };
    in_time(t.store.functions.until(is_ready)).await;
    revision
}

#[tokio::test]
async fn a_change_to_a_package_or_an_environment_gives_its_function_a_new_revision() {
    let t = Fixture::new().await;
    start_reconcilers(&t);
    let first = roll_out(&t).await;
    t.change_code("second").await;
    let second = roll_out(&t).await;
    t.change_environment().await;
    let third = roll_out(&t).await;
    assert_eq!(t.function().status.revisions, [third, second, first]);
}

#[tokio::test]
async fn revisions_of_a_function_that_was_deleted_while_poolmgr_was_down_are_removed() {
    let t = Fixture::new().await;
    let (function, package) = (t.function(), t.store.packages.get(&key()).unwrap());
    let revision = crate::desired::revision(&t.store, &function, Some(&*package), FunctionLimits::DEFAULT);
    t.store.revisions.create(&revision.ok().unwrap()).await.unwrap();
    t.store.functions.delete(&function).await.unwrap();

    start_reconcilers(&t);
    in_time(t.store.revisions.until(|| t.store.revisions.list(None).is_empty())).await;
}

#[tokio::test]
async fn deleting_the_serving_revision_has_it_remade() {
    let t = Fixture::new().await;
    start_reconcilers(&t);
    let serving = roll_out(&t).await;
    t.lose_revision(&serving).await;

    t.routers.confirmations.next().await.answer(Ok(()));
    assert!(t.store.revisions.get(&key().sibling(&serving)).is_some());
}
