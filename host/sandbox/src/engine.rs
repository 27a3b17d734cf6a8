//! The engine's settings, and the imports that guests may have.

use std::{
    hash::{Hash, Hasher},
    sync::Arc,
};

use parking_lot::Mutex;
use scission_model::{Digest, Error, Result};
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use wasmtime::{
    Config, Enabled, Engine, InstanceAllocationStrategy, Module, PoolingAllocationConfig, Strategy,
    component::{InstancePre, Linker},
};

use crate::{
    Code, Governor, clock::Clock, files, guest::Guest, mounts, replies, snapshot::STATE_IMPORT, sockets, tools, wit,
};

/// Interpreters recurse on this stack, and should reach their own limit first.
const WASM_STACK_BYTES: usize = 4 << 20;
/// The guest's stack, plus room for host calls made at its deepest.
const FIBER_STACK_BYTES: usize = 5 << 20;
/// Above the function count of the largest toolchains.
pub(crate) const MAX_TABLE_ELEMENTS: usize = 500_000;
/// Resetting this much of a slot by hand is cheaper than faulting it back in.
const KEEP_RESIDENT_BYTES: usize = 2 << 20;
/// Bounds the memory that slots keep while unused.
const WARM_SLOTS: u32 = 32;
/// One for each loader in use, up to this many.
const SPARE_SLOTS: u32 = 16;

/// Which compiler makes the code. Each has an engine of its own.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Tier {
    /// Cranelift.
    #[default]
    Optimized,
    /// Winch: about ten times sooner, and its code is a few times slower.
    Quick,
    /// No code: the memory that a loader with snapshots starts from.
    BaseState,
}

pub struct Sandbox {
    pub(crate) engine: Engine,
    pub(crate) clock: Arc<Clock>,
    /// Slots for instances that wait for a function.
    pub(crate) spare_slots: Arc<Semaphore>,
    /// Locked to put a state in it.
    linker: Mutex<Linker<Guest>>,
    no_state: Module,
}

/// All that affects compiled code, and so must be the same where it is made and where it runs.
pub(crate) fn code_config(tier: Tier, portable: bool) -> Result<Config> {
    let mut config = Config::new();
    config.strategy(if tier == Tier::Quick { Strategy::Winch } else { Strategy::Cranelift });
    config.epoch_interruption(true).max_wasm_stack(WASM_STACK_BYTES).async_stack_size(FIBER_STACK_BYTES);
    // Registering unwind tables is a large part of loading code, and only native debuggers use them.
    config.native_unwind_info(false);
    if portable {
        // Naming a target stops the detection of this CPU's features.
        config.target(&format!("{}-unknown-linux-gnu", std::env::consts::ARCH)).map_err(Error::internal)?;
    }
    Ok(config)
}

/// Differs between any two builds or machines whose compiled code may not be exchanged.
pub(crate) fn code_fingerprint(portable: bool) -> Result<Digest> {
    struct Collect(Vec<u8>);

    impl Hasher for Collect {
        fn write(&mut self, bytes: &[u8]) {
            self.0.extend(bytes);
        }

        fn finish(&self) -> u64 {
            self.0.len() as u64
        }
    }

    let mut settings = Collect(Vec::new());
    Engine::new(&code_config(Tier::Optimized, portable)?)
        .map_err(Error::internal)?
        .precompile_compatibility_hash()
        .hash(&mut settings);
    Ok(Digest::of(settings.0))
}

fn pool(instances: u32) -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    // An adapted module is four core instances with two tables and one memory; linked libraries add more.
    pool.total_component_instances(instances)
        .total_stacks(instances)
        .total_memories(instances)
        .total_tables(instances.saturating_mul(4))
        .total_core_instances(instances.saturating_mul(32))
        .max_core_instances_per_component(128)
        .max_memories_per_component(8)
        .max_memories_per_module(8)
        .max_tables_per_component(32)
        .max_tables_per_module(8)
        .max_core_instance_size(16 << 20)
        .max_component_instance_size(64 << 20)
        .table_elements(MAX_TABLE_ELEMENTS)
        .max_unused_warm_slots(WARM_SLOTS)
        .linear_memory_keep_resident(KEEP_RESIDENT_BYTES)
        .table_keep_resident(KEEP_RESIDENT_BYTES)
        .pagemap_scan(Enabled::Auto);
    pool
}

impl Sandbox {
    /// `instances` is how many guests may exist at once.
    pub fn new(instances: u32, governor: Arc<Governor>) -> Result<Arc<Self>> {
        let mut pooled = code_config(Tier::Optimized, false)?;
        pooled.allocation_strategy(InstanceAllocationStrategy::Pooling(pool(instances + SPARE_SLOTS)));
        let engine = match Engine::new(&pooled) {
            Ok(engine) => engine,
            Err(error) => {
                tracing::warn!(
                    "cannot reserve address space for {instances} instances, so they start more slowly; raise `ulimit -v`, or lower --max-instances: {error:#}"
                );
                Engine::new(&code_config(Tier::Optimized, false)?).map_err(Error::internal)?
            }
        };
        Self::of(engine, governor)
    }

    /// For code of the quick tier. Its instances are few and brief, so they need no pool.
    pub fn quick(&self) -> Result<Arc<Self>> {
        Self::of(Engine::new(&code_config(Tier::Quick, false)?).map_err(Error::internal)?, self.clock.governor.clone())
    }

    pub fn governor(&self) -> &Governor {
        &self.clock.governor
    }

    fn of(engine: Engine, governor: Arc<Governor>) -> Result<Arc<Self>> {
        let mut linker = Linker::new(&engine);
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)
            .and_then(|()| wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker))
            .and_then(|()| sockets::watch_lookups(&mut linker))
            .and_then(|()| files::meter(&mut linker))
            .and_then(|()| mounts::open_on_use(&mut linker))
            .and_then(|()| replies::add_to_linker(&mut linker))
            .and_then(|()| tools::add_to_linker(&mut linker))
            .and_then(|()| wit::add_builder_imports(&mut linker))
            .map_err(Error::internal)?;
        Ok(Arc::new(Self {
            clock: Clock::start(&engine, governor)?,
            no_state: Module::new(&engine, wasm_encoder::Module::new().finish()).map_err(Error::internal)?,
            engine,
            spare_slots: Semaphore::new(SPARE_SLOTS as usize).into(),
            linker: linker.into(),
        }))
    }

    pub(crate) fn link(&self, code: &Code) -> Result<InstancePre<Guest>> {
        self.link_to(code, code.base_state.as_ref())
    }

    pub(crate) fn link_to(&self, code: &Code, state: Option<&Module>) -> Result<InstancePre<Guest>> {
        let mut linker = self.linker.lock();
        let linked = match state {
            Some(state) => {
                linker.root().module(STATE_IMPORT, state).and_then(|()| linker.instantiate_pre(&code.component))
            }
            None => linker.instantiate_pre(&code.component),
        };
        // No other component may find this state there.
        linker.root().module(STATE_IMPORT, &self.no_state).map_err(Error::internal)?;
        linked.map_err(|error| {
            Error::invalid(format_args!("it needs something that is not in WASI 0.2 or wasi:http: {error:#}"))
        })
    }
}
