//! Runs canaries: `ledger` counts the answers, `judge` gives a verdict on them, and `progress` says what follows.
//!
//! A canary and its route cannot be written together. So each decision is first stored in the canary's status as a
//! shift, then made in the route, and then cleared. Making a shift twice changes nothing, so a new leader can take over
//! at any point. Only the counts are in memory; without them, the current step is judged for another whole interval.

mod judge;
mod ledger;
mod progress;

use std::{collections::HashMap, sync::Arc, time::Duration};

use judge::Verdict;
use ledger::Ledger;
use parking_lot::Mutex;
use progress::{Situation, truth_of};
use scission_api::{Routers, Watched};
use scission_model::{
    Canary, CanaryPhase, CanaryShift, FunctionSpec, Key, Object, PackageSpec, Result, RouteSpec, Spec, Truth,
};
use scission_store::{Queue, Reconcile, Store, Table};
use tokio::{
    sync::mpsc,
    time::{Instant, sleep},
};
use tokio_util::task::AbortOnDropHandle;

const POLLS_PER_INTERVAL: u32 = 4;
/// This bounds how long a plainly bad function keeps its requests.
const LONGEST_POLL: Duration = Duration::from_secs(2);

struct Canaries {
    store: Store,
    routers: Arc<dyn Routers>,
    trials: Mutex<HashMap<Key, Trial>>,
    /// Asks for another pass over a canary.
    wake: mpsc::UnboundedSender<Key>,
    /// Canaries start one at a time, so that two cannot take the same route.
    starting: tokio::sync::Mutex<()>,
}

/// What is kept in memory for a canary that is under way.
struct Trial {
    ledger: Ledger,
    interval_ends: Instant,
    _polling: AbortOnDropHandle<()>,
}

pub fn start_running_canaries(store: Store, routers: Arc<dyn Routers>) {
    let (wake, mut woken) = mpsc::unbounded_channel();
    let queue = Queue::new(Canaries {
        store: store.clone(),
        routers,
        trials: Mutex::default(),
        wake,
        starting: tokio::sync::Mutex::default(),
    });
    let push_all = {
        let (canaries, queue) = (store.canaries.clone(), queue.clone());
        move |term: String| canaries.find(&term).iter().for_each(|canary| queue.push(canary.key()))
    };
    // A canary waits for its new function's package too, and that mirror may be the last to catch up.
    let (functions, push_users) = (store.functions.clone(), push_all.clone());
    store.packages.listen(move |change| {
        for function in functions.find(&PackageSpec::term(change.key)) {
            push_users(FunctionSpec::term(&function.key()));
        }
    });
    let (push_users, changed) = (push_all.clone(), queue.clone());
    store.functions.listen(move |change| push_users(FunctionSpec::term(change.key)));
    store.routes.listen(move |change| push_all(RouteSpec::term(change.key)));
    store.canaries.listen(move |change| changed.push(change.key.clone()));
    tokio::spawn(async move {
        while let Some(key) = woken.recv().await {
            queue.push(key);
        }
    });
}

impl Reconcile for Canaries {
    /// A pass writes the status at most once, and that write causes the next pass.
    async fn reconcile(&self, key: &Key) -> Result<()> {
        let Some(canary) = self.store.canaries.get(key) else {
            self.trials.lock().remove(key);
            return Ok(());
        };
        if let Some(shift) = &canary.status.shift {
            return self.make_shift(&canary, shift).await;
        }
        if canary.status.is_under_way() && canary.status.readiness.current(&canary.metadata).is_some() {
            return self.supervise(canary).await;
        }
        self.trials.lock().remove(key);
        if canary.phase() == CanaryPhase::Pending {
            self.start(canary).await?;
        }
        Ok(())
    }
}

/// Reads from the mirror, or from the backend if the mirror lacks what is expected, since it may only be behind.
async fn read<S: Spec>(
    table: &Table<S>,
    key: &Key,
    is_expected: impl Fn(&S) -> bool + Send,
) -> Result<Option<Arc<Object<S>>>> {
    match table.get(key).filter(|object| is_expected(&object.spec)) {
        None => Ok(table.try_fetch(key).await?.map(Arc::new)),
        found => Ok(found),
    }
}

impl Canaries {
    async fn situation(&self, canary: Arc<Canary>) -> Result<Situation> {
        let [old, new] = canary.spec.functions().map(|name| canary.key().sibling(name));
        let split = canary.spec.split(canary.status.weight);
        let new = read(&self.store.functions, &new, |_| true).await?;
        Ok(Situation {
            route: read(&self.store.routes, &canary.route_key(), |route| route.functionref == split).await?,
            old: read(&self.store.functions, &old, |_| true).await?,
            new_package: new.as_ref().and_then(|function| self.store.packages.get(&function.package_key()?)),
            new,
            canary,
        })
    }

