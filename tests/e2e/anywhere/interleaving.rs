//! A seeded property test: however requests overlap, fail and are abandoned, and while their function is updated, no
//! answer, outgoing call or log line lands on the wrong request. `SEED=N` tries another seed.
//!
//! The programs in tests/interleaving follow the steps that a request lists, and put its tag on all that they produce:
//!
//! | Step | What it does |
//! |---|---|
//! | `print`, `warn`, `later` | Logs the tag and the step's index: to stdout, to stderr, or from background work |
//! | `call` | Adds the answer of the function `context` to the response |
//! | `read` | Adds the request's body to the response |
//! | `flush` | Adds a line with the tag, and sends the response so far |
//! | `throw` | Fails |
//! | A number | Sleeps for so many milliseconds |

use std::{
    collections::HashMap,
    io::Write,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use fastrand::Rng;
use ureq::SendBody;

use crate::support::{Tenant, at_once, eventually, probe, request, send_head};

const REQUESTS: usize = 300;
const CALLERS: usize = 30;
/// The function is updated once in so many requests, while the other callers go on.
const UPDATE_INTERVAL: usize = 70;
const TIME_LIMIT: Duration = Duration::from_secs(3);
/// Answers with what an outgoing call inherits from its request.
const CONTEXT: &str = "module.exports = ({ request }) => ({
    status: 200,
    body: ['x-fission-request-id', 'traceparent', 'x-fission-call-depth'].map((name) => request.get(name)).join(),
});";

#[derive(Debug)]
struct Plan {
    /// This is also the request's id.
    tag: String,
    trace: String,
    steps: Vec<&'static str>,
    /// How many times the body repeats the tag.
    repeats: usize,
    is_chunked: bool,
    /// The caller leaves this long after it has sent so many hundredths of the body.
    departure: Option<(Duration, usize)>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Ending {
    Answered { is_shared: bool },
    Threw,
    TimedOut,
    Left,
}

impl Plan {
    fn draw(index: usize, random: &mut Rng) -> Self {
        let usual = ["print", "print", "warn", "later", "call", "flush", "0", "2", "15", "60"];
        let mut steps: Vec<_> = (0..random.usize(1..8)).map(|_| random.choice(usual).unwrap()).collect();
        // A request that sleeps for 3.2 s wakes just after its timeout, and tries to answer.
        for (step, percent) in [("throw", 10), ("3200", 4), ("600000", 3)] {
            if random.u8(..100) < percent {
                steps.insert(random.usize(..=steps.len()), step);
            }
        }
        // The largest body is over the 64 KiB that come with the head.
        let repeats = random.choice([0, 0, 1, 300, 12_000]).unwrap();
        if repeats > 0 {
            // Not every server lets a handler read once its response has begun.
            let first_flush = steps.iter().position(|step| *step == "flush").unwrap_or(steps.len());
            steps.insert(random.usize(..=first_flush), "read");
        }
        let departure = (Duration::from_millis(random.u64(..40)), random.choice([50, 100, 100]).unwrap());
        Self {
            tag: format!("tag-{index:03}"),
            trace: format!("00-{:032x}-b7ad6b7169203331-01", index + 1),
            steps,
            repeats,
            is_chunked: random.bool(),
            departure: (random.u8(..100) < 12).then_some(departure),
        }
    }

    fn expected_answer(&self) -> String {
        let output = |step: &&str| match *step {
            "call" => format!("{},{},1", self.tag, self.trace),
            "read" => self.tag.repeat(self.repeats),
            "flush" => format!("{}\n", self.tag),
            _ => String::new(),
        };
        self.steps.iter().map(output).chain([self.tag.clone()]).collect()
    }

    /// Makes the request, and checks its answer, which must come from `oldest_version` or a later one.
    fn perform(&self, t: &Tenant, oldest_version: usize) -> Ending {
        let url = t.url(&format!("/f?tag={}&do={}", self.tag, self.steps.join(",")));
        let (body, started) = (self.tag.repeat(self.repeats), Instant::now());
        let headers = [("x-fission-request-id", &*self.tag), ("traceparent", &self.trace)];
        if let Some((pause, hundredths)) = self.departure {
            let lines = headers.map(|(name, value)| format!("{name}: {value}\r\n")).concat();
            let mut caller = send_head("POST", &url, &format!("{lines}content-length: {}\r\n", body.len()));
            let _ = caller.write_all(&body.as_bytes()[..body.len() * hundredths / 100]);
            std::thread::sleep(pause);
            return Ending::Left;
        }
        let result = match self.is_chunked && !body.is_empty() {
            true => request("POST", &url, &headers, SendBody::from_reader(&mut body.as_bytes())),
            false => request("POST", &url, &headers, &body),
        };
        // On a loaded machine any request may run out of time, but none may be told so early.
        let (is_late, throws) = (started.elapsed() >= TIME_LIMIT, self.steps.contains(&"throw"));
        match result {
            Ok(answer) if answer.status == 200 && !throws => {
                assert!(answer.text == self.expected_answer(), "{self:?} got {:.300}", answer.text);
                assert_eq!(["x-tag", "x-fission-request-id"].map(|name| answer.header(name)), [&self.tag; 2]);
                assert!(answer.header("x-version").parse::<usize>().unwrap() >= oldest_version, "{self:?}");
                Ending::Answered { is_shared: answer.header("x-running") != "1" }
            }
            Ok(answer) if answer.status == 504 && is_late => Ending::TimedOut,
            Ok(answer) if answer.status == 500 && throws => Ending::Threw,
            Err(_) if is_late => Ending::TimedOut,
            Err(_) if throws => Ending::Threw,
            other => {
                let got = other.map(|answer| answer.status);
                panic!("{self:?} got {got:?}, and its log is:\n{}", probe::log_of(t, &self.tag))
            }
        }
    }

