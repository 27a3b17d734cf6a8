//! Runs a client library against the servers, as a function and natively.

use serde_json::Value;

use super::Backends;
use crate::support::{Tenant, request};

impl Backends {
    /// Asserts that each case gives the same answer in `function` as at `native_url`, and is refused clearly with a
    /// wrong authority, a wrong name or no grant. The function must have been published with `grants`.
    ///
    /// Both sides are sent `settings` as a JSON POST, with the case's name in `case`. They connect anew each time, and
    /// answer `{ "returned": value }` or `{ "error": message }`.
    #[track_caller]
    pub fn assert_as_native(&self, t: &Tenant, function: &str, native_url: &str, cases: &[&str]) {
        let url = t.url(&format!("/{function}"));
        let mistakes =
            [("a wrong authority", "ca", &*self.read("other-ca.pem")), ("a wrong name", "host", "127.0.0.1")];
        let mut faults = Vec::new();
        for case in cases {
            let [ours, native] = [&url, native_url].map(|url| self.ask(url, case, None));
            if native["returned"].is_null() || ours != native {
                faults.push(format!("{case}:\n  ours   {ours}\n  native {native}"));
            }
            for (mistake, setting, value) in mistakes {
                let [ours, native] = [&url, native_url].map(|url| self.ask(url, case, Some((setting, value))));
                let is_clear = error_of(&ours).to_lowercase().contains("certificate") || ours == native;
                if error_of(&native).is_empty() || !is_clear {
                    faults.push(format!("{case}, with {mistake}:\n  ours   {ours}\n  native {native}"));
                }
            }
        }

        t.run(&format!("fn update --name {function} --allow-host ''"));
        for case in cases {
            let ours = self.ask(&url, case, None);
            // A client that looks the name up by itself has not yet said which port it wants.
            let mut ports = self.ports.values().map(u16::to_string).chain(["PORT".into()]);
            if !ports.any(|port| error_of(&ours).contains(&format!("--allow-host localhost:{port}"))) {
                faults.push(format!("{case}, with no grant:\n  ours   {ours}"));
            }
        }
        let log = || t.run(&format!("fn log --name {function} --recordcount 60"));
        assert!(faults.is_empty(), "{}\n{}", faults.join("\n"), log());
        t.run(&format!("fn update --name {function} {}", self.grants()));
    }

    /// An answer that is not JSON is returned as a string, so that it is reported with the other faults.
    fn ask(&self, url: &str, case: &str, change: Option<(&str, &str)>) -> Value {
        let mut settings = self.settings();
        for (name, value) in [("case", case)].into_iter().chain(change) {
            settings[name] = value.into();
        }
        let answer = request("POST", url, &[("content-type", "application/json")], settings.to_string()).unwrap();
        serde_json::from_str(&answer.text).unwrap_or_else(|_| format!("{} {}", answer.status, answer.text).into())
    }
}

fn error_of(answer: &Value) -> &str {
    answer["error"].as_str().unwrap_or_default()
}