    async fn start(&self, canary: Arc<Canary>) -> Result<()> {
        if let Err(error) = canary.validate() {
            let mut status = canary.status.clone();
            status.status = CanaryPhase::Aborted;
            status.readiness.set(canary.metadata.generation, Truth::False, "Invalid", error.message);
            return self.store.canaries.set_status(&canary, status).await.map(drop);
        }
        let _guard = self.starting.lock().await;
        let on_route = self.store.canaries.find(&RouteSpec::term(&canary.route_key()));
        let rival = on_route.iter().find(|other| other.name() != canary.name() && other.status.is_under_way());
        let status = self.situation(canary.clone()).await?.start(rival.map(|rival| rival.name()));
        self.store.canaries.set_status(&canary, status).await.map(drop)
    }

    async fn supervise(&self, canary: Arc<Canary>) -> Result<()> {
        let situation = self.situation(canary.clone()).await?;
        let status = match situation.interruption() {
            Some(aborted) => aborted,
            None => match self.poll(&canary).await? {
                Some((verdict, sample)) => situation.after(verdict, &sample),
                None => return Ok(()),
            },
        };
        self.store.canaries.set_status(&canary, status).await?;
        // Only now, so that a verdict which could not be stored is given again.
        if let Some(trial) = self.trials.lock().get_mut(&canary.key()).filter(|it| it.interval_ends <= Instant::now()) {
            trial.interval_ends = Instant::now() + canary.spec.duration.duration();
        }
        Ok(())
    }

    /// Adds the routers' latest counts to the canary's sample, and returns a verdict if one is due.
    async fn poll(&self, canary: &Canary) -> Result<Option<(Verdict, judge::Sample)>> {
        let reports = self.routers.route_counts(&canary.route_key()).await?;
        let mut trials = self.trials.lock();
        let trial = trials.entry(canary.key()).or_insert_with(|| self.new_trial(canary));
        trial.ledger.record(&canary.spec, &reports);
        let (sample, weight, threshold) = (trial.ledger.sample, canary.status.weight, canary.spec.failurethreshold);
        if sample.is_plainly_bad(weight, threshold) {
            return Ok(Some((Verdict::Fail, sample)));
        }
        Ok((trial.interval_ends <= Instant::now()).then(|| (sample.judge(weight, threshold), sample)))
    }

    fn new_trial(&self, canary: &Canary) -> Trial {
        let (key, wake, interval) = (canary.key(), self.wake.clone(), canary.spec.duration.duration());
        let polling = tokio::spawn(async move {
            loop {
                sleep(LONGEST_POLL.min(interval / POLLS_PER_INTERVAL)).await;
                let _ = wake.send(key.clone());
            }
        });
        Trial {
            ledger: Ledger::default(),
            interval_ends: Instant::now() + interval,
            _polling: AbortOnDropHandle::new(polling),
        }
    }

    /// Makes a stored shift in the route, begins the next interval if there is one, and clears the shift.
    async fn make_shift(&self, canary: &Canary, shift: &CanaryShift) -> Result<()> {
        let is_made = self.repoint(&canary.key().sibling(&shift.route), shift).await?;
        // An interval must not hold the answers of an earlier step, or of an earlier canary of this name.
        self.trials.lock().remove(&canary.key());
        let mut status = canary.status.clone();
        let (reason, message) = match status.readiness.conditions.first() {
            Some(decided) if is_made || shift.then == CanaryPhase::Pending => {
                (decided.reason.clone(), decided.message.clone())
            }
            _ => ("RouteChanged".into(), format!("route \"{}\" was changed or deleted, and is left so", shift.route)),
        };
        // A running canary finds out in its next pass what has become of the route.
        status.status = if is_made || shift.then == CanaryPhase::Pending { shift.then } else { CanaryPhase::Aborted };
        status.readiness.set(status.readiness.observed_generation, truth_of(status.status), &reason, message);
        status.shift = None;
        if status.is_under_way() {
            self.poll(canary).await?;
        }
        self.store.canaries.set_status(canary, status).await.map(drop)
    }

    /// Returns false if the route has been deleted, or someone else has changed its functions.
    async fn repoint(&self, key: &Key, shift: &CanaryShift) -> Result<bool> {
        let routes = &self.store.routes;
        let Some(mut route) = routes.try_fetch(key).await? else { return Ok(false) };
        if route.spec.functionref != shift.to {
            if route.spec.functionref != shift.from {
                return Ok(false);
            }
            route.spec.functionref = shift.to.clone();
            route = routes.replace(&route).await?;
        }
        // The route's latest spec may be refused for its URL. That must not hold up a rollback of the one that serves.
        let mut status = route.status.clone();
        status.admitted.iter_mut().for_each(|admitted| admitted.functionref = shift.to.clone());
        route = routes.set_status(&route, status).await?;
        // A router that does not answer must not keep the others' requests from being judged.
        if let Err(error) = self.routers.confirm(Watched::Routes, route.metadata.version()).await {
            tracing::debug!(%key, "a canary goes on without a router's confirmation: {error:#}");
        }
        Ok(true)
    }
}