    fn check_log(&self, ending: Ending, lines: &[String]) {
        let logged_by = |names: &[&str]| -> Vec<_> {
            let steps = self.steps.iter().enumerate().filter(|(_, step)| names.contains(step));
            steps.map(|(index, _)| format!("{} {index}", self.tag)).collect()
        };
        let is_right = match ending {
            Ending::Answered { .. } => {
                // An update may drop the instance before its background work has run.
                let optional = logged_by(&["later"]);
                let mut others: Vec<_> = lines.iter().filter(|line| !optional.contains(line)).cloned().collect();
                others.sort_by_key(|line| line.rsplit(' ').next().unwrap().parse::<usize>().ok());
                others == logged_by(&["print", "warn"])
            }
            Ending::Threw => lines.iter().any(|line| line.contains(&format!("{} thrown", self.tag))),
            Ending::TimedOut => lines.iter().any(|line| line.contains("--fntimeout") || line.contains(" thrown")),
            Ending::Left => true,
        };
        assert!(is_right, "{self:?} ended as {ending:?}, and its log is {lines:#?}");
    }
}

fn assert_nothing_lands_on_the_wrong_request(file: &str, source: &str) {
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut random = Rng::with_seed(seed);
    let plans: Vec<_> = (0..REQUESTS).map(|index| Plan::draw(index, &mut random)).collect();
    let t = Tenant::new();
    t.deploy("context", CONTEXT, "");
    let flags = format!("--requests-per-instance 12 --fntimeout {} -e VERSION=0", TIME_LIMIT.as_secs());
    t.write(file, source).publish("f", &format!("--code {file} {flags}"));

    let (next, version, updating) = (AtomicUsize::new(0), AtomicUsize::new(0), Mutex::new(0));
    let perform = |index: usize| {
        if index % UPDATE_INTERVAL == UPDATE_INTERVAL - 1 {
            let mut newest = updating.lock().unwrap();
            // On a loaded machine, loading may pass the short time limit.
            eventually("an update loads", || {
                *newest += 1;
                t.attempt(&format!("fn update --name f -e VERSION={newest}")).code == Some(0)
            });
            version.store(*newest, SeqCst);
        }
        (&plans[index], plans[index].perform(&t, version.load(SeqCst)))
    };
    let caller =
        |_| (0..).map(|_| next.fetch_add(1, SeqCst)).take_while(|index| *index < REQUESTS).map(perform).collect();
    let endings = at_once::<Vec<_>>(CALLERS, caller).concat();
    for wanted in [Ending::Answered { is_shared: true }, Ending::Threw, Ending::TimedOut, Ending::Left] {
        assert!(endings.iter().any(|(_, ending)| *ending == wanted), "no request ended as {wanted:?}");
    }

    let mut logs = HashMap::<_, Vec<_>>::new();
    for (id, text) in probe::log(&t) {
        assert!(
            text.match_indices("tag-").all(|(at, _)| !id.is_empty() && text[at..].starts_with(&id)),
            "{text:?} is logged under {id:?}"
        );
        logs.entry(id).or_default().push(text);
    }
    endings.iter().for_each(|(plan, ending)| plan.check_log(*ending, logs.get(&plan.tag).map_or(&[], Vec::as_slice)));
}

#[test]
fn nothing_lands_on_the_wrong_request_in_javascript() {
    assert_nothing_lands_on_the_wrong_request("app.js", include_str!("../../interleaving/app.js"));
}

#[test]
fn nothing_lands_on_the_wrong_request_in_python() {
    assert_nothing_lands_on_the_wrong_request("app.py", include_str!("../../interleaving/app.py"));
}

#[test]
#[ignore = "slow: builds a Go program"]
fn nothing_lands_on_the_wrong_request_in_go() {
    assert_nothing_lands_on_the_wrong_request("app.go", include_str!("../../interleaving/app.go"));
}
