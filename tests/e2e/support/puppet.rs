//! Driving tests/fixtures/puppet.js, a function that uses state, calls and topics as it is told, and records its jobs.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use ureq::http::{HeaderName, HeaderValue};

use super::{Answer, Tenant, eventually, request};

pub const SOURCE: &str = include_str!("../../fixtures/puppet.js");
pub const ASYNC: (&str, &str) = ("x-fission-invoke-mode", "async");
/// These flags shorten the waits between attempts to almost nothing.
pub const QUICK_RETRIES: &str = "--async-retry-backoff-base 1ms --async-retry-backoff-cap 10ms";

type Headers<'a> = &'a [(&'a str, &'a str)];

pub struct Puppet {
    /// The URL of its prefix route.
    pub url: String,
}

/// A call or a message, as the puppet got it.
#[derive(Debug)]
pub struct Job(pub Value);

impl Puppet {
    /// Creates a puppet that has state.
    #[track_caller]
    pub fn deploy(t: &Tenant, name: &str, flags: &str) -> Self {
        t.deploy(name, SOURCE, &format!("--state {flags}"));
        Self::of(t, name)
    }

    /// Finds a puppet that exists. Its URL changes when the server restarts.
    pub fn of(t: &Tenant, name: &str) -> Self {
        Self { url: t.url(&format!("/{name}")) }
    }

    /// Has the puppet make a request, and returns what it got. This is `None` if the puppet itself did not answer.
    pub fn try_fetch(&self, method: &str, url: &str, headers: Headers<'_>, body: impl AsRef<[u8]>) -> Option<Answer> {
        self.errand(method, url, headers, body.as_ref()).ok().filter(|answer| answer.status == 200).map(relayed)
    }

    /// Has the puppet make a request. A `url` such as `/key` or `/?prefix=a` is in the state API.
    #[track_caller]
    pub fn fetch(&self, method: &str, url: &str, headers: Headers<'_>, body: impl AsRef<[u8]>) -> Answer {
        let answer = self.errand(method, url, headers, body.as_ref()).unwrap();
        assert_eq!(answer.status, 200, "{method} {url}: {}", answer.text);
        relayed(answer)
    }

    fn errand(&self, method: &str, url: &str, headers: Headers<'_>, body: &[u8]) -> Result<Answer, ureq::Error> {
        let errand = json!({ "method": method, "url": url, "headers": headers, "body": BASE64_STANDARD.encode(body) });
        request("POST", &format!("{}/errand", self.url), &[], errand.to_string())
    }

    /// Returns a key's value, or `None` if it is missing.
    #[track_caller]
    pub fn get(&self, key: &str) -> Option<String> {
        let answer = self.fetch("GET", &format!("/{key}"), &[], "");
        if answer.status == 404 { None } else { Some(answer.ok()) }
    }

    /// Writes a key, and returns its version.
    #[track_caller]
    pub fn put(&self, key: &str, value: impl AsRef<[u8]>) -> u64 {
        written(&self.fetch("PUT", &format!("/{key}"), &[], value))
    }

    /// Returns the keys that have a prefix, from every page.
    #[track_caller]
    pub fn keys(&self, prefix: &str) -> Vec<String> {
        let (mut keys, mut cursor) = (Vec::new(), String::new());
        loop {
            let page = self.fetch("GET", &format!("/?prefix={prefix}&limit=1000&cursor={cursor}"), &[], "").json();
            keys.extend(page["keys"].as_array().unwrap().iter().map(|key| key.as_str().unwrap().to_owned()));
            cursor = page["cursor"].as_str().unwrap().into();
            if cursor.is_empty() {
                return keys;
            }
        }
    }

    /// Sends the puppet a job from outside, with the header that asks for an asynchronous call.
    #[track_caller]
    pub fn send(&self, headers: Headers<'_>, orders: &Value) -> Answer {
        request("POST", &self.url, &[&[ASYNC], headers].concat(), orders.to_string()).unwrap()
    }

    /// Queues a job for the puppet, and returns its id.
    #[track_caller]
    pub fn queue(&self, orders: Value) -> String {
        accepted(&self.send(&[], &orders))
    }

    /// Has the puppet publish a message, and returns the ids of its deliveries.
    #[track_caller]
    pub fn publish(&self, topic: &str, headers: Headers<'_>, body: impl AsRef<[u8]>) -> Vec<String> {
        let answer = self.fetch("POST", &topic_url(topic), headers, body);
        assert_eq!(answer.status, 202, "{}", answer.text);
        serde_json::from_value(answer.json()["invocations"].clone()).unwrap()
    }

