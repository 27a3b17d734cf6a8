use super::*;

#[test]
fn the_target_grows_at_once_and_shrinks_step_by_step_after_the_idle_timeout() {
    let (mut scaler, start) = (Scaler::default(), Instant::now());
    let targets = [1, 4, 2, 2, 0, 0, 0].into_iter().zip(0..).map(|(pods, second)| {
        let now = start + Duration::from_secs(second);
        scaler.record(now, pods);
        scaler.target(now, Duration::from_secs(2))
    });
    assert_eq!(targets.collect::<Vec<_>>(), [1, 4, 4, 4, 2, 2, 0]);
}

#[test]
fn any_use_needs_a_pod_and_the_bounds_hold() {
    let mut function = FunctionSpec::default();
    assert_eq!([0.0, 0.001, 10.0, 11.0, 1e9].map(|requests| pods_for(requests, &function)), [0, 1, 1, 2, 10]);
    let scale = &mut function.invoke_strategy.execution_strategy;
    (scale.min_scale, scale.max_scale) = (Some(2), Some(3));
    assert_eq!([0.0, 100.0].map(|requests| pods_for(requests, &function)), [2, 3]);
}

#[test]
fn the_latest_need_holds_however_old_it_is() {
    let (mut scaler, start) = (Scaler::default(), Instant::now());
    assert_eq!(scaler.target(start, Duration::from_secs(2)), 0);
    scaler.record(start, 3);
    assert_eq!(scaler.target(start + Duration::from_secs(60), Duration::from_secs(2)), 3);
}

#[test]
fn a_repeated_peak_restarts_the_idle_timeout() {
    let (mut scaler, start) = (Scaler::default(), Instant::now());
    let at = |second| start + Duration::from_secs(second);
    for (second, pods) in [(0, 4), (1, 1), (2, 4), (3, 1)] {
        scaler.record(at(second), pods);
    }
    assert_eq!([4, 5].map(|second| scaler.target(at(second), Duration::from_secs(2))), [4, 1]);
}

#[test]
fn a_function_sets_how_many_requests_one_pod_takes() {
    let function = FunctionSpec { requests_per_pod: Some(2), ..FunctionSpec::default() };
    assert_eq!([2.0, 2.5, 6.0].map(|requests| pods_for(requests, &function)), [1, 2, 3]);
}
