use std::collections::HashSet;

use serde_json::Value;

use crate::support::{Gate, Tenant, assert_contains, eventually};

const LOGS_ITS_CALL: &str = "module.exports = async ({ request }) => {
    console.log('tick', request.method, request.url, request.get('x-fission-timer-name'));
    if (request.query.hold) await fetch(process.env.GATE);
    return { status: Number(request.query.status ?? 200) };
};";

fn status(t: &Tenant) -> Value {
    t.json("timer get --name f")["status"].clone()
}

fn ticks(t: &Tenant) -> Vec<String> {
    t.run("fn log --name f --recordcount 0").lines().filter(|line| line.contains("tick")).map(Into::into).collect()
}

/// The cluster has two routers.
#[test]
fn each_tick_fires_once() {
    let t = Tenant::new();
    t.write("f.js", LOGS_ITS_CALL).run("fn create --code f.js");
    let created = t.run("timer create --function f --cron '*/2 * * * * *' --subpath /nightly");
    assert_contains(&created, "its next run is on");
    let (path, mut claimed) = ("/v2/namespaces/@/timetriggers/f?watch=true", HashSet::new());
    let agent = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
    let watch = agent.get(t.api_url(path)).header("authorization", t.authorization()).call().unwrap();
    for line in std::io::BufRead::lines(std::io::BufReader::new(watch.into_body().into_reader())) {
        let event: Value = serde_json::from_str(&line.unwrap()).unwrap();
        claimed.extend(event["object"]["status"]["lastRun"]["requestId"].as_str().map(String::from));
        if claimed.len() == 4 {
            break;
        }
    }
    t.run("timer update --name f --cron @yearly");
    eventually("the last run has ended", || status(&t)["running"].is_null());

    let (timer, ticks) = (t.json("timer get --name f"), ticks(&t));
    let time = |text: &str| text.parse::<jiff::Timestamp>().unwrap().as_second();
    let span = time(timer["status"]["lastRun"]["tick"].as_str().unwrap())
        - time(timer["metadata"]["creationTimestamp"].as_str().unwrap());
    assert!((4..=span / 2 + 1).contains(&(ticks.len() as i64)), "{span} s: {ticks:#?}");
    ticks.iter().for_each(|line| assert_contains(line, "tick POST /nightly f"));
    let listed = t.run("timer list");
    ["200 in", "-01-01 00:00:00 UTC"].iter().for_each(|part| assert_contains(&listed, part));
}

#[test]
fn a_tick_during_a_run_is_skipped_and_recorded() {
    let (t, gate) = (Tenant::new(), Gate::start());
    t.write("f.js", LOGS_ITS_CALL).run(&format!("fn create --code f.js --fntimeout 600 {}", gate.flags()));
    t.run("timer create --function f --cron '@every 1s' --subpath /?hold=1");
    eventually("the first run is at the gate", || gate.held() > 0);
    eventually("ticks are skipped", || status(&t)["overlapped"].as_u64() >= Some(2));
    assert_eq!(ticks(&t).len(), 1);
    assert_contains(&t.run("timer list"), "overlapped");
    t.fail("timer run --name f", "is running now");
    gate.open();
}

#[test]
fn a_timer_is_run_by_hand_and_its_failures_are_shown() {
    let t = Tenant::new();
    t.write("f.js", LOGS_ITS_CALL).run("fn create --code f.js");
    t.run("timetrigger create --function f --cron '0 9 1 1 *' --timezone Asia/Tokyo --method get");
    assert_contains(status(&t)["nextRun"].as_str().unwrap(), "-01-01T00:00:00Z");
    assert_contains(&t.run("timer run --name f"), "ran: 200 in");
    assert_contains(&ticks(&t)[0], "tick GET / f");
    t.run("timer update --name f --subpath ?status=503");
    t.fail("timer run --name f", "failed: 503");
    t.run("fn delete --name f");
    eventually("it says that its function has gone", || t.run("timer list").contains("FunctionNotFound"));
    t.run("timer delete --name f");
    assert!(t.names("timer").is_empty());
}

#[test]
fn schedules_are_shown_and_bad_ones_refused() {
    let t = Tenant::new();
    let shown = t.run("timer showschedule --cron '30 8 * * mon' --timezone Asia/Tokyo --round 3");
    assert_eq!(shown.lines().filter(|line| line.starts_with("Mon") && line.ends_with("08:30:00 JST")).count(), 3);
    t.deploy("f", LOGS_ITS_CALL, "");
    for (flags, cause) in [
        ("--cron '* * *'", "five fields"),
        ("--cron '0 0 30 2 *'", "never comes"),
        ("--cron '@every 10ms'", "a second or more"),
        ("--cron @daily --timezone Mars/Olympus", "not a time zone"),
        ("--cron @daily --subpath 'a b'", "percent-encoded"),
    ] {
        t.fail(&format!("timer create --function f {flags}"), cause);
    }
}
