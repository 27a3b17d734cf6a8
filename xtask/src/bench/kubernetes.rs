//! Measures cold starts and warm latency through a cluster's router, for WASI functions and containers, and
//! compares them with starting a bare pod.

use std::{process::Stdio, thread::sleep, time::Duration};

use anyhow::Result;

use super::{
    Bench,
    measure::{expect, median, milliseconds, print_ratio},
    scission::{HELLO, function},
};
use crate::{
    cluster::{self, Cluster},
    shell::{Run, command},
};

/// An instance is evicted within this time: the function's idle timeout plus the interval between idle checks.
const EVICTION: Duration = Duration::from_millis(2200);

pub fn run(bench: &Bench) -> Result<()> {
    if let Some(why) = cluster::obstacle() {
        println!("\nKubernetes was NOT measured: {why}.");
        return Ok(());
    }
    let cluster = Cluster::start(&bench.binary)?;
    cluster.command(std::env::current_exe()?)?.arg("bench-in-cluster").arg(&bench.binary).run()
}

/// Takes the measurements. `run` calls this in a child process that can reach the cluster.
pub fn measure(binary: &str) -> Result<()> {
    let directory = tempfile::tempdir()?;
    std::fs::write(directory.path().join("hello.js"), function(HELLO))?;
    command("kubectl create namespace bench").read()?;
    std::fs::write(directory.path().join("hello.txt"), HELLO)?;
    let scission = |line: &str| {
        let mut command = std::process::Command::new(binary);
        command.args(["-v0", "-n", "bench"]).args(line.split(' '));
        command.env("XDG_DATA_HOME", directory.path()).current_dir(&directory).read()
    };
    scission("function create --code hello.js --url /hello --idletimeout 1")?;
    let node = command("kubectl get nodes -o jsonpath={.items[0].status.addresses[0].address}").read()?;
    let port =
        command("kubectl get service scission-router -n scission -o jsonpath={.spec.ports[0].nodePort}").read()?;
    let call_at = |path: &str| milliseconds(|| expect(&format!("{node}:{port}"), path, HELLO));
    let call = || call_at("/hello");

    let cold_ms = median(15, || {
        sleep(EVICTION);
        call()
    })?;
    let warm_ms = median(1001, call)?;
    // The router holds the request until the pool has a worker again.
    let new_worker_ms = median(5, || {
        command("kubectl delete pods -n bench -l scission.io/role=worker --grace-period=0 --force")
            .stderr(Stdio::null())
            .output()?;
        call()
    })?;
    scission("environment create --name text --image localhost/test/runtime:1 --version 1")?;
    let container = |name: &str, flags: &str| {
        scission(&format!(
            "function create --name {name} --env text --code hello.txt --url /{name} --idletimeout 1{flags}"
        ))?;
        median(7, || {
            while !command("kubectl get pods -n bench -l scission.io/role=function -o name").read()?.is_empty() {
                sleep(EVICTION);
            }
            command("kubectl wait pods -n bench -l scission.io/role=spare --for=condition=Ready").read()?;
            call_at(&format!("/{name}"))
        })
    };
    let (pooled_ms, unpooled_ms) = (container("pooled", "")?, container("own", " --executortype newdeploy")?);
    let warm_container_ms = median(1001, || call_at("/own"))?;
    // The bare pod only sleeps, and the node already has its image. The time that kubectl itself takes is subtracted.
    let kubectl_ms = median(5, || milliseconds(|| command("kubectl get namespace bench").read().map(drop)))?;
    let mut count = 0;
    let pod_ms = median(7, || {
        count += 1;
        let run = format!("kubectl run bare-{count} -n bench --image=localhost/busybox:dev --image-pull-policy=Never");
        let wait = format!("kubectl wait pod/bare-{count} -n bench --for=condition=Ready");
        Ok(milliseconds(|| command(&run).read().and_then(|_| command(&wait).read()).map(drop))? - kubectl_ms)
    })?;
    command("kubectl delete namespace bench --wait=false").read()?;

    println!("\n| On Kubernetes | Median (ms) |\n|---|--:|");
    println!("| WASI, cold | {cold_ms:.2} |\n| WASI, warm | {warm_ms:.2} |");
    println!("| WASI, on a new worker | {new_worker_ms:.0} |");
    println!("| A container from a pool, cold | {pooled_ms:.0} |\n| A container of its own, cold | {unpooled_ms:.0} |");
    println!("| A container, warm | {warm_container_ms:.2} |\n| Starting a bare pod | {pod_ms:.0} |\n");
    print_ratio("Cold start, sooner than a bare pod", pod_ms / cold_ms, "at least 50×", pod_ms / cold_ms >= 50.0);
    Ok(())
}