    /// Has the puppet ask what has become of any call or message in its namespace.
    #[track_caller]
    pub fn status(&self, id: &str) -> Value {
        serde_json::from_str(&self.fetch("GET", &status_url(id), &[], "").ok()).unwrap()
    }

    /// Waits until a call or a message is settled, which must be in this state, and returns its status.
    #[track_caller]
    pub fn await_state(&self, id: &str, state: &str) -> Value {
        let mut status = Value::Null;
        eventually(&format!("{id} is settled"), || {
            status = self.status(id);
            status["state"] != "queued" && status["state"] != "running"
        });
        assert_eq!(status["state"], state, "{status:#}");
        status
    }

    /// Returns the jobs that the puppet has recorded, in order. Each attempt is one.
    #[track_caller]
    pub fn jobs(&self) -> Vec<Job> {
        let jobs = request("GET", &format!("{}/jobs", self.url), &[], ()).unwrap().ok();
        serde_json::from_str::<Vec<Value>>(&jobs).unwrap().into_iter().map(Job).collect()
    }

    #[track_caller]
    pub fn attempts_at(&self, id: &str) -> Vec<Job> {
        self.jobs().into_iter().filter(|job| job.header("x-fission-invocation-id") == Some(id)).collect()
    }

    /// Waits for the first job that meets a condition.
    #[track_caller]
    pub fn await_job(&self, what: &str, is_wanted: impl Fn(&Job) -> bool) -> Job {
        let mut found = None;
        eventually(what, || {
            found = self.jobs().into_iter().find(&is_wanted);
            found.is_some()
        });
        found.unwrap()
    }
}

impl Job {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.0["headers"][name].as_str()
    }

    pub fn body(&self) -> Vec<u8> {
        decoded(&self.0["body"])
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body()).into()
    }

    /// Returns the body as JSON, or null if it is something else.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body()).unwrap_or_default()
    }
}

fn relayed(answer: Answer) -> Answer {
    let got = answer.json();
    let headers: Vec<(String, String)> = serde_json::from_value(got["headers"].clone()).unwrap();
    let parse = |(name, value): (String, String)| (HeaderName::try_from(name), HeaderValue::try_from(value));
    let headers = headers.into_iter().map(parse).map(|(name, value)| (name.unwrap(), value.unwrap())).collect();
    let (status, bytes) = (got["status"].as_u64().unwrap() as u16, decoded(&got["body"]));
    Answer { status, headers, text: String::from_utf8_lossy(&bytes).into(), bytes }
}

/// Decodes a JSON string of base64.
#[track_caller]
pub fn decoded(base64: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(base64.as_str().unwrap()).unwrap()
}

pub fn topic_url(topic: &str) -> String {
    format!("http://router.fission/fission-topic/{topic}")
}

pub fn status_url(id: &str) -> String {
    format!("http://router.fission/fission-invocation/{id}")
}

/// Returns the id that the answer to an asynchronous call must hold.
#[track_caller]
pub fn accepted(answer: &Answer) -> String {
    assert_eq!(answer.status, 202, "{}", answer.text);
    assert_eq!(answer.json()["invocationId"], answer.header("x-fission-invocation-id"));
    answer.header("x-fission-invocation-id").into()
}

/// Returns the version that the answer to a write must hold.
#[track_caller]
pub fn written(answer: &Answer) -> u64 {
    assert_eq!(answer.status, 204, "{}", answer.text);
    answer.header("x-fission-state-version").parse().unwrap()
}

/// Checks an error of the state API, and returns its message.
#[track_caller]
pub fn refused(answer: &Answer, status: u16, code: &str) -> String {
    assert_eq!(answer.status, status, "{}", answer.text);
    assert_eq!(answer.json()["code"], code);
    answer.json()["error"].as_str().unwrap().into()
}

/// Returns the ids of a namespace's dead letters. `flags` are those of `function dlq list`.
#[track_caller]
pub fn dead_letters(t: &Tenant, flags: &str) -> Vec<String> {
    let list = t.json(&format!("fn dlq list {flags}"));
    list["items"].as_array().unwrap().iter().map(|status| status["id"].as_str().unwrap().into()).collect()
}
