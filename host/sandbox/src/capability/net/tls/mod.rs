//! `scission:runtime/tls` and `http-client`: TLS for a guest's sockets, and its settings for outgoing HTTP.

mod client;
mod fault;
mod trust;
mod verifier;

use std::sync::Arc;

use wasmtime::component::{Linker, Resource};

use self::{
    bindings::scission::runtime::{http_client, tls as wit},
    client::{CLIENT_BYTES, Client},
};
pub(super) use self::{
    fault::{ErrorKind, Fault},
    trust::{Handshake, Trust},
};
use super::Net;
use crate::{
    capability::{Has, View, ViewOf},
    limits::Charge,
};

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../runtimes/sdk/wit",
        interfaces: "import scission:runtime/tls@1.0.0; import scission:runtime/http-client@1.0.0;",
        imports: { default: trappable },
        with: {
            "scission:runtime/tls.config": super::HeldConfig,
            "scission:runtime/tls.client": super::HeldClient,
        },
    });
}

/// What a config counts against the memory limit, beside its certificates.
const CONFIG_BYTES: usize = 16 << 10;

/// Whatever uses the settings holds this, so that they stay charged after the guest has dropped its handle.
#[derive(Clone)]
pub struct HeldConfig {
    pub(super) trust: Arc<Trust>,
    _charge: Arc<Charge>,
}

pub struct HeldClient {
    client: Client,
    _config: HeldConfig,
    _charge: Charge,
}

type Outcome<T> = wasmtime::Result<Result<T, Fault>>;

pub(super) fn link<T: Has<Net>>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    wit::add_to_linker::<T, ViewOf<Net>>(linker, T::view)?;
    http_client::add_to_linker::<T, ViewOf<Net>>(linker, T::view)
}

impl wit::Host for View<'_, Net> {
    fn system_roots(&mut self) -> wasmtime::Result<Vec<Vec<u8>>> {
        Ok(trust::system_roots())
    }

    fn report_unverified(&mut self, name: String) -> wasmtime::Result<()> {
        self.state.egress.report_unverified(&name);
        Ok(())
    }
}

impl wit::HostConfig for View<'_, Net> {
    fn create(&mut self, settings: wit::Settings) -> Outcome<Resource<HeldConfig>> {
        let trust: Arc<Trust> = match Trust::new(settings) {
            Ok(trust) => trust.into(),
            Err(fault) => return Ok(Err(fault)),
        };
        let charge = self.core.limiter.hold(CONFIG_BYTES + trust.bytes)?;
        Ok(Ok(self.core.table.push(HeldConfig { trust, _charge: charge.into() })?))
    }

    fn drop(&mut self, config: Resource<HeldConfig>) -> wasmtime::Result<()> {
        self.core.table.delete(config)?;
        Ok(())
    }
}

impl wit::HostClient for View<'_, Net> {
    fn start(
        &mut self,
        config: Resource<HeldConfig>,
        name: String,
        sends_name: bool,
        protocols: Vec<Vec<u8>>,
    ) -> Outcome<Resource<HeldClient>> {
        let (config, charge) = (self.core.table.get(&config)?.clone(), self.core.limiter.hold(CLIENT_BYTES)?);
        if config.trust.is_unverified() {
            self.state.egress.report_unverified(&name);
        }
        match config.trust.handshake(&name, sends_name, protocols).and_then(Client::start) {
            Ok(client) => Ok(Ok(self.core.table.push(HeldClient { client, _config: config, _charge: charge })?)),
            Err(fault) => Ok(Err(fault)),
        }
    }

    fn pending(&mut self, this: Resource<HeldClient>) -> wasmtime::Result<Vec<u8>> {
        Ok(self.core.table.get_mut(&this)?.client.pending())
    }

    fn receive(&mut self, this: Resource<HeldClient>, ciphertext: Vec<u8>) -> Outcome<wit::Progress> {
        Ok(self.core.table.get_mut(&this)?.client.receive(&ciphertext))
    }

    fn send(&mut self, this: Resource<HeldClient>, plaintext: Vec<u8>) -> Outcome<Vec<u8>> {
        Ok(self.core.table.get_mut(&this)?.client.send(&plaintext))
    }

    fn close(&mut self, this: Resource<HeldClient>) -> wasmtime::Result<Vec<u8>> {
        Ok(self.core.table.get_mut(&this)?.client.close())
    }

    fn session(&mut self, this: Resource<HeldClient>) -> wasmtime::Result<Option<wit::Session>> {
        Ok(self.core.table.get(&this)?.client.session())
    }

    fn export_keying_material(
        &mut self,
        this: Resource<HeldClient>,
        length: u32,
        label: Vec<u8>,
        context: Option<Vec<u8>>,
    ) -> Outcome<Vec<u8>> {
        Ok(self.core.table.get(&this)?.client.export(length, &label, context.as_deref()))
    }

    fn drop(&mut self, this: Resource<HeldClient>) -> wasmtime::Result<()> {
        self.core.table.delete(this)?;
        Ok(())
    }
}

impl http_client::Host for View<'_, Net> {
    fn use_tls(&mut self, config: Option<Resource<HeldConfig>>, name: Option<String>) -> wasmtime::Result<()> {
        let config = config.map(|config| self.core.table.get(&config).cloned()).transpose()?;
        self.state.egress.use_tls(config, name);
        Ok(())
    }

    fn tls_failure(&mut self, host: String) -> wasmtime::Result<Option<Fault>> {
        Ok(self.state.egress.tls_failure(&host))
    }

    fn is_direct(&mut self, url: String) -> wasmtime::Result<bool> {
        Ok(url.parse().ok().is_none_or(|url| super::http::is_direct(&url)))
    }
}
