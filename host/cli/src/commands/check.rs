//! `scission check`: whether an installation works, and what to do where it does not.

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use futures::StreamExt;
use reqwest::Method;
use scission_api::Client;
use scission_model::{
    CanarySpec, EnvironmentSpec, ErrorKind, FunctionSpec, MqTriggerSpec, Object, Origin, Readiness, RouteSpec, Spec,
    TimerSpec, Truth,
    wire::{Finding, List, Verdict},
};
use scission_storage::Archives;

use super::function::dlq;
use crate::{
    api::{Api, if_offered},
    global::Global,
    output::{self, FormatFlag},
};

const PROBE_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    format: FormatFlag,
}

impl Check {
    pub async fn run(self, global: &Global) -> Result<()> {
        let findings = match Api::connect(global).await {
            Ok(api) => examine(&api).await?,
            Err(error) => vec![Finding::new("server", Verdict::Failed, Err(format!("{error:#}")))],
        };
        let is_sound = findings.iter().all(|finding| finding.verdict != Verdict::Failed);
        let row = |Finding { subject, verdict, detail }: &Finding| {
            vec![format!("{verdict:?}").to_lowercase(), subject.clone(), detail.clone()]
        };
        if !self.format.print(&List::whole(findings.iter().collect()))? {
            output::table(&findings.iter().map(row).collect::<Vec<_>>())?;
        }
        ensure!(is_sound, "the installation does not work as it should");
        Ok(())
    }
}

async fn examine(api: &Api) -> Result<Vec<Finding>> {
    let (own, theirs) = (env!("CARGO_PKG_VERSION"), &api.platform.version);
    let version = if own == theirs {
        Ok(format!("version {own}"))
    } else {
        Err(format!("the server is version {theirs}, and this CLI is {own}; upgrade the older one"))
    };
    let mut findings = vec![Finding::new("server", Verdict::Warning, version)];
    findings.extend(api.client.get::<List<Finding>>("/v2/platform/checks").await?.items);
    // The router is not probed over TLS, since its certificate is seldom for the address that the server reports.
    if !api.platform.kubernetes && api.platform.router_url.starts_with("http:") {
        findings.push(Finding::new("router", Verdict::Warning, probe(router(api)).await));
    }
    let probed = probe(archives(api)).await;
    let can_verify = probed.is_ok() && api.platform.storage;
    findings.push(Finding::new("archives", Verdict::Failed, probed));
    if can_verify {
        findings.extend(stored_code(api).await);
    }
    for builtin in &api.platform.builtins.0 {
        let found =
            if let Origin::Missing(advice) = &builtin.origin { Err(advice.clone()) } else { Ok("built in".into()) };
        findings.push(Finding::new(&builtin.manifest.name, Verdict::Warning, found));
    }
    findings.push(objects(api, &api.list::<EnvironmentSpec>(false).await?));
    let functions = api.list::<FunctionSpec>(false).await?;
    findings.push(objects(api, &functions));
    findings.push(objects(api, &api.list::<RouteSpec>(false).await?));
    findings.push(objects(api, &api.list::<TimerSpec>(false).await?));
    findings.push(objects(api, &if_offered(api.list::<MqTriggerSpec>(false).await)?));
    // A canary is not Ready until it has succeeded, but one that is running is no problem.
    let mut canaries = if_offered(api.list::<CanarySpec>(false).await)?;
    canaries.retain(|canary| !canary.status.is_under_way());
    findings.extend((!canaries.is_empty()).then(|| objects(api, &canaries)));
    findings.extend(durable_data(api, &functions).await);
    Ok(findings)
}

