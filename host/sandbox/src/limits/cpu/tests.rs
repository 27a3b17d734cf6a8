//! The runtime has one thread, so the order in which these requests run is the order that the scheduler chose.

use std::{thread::sleep, time::Duration};

use futures::{FutureExt, future::join_all};

use super::*;

const ALLOWANCE: Duration = Duration::from_micros(ALLOWANCE_MICROS);

fn accounts() -> [Arc<CpuAccount>; 2] {
    let scheduler = CpuScheduler::new(1);
    ["a", "b"].map(|name| scheduler.account_of(&name.parse().unwrap()))
}

async fn request<T>(account: Arc<CpuAccount>, work: impl Future<Output = T>) -> T {
    account.admit(Stage::New).await.run(pin!(work)).await
}

async fn use_allowance(account: &Arc<CpuAccount>) {
    request(account.clone(), async { sleep(ALLOWANCE) }).await;
}

#[tokio::test]
async fn a_request_behind_a_flood_in_the_run_queue_waits_for_little_of_it() {
    let ([flooded, quiet], served) = (accounts(), Arc::new(AtomicUsize::new(0)));
    let spawn = |account: &Arc<CpuAccount>| {
        let served = served.clone();
        tokio::spawn(request(account.clone(), async move {
            sleep(Duration::from_millis(1));
            served.fetch_add(1, Relaxed)
        }))
    };
    let flood: Vec<_> = (0..200).map(|_| spawn(&flooded)).collect();
    let served_earlier = spawn(&quiet).await.unwrap();
    assert!(served_earlier < 10, "{served_earlier} requests went first");

    let order: Vec<_> = join_all(flood).await.into_iter().map(Result::unwrap).collect();
    assert!(order.is_sorted(), "{order:?}");
    assert_eq!(flooded.scheduler.permits.lock().free, 1);
}

#[tokio::test]
async fn a_namespace_queues_only_while_another_is_here() {
    let [flooded, other] = accounts();
    use_allowance(&flooded).await;
    assert!(flooded.try_admit().is_none() && other.try_admit().is_some());
    drop(other);
    assert!(flooded.try_admit().is_some());
}

#[tokio::test]
async fn the_allowance_is_renewed_once_the_backlog_has_cleared() {
    let [flooded, _other] = accounts();
    use_allowance(&flooded).await;
    let [mut first, mut second] = [(); 2].map(|()| flooded.admit(Stage::New).boxed());
    assert!((&mut first).now_or_never().is_none() && (&mut second).now_or_never().is_none());
    drop(first.await);
    assert!(flooded.try_admit().is_none());
    drop(second.await);
    assert!(flooded.try_admit().is_some());
}

#[tokio::test]
async fn a_request_is_admitted_only_once_in_a_poll_and_holds_no_permit_while_it_waits() {
    let [flooded, _other] = accounts();
    use_allowance(&flooded).await;
    let caller = async {
        flooded.allowance_used_micros.store(ALLOWANCE_MICROS, Relaxed);
        assert!(flooded.try_admit().is_some());
        yield_now().await;
        assert!(flooded.try_admit().is_none());
        tokio::spawn(request(flooded.clone(), async { "answer" })).await.unwrap()
    };
    assert_eq!(request(flooded.clone(), caller).await, "answer");
}

#[tokio::test]
async fn callers_that_leave_pass_on_their_place_and_their_permit() {
    let [flooded, _other] = accounts();
    use_allowance(&flooded).await;
    let mut waiting: Vec<_> = (0..10_000).map(|_| flooded.admit(Stage::New).boxed()).collect();
    assert!(waiting.iter_mut().all(|admission| admission.now_or_never().is_none()));
    let last = waiting.pop().unwrap();
    // The first holds the permit, and leaves last.
    waiting.into_iter().rev().for_each(drop);
    drop(last.await);
    let mut permits = flooded.scheduler.permits.lock();
    assert!(permits.free == 1 && permits.queue.pop().is_none());
}

#[tokio::test]
async fn a_panic_after_a_tick_passes_on_the_permit() {
    let [account, _other] = accounts();
    let scheduler = account.scheduler.clone();
    let guest = governed(async move {
        account.continue_guest().await;
        panic!("a host call has a bug");
    });
    assert!(tokio::spawn(guest).await.is_err());
    assert_eq!(scheduler.permits.lock().free, 1);
}
