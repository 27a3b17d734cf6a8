use super::*;

fn name(text: &str) -> Name {
    text.parse().unwrap()
}

fn worker(id: &str, load: f64, functions: &[(&str, u64)]) -> Worker {
    let activity =
        functions.iter().filter(|(_, time)| *time > 0).map(|(function, time)| (name(function), *time)).collect();
    Worker {
        name: id.into(),
        load,
        functions: functions.iter().map(|(function, _)| name(function)).collect(),
        activity,
    }
}

/// Balances the functions that the workers have, and lists each worker's.
fn balanced(mut workers: Vec<Worker>) -> (Pressure, Vec<String>) {
    let functions = workers.iter().flat_map(|worker| worker.functions.clone()).collect();
    let pressure = balance(&mut workers, &functions);
    (pressure, workers.iter().map(|worker| worker.functions.iter().map(|name| &**name).collect()).collect())
}

#[test]
fn a_new_function_goes_to_the_fullest_worker_that_has_room() {
    let mut workers = [worker("empty", 0.0, &[]), worker("used", 0.5, &[]), worker("full", 0.9, &[])];
    assert_eq!(place(&mut workers, &name("f")).unwrap(), "used");
}

#[test]
fn a_hot_function_asks_for_a_worker_is_spread_and_is_gathered_when_it_cools() {
    let hot = worker("1", 0.9, &[("a", 90), ("b", 1)]);
    assert_eq!(balanced(vec![hot.clone()]).0, Pressure::High);
    assert_eq!(balanced(vec![hot, worker("2", 0.0, &[])]), (Pressure::Steady, vec!["ab".into(), "a".into()]));
    let cooled = vec![worker("1", 0.1, &[("a", 1), ("b", 0)]), worker("2", 0.05, &[("a", 1)])];
    assert_eq!(balanced(cooled), (Pressure::Low, vec!["ab".into(), String::new()]));
}

#[test]
fn many_busy_functions_are_divided() {
    let workers = vec![worker("1", 0.9, &[("a", 4), ("b", 3), ("c", 2), ("d", 1)]), worker("2", 0.1, &[])];
    assert_eq!(balanced(workers).1, ["ac", "bd"]);
}

#[test]
fn a_vacated_workers_functions_go_to_the_others() {
    let mut workers = vec![worker("1", 0.2, &[("a", 0)]), worker("2", 0.1, &[("b", 0)])];
    assert_eq!(vacate(&mut workers).unwrap(), "2");
    assert_eq!(balanced(workers).1, ["ab"]);
}

#[test]
fn a_function_stays_on_its_worker() {
    let mut workers = [worker("roomy", 0.5, &[]), worker("full", 0.9, &[("f", 0)])];
    assert_eq!(place(&mut workers, &name("f")).unwrap(), "full");
    assert!(workers[0].functions.is_empty());
}

#[test]
fn a_new_function_goes_to_the_worker_that_already_gets_its_requests() {
    let mut workers = [worker("used", 0.5, &[]), worker("fallback", 0.1, &[])];
    workers[1].activity.insert(name("f"), 1);
    assert_eq!(place(&mut workers, &name("f")).unwrap(), "fallback");
}

#[test]
fn when_every_worker_is_full_a_new_function_goes_to_the_least_loaded() {
    let mut workers = [worker("1", 0.9, &[]), worker("2", 0.8, &[])];
    assert_eq!(place(&mut workers, &name("f")).unwrap(), "2");
}

#[test]
fn a_worker_whose_list_of_functions_is_full_has_no_room() {
    let mut workers = [worker("crowded", 0.5, &[]), worker("empty", 0.0, &[])];
    workers[0].functions = (0..MAX_FUNCTIONS).map(|index| name(&format!("f{index}"))).collect();
    assert_eq!(place(&mut workers, &name("new")).unwrap(), "empty");
}

#[test]
fn a_pool_with_no_workers_asks_for_one() {
    assert_eq!(place(&mut [], &name("f")), None);
    assert_eq!(balance(&mut [], &BTreeSet::from([name("f")])), Pressure::High);
}

#[test]
fn a_deleted_function_is_taken_off_its_worker() {
    let mut workers = [worker("1", 0.5, &[("kept", 0), ("deleted", 1)])];
    let functions = BTreeSet::from([name("kept")]);
    balance(&mut workers, &functions);
    assert_eq!(workers[0].functions, functions);
}

#[test]
fn a_worker_that_is_full_of_idle_instances_keeps_its_functions() {
    let workers = vec![worker("1", 0.9, &[("a", 0), ("b", 0)]), worker("2", 0.1, &[])];
    assert_eq!(balanced(workers), (Pressure::Steady, vec!["ab".into(), String::new()]));
}