/// Counting the namespace's dead letters also shows whether the store of keys and queues answers.
async fn durable_data(api: &Api, functions: &[Object<FunctionSpec>]) -> Vec<Finding> {
    let with_state = functions.iter().filter(|function| function.spec.state.is_some()).count();
    let with_async = functions.iter().filter(|function| function.spec.invocation.is_some()).count();
    let (namespace, counting) = (&api.namespace, tokio::time::timeout(PROBE_TIMEOUT, dlq::summary(api, None)));
    let problem = match counting.await {
        Ok(Ok(summary)) => {
            let users =
                format!("in namespace {namespace}, functions with --state: {with_state}; with --async: {with_async}");
            let dead_letters = match summary {
                Some(summary) => Err(format!("namespace {namespace} has {summary}")),
                None => Ok(format!("namespace {namespace} has none")),
            };
            return vec![
                Finding::new("keys and queues", Verdict::Ok, Ok(users)),
                Finding::new("dead letters", Verdict::Warning, dead_letters),
            ];
        }
        // An older server has no such store, and a role that was written for one may not read it.
        Ok(Err(error)) if matches!(error.kind, ErrorKind::NotFound | ErrorKind::Forbidden) => return Vec::new(),
        Ok(Err(error)) => error.message,
        Err(_) => format!("no answer within {} s", PROBE_TIMEOUT.as_secs()),
    };
    let verdict = if with_state + with_async > 0 { Verdict::Failed } else { Verdict::Warning };
    vec![Finding::new("keys and queues", verdict, Err(problem))]
}

async fn probe(attempt: impl Future<Output = Result<String>>) -> Result<String, String> {
    let ended = tokio::time::timeout(PROBE_TIMEOUT, attempt)
        .await
        .map_err(|_| format!("no answer within {} s", PROBE_TIMEOUT.as_secs()))?;
    ended.map_err(|error| format!("{error:#}"))
}

/// Checks that the router answers. The request has a method that no route can match, so that no function runs.
async fn router(api: &Api) -> Result<String> {
    let (url, client) = (&api.platform.router_url, Client::new(&api.platform.router_url, String::new())?);
    let response = client.exchange(client.request(Method::from_bytes(b"CHECK")?, "/")).await?;
    ensure!(response.headers().contains_key("x-fission-component"), "something else answers at {url}");
    Ok(format!("the router answers at {url}"))
}

async fn archives(api: &Api) -> Result<String> {
    if !api.platform.storage {
        return Ok("storage is switched off, so code must fit in 512 KiB".into());
    }
    let content = futures::stream::iter([Ok("scission check".into())]).boxed();
    let id = match api.storage().upload(&api.namespace, content).await {
        Err(error) if error.kind == ErrorKind::Forbidden => {
            return Ok("not tried, since you may only read".into());
        }
        uploaded => uploaded?,
    };
    let path = format!("/v1/archive?namespace={}&id={id}", api.namespace);
    for method in [Method::GET, Method::DELETE] {
        api.client.send(api.client.request(method, &path)).await?;
    }
    Ok("a test archive was written, read and deleted".into())
}

/// Has storage read the archives in use: in every namespace, unless one was named or the user may see only theirs.
async fn stored_code(api: &Api) -> Vec<Finding> {
    let own = format!("/v1/checks?namespace={}", api.namespace);
    let mut checked =
        api.client.get::<List<Finding>>(if api.namespace_given { own.as_str() } else { "/v1/checks" }).await;
    if checked.as_ref().is_err_and(|error| error.kind == ErrorKind::Forbidden) {
        checked = api.client.get(&own).await;
    }
    match checked {
        Ok(findings) => findings.items,
        // An older server has no such check.
        Err(error) if error.kind == ErrorKind::NotFound => Vec::new(),
        Err(error) => vec![Finding::new("stored code", Verdict::Failed, Err(error.message))],
    }
}

fn objects<S: Spec<Status: AsRef<Readiness>>>(api: &Api, all: &[Object<S>]) -> Finding {
    let is_ready = |object: &&Object<S>| {
        object.status.as_ref().current(&object.metadata).is_some_and(|ready| ready.status == Truth::True)
    };
    let others: Vec<_> = all.iter().filter(|object| !is_ready(object)).collect();
    let count = format!("{} of {} in namespace {} are ready", all.len() - others.len(), all.len(), api.namespace);
    let named = others
        .iter()
        .take(5)
        .map(|object| format!("{} ({})", object.name(), output::state(object.status.as_ref(), &object.metadata)));
    let found = if others.is_empty() {
        Ok(count)
    } else {
        Err(format!("{count}; not {}", named.collect::<Vec<_>>().join(", ")))
    };
    Finding::new(&format!("{}s", S::NOUN), Verdict::Warning, found)
}
