//! Wires the pods that handle guests' code: workers, builders and sidecars, which have no access to Kubernetes,
//! and the compiler, which alone has the signing key.

use std::sync::Arc;

use anyhow::Result;
use axum::{Extension, Router};
use prometheus_client::registry::Registry;
use scission_api::{Access, Client, Keys};
use scission_model::{Name, service_authority};
use scission_sandbox::{CodeCache, SigningKey, VerifyingKey};
use scission_state::RemoteState;
use scission_storage::{Archives, StorageClient};
use scission_worker::{
    Fetcher, RemoteCompiler, RemotePlatform, Scratch,
    container::{ContainerBuilder, Sidecar},
};

use super::{
    chart::{variable, work_dir},
    flags::{Pod, PodRole},
};
use crate::{
    guest_services::{Directories, GuestServices, local_code_cache},
    listeners::Running,
    probes::operational_routes,
};

/// Where the image keeps the built-in environments' compiled code.
const PRECOMPILED: &str = "/usr/share/scission/code";
/// A projected service account token. Only Scission accepts it, and only for this pod's namespace.
const TOKEN_FILE: &str = "/var/run/scission/token";

fn service(name: &str) -> Result<Client> {
    let platform = variable("SCISSION_PLATFORM_NAMESPACE")?;
    Ok(Client::with_token_file(&format!("http://{}", service_authority(name, &platform)), TOKEN_FILE.into())?)
}

fn fetcher(pod: &Pod) -> Result<Fetcher> {
    let storage = pod.storage.is_some().then(|| service("storage")).transpose()?;
    Ok(Fetcher {
        storage: storage.map(|client| Arc::new(StorageClient(client)) as Arc<dyn Archives>),
        scratch: Scratch::reset(work_dir().join("scratch"))?,
        limits: pod.settings.archive_limits(),
    })
}

fn platform(pod: &Pod) -> Result<Arc<RemotePlatform>> {
    let namespace = variable("SCISSION_PLATFORM_NAMESPACE")?;
    let url = format!("http://{}", service_authority("state", &namespace));
    let state = (!pod.no_state).then(|| Client::new(&url, String::new())).transpose()?;
    let keys_for = move |proof| -> Arc<dyn Keys> { Arc::new(RemoteState::for_tenant(state.clone(), proof)) };
    Ok(RemotePlatform::new(&namespace, variable("SCISSION_CALLER_DIGEST")?.parse()?, keys_for)?)
}

/// Returns the sidecar, the routes that the platform calls, and the routes that the function's container calls.
pub fn sidecar(pod: &Pod, metrics: Registry) -> Result<(Arc<Sidecar>, Router, Router)> {
    let (sidecar, platform) = (Sidecar::new(fetcher(pod)?), platform(pod)?);
    let routes = sidecar.clone().routes(platform.clone(), operational_routes(metrics));
    Ok((
        sidecar.clone(),
        routes.layer(Extension::<Arc<dyn Access>>(platform.clone())),
        sidecar.neighbour_routes(platform),
    ))
}

pub fn build_fetcher_routes(pod: &Pod, metrics: Registry) -> Result<Router> {
    let builder = ContainerBuilder::new(fetcher(pod)?, pod.settings.build_limits(), pod.settings.max_builds.into())?;
    let access: Arc<dyn Access> = platform(pod)?;
    Ok(scission_worker::builder_routes(Arc::new(builder)).merge(operational_routes(metrics)).layer(Extension(access)))
}

/// Returns the routes of a worker or a builder, according to the pod's role.
pub async fn routes(pod: &Pod, running: &mut Running, mut metrics: Registry) -> Result<Router> {
    let Fetcher { storage, scratch, .. } = fetcher(pod)?;
    let key: VerifyingKey = variable("SCISSION_CODE_KEY")?.parse()?;
    let code = CodeCache::new(work_dir().join("code"), Arc::new(RemoteCompiler(service("compiler")?)), key, true)?;
    let guests = GuestServices::new(
        &pod.settings,
        Directories { cache: work_dir(), private: &work_dir().join("private"), scratch },
        storage,
        code.with_precompiled(PRECOMPILED.into())?,
        pod.settings.max_builds,
        &mut metrics,
    )?;
    guests.host.keep_on_disk(Vec::new())?;
    let platform = platform(pod)?;
    guests.host.connect(platform.clone());
    let (probes, access): (_, Arc<dyn Access>) = (operational_routes(metrics), platform);
    let routes = match pod.role {
        PodRole::Worker => {
            for (environment, _) in guests.builtin_environments()?.iter().filter(|(_, is_embedded)| *is_embedded) {
                guests.programs.prepare_runtime(&Name::default_namespace(), environment.runtime.as_ref()).await?;
            }
            running.spawn(guests.host.clone().begin_drain_at(running.shutdown()));
            running.finish_with(guests.host.clone().drain());
            scission_worker::worker_routes(guests.host, access.clone(), probes)
        }
        _ => scission_worker::builder_routes(guests.builder).merge(probes),
    };
    Ok(routes.layer(Extension(access)))
}

pub fn compiler_routes(pod: &Pod) -> Result<Router> {
    let code = local_code_cache(
        work_dir().join("code"),
        SigningKey::from_secret(&variable("SCISSION_SIGNING_KEY")?)?,
        true,
        &pod.settings,
    )?;
    Ok(scission_worker::compiler_routes(code.into(), Scratch::reset(work_dir().join("scratch"))?))
}
