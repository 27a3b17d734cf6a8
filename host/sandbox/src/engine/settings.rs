//! Wasmtime's settings.

use std::hash::{Hash, Hasher};

use scission_model::{Digest, Error, Result};
use serde::{Deserialize, Serialize};
use wasmtime::{Config, Enabled, Engine, InstanceAllocationStrategy, PoolingAllocationConfig, Strategy};

use crate::ceilings::MAX_TABLE_ELEMENTS;

/// Interpreters recurse on this stack, and should reach their own limit first.
const WASM_STACK_BYTES: usize = 4 << 20;
/// The guest's stack, plus room for host calls made at its deepest.
const FIBER_STACK_BYTES: usize = 5 << 20;
/// Resetting this much of a slot by hand is cheaper than faulting it back in.
const KEEP_RESIDENT_BYTES: usize = 2 << 20;
/// Bounds the memory that slots keep while unused.
const WARM_SLOTS: u32 = 32;
/// Room for a loader's own modules, and for the libraries that a package may add.
const MAX_CORE_INSTANCES: u32 = 256;

/// Which compiler makes the code. Each has an engine of its own.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Tier {
    /// Cranelift.
    #[default]
    Optimized,
    /// Winch, which compiles about ten times faster, and whose code runs a few times slower.
    Quick,
    /// Produces no code, only the initial memory of a loader that supports snapshots.
    BaseState,
    /// Cranelift, on a shared library.
    Library,
    /// Cranelift, on the little code that joins a loader to shared libraries.
    Linked,
}

/// The settings that affect compiled code. They must be the same where the code is compiled and where it runs.
fn code_config(tier: Tier, portable: bool) -> Result<Config> {
    let mut config = Config::new();
    config.strategy(if tier == Tier::Quick { Strategy::Winch } else { Strategy::Cranelift });
    config.epoch_interruption(true).max_wasm_stack(WASM_STACK_BYTES).async_stack_size(FIBER_STACK_BYTES);
    // Registering unwind tables is a large part of loading code, and only native debuggers use them.
    config.native_unwind_info(false);
    if portable {
        // Naming a target stops the detection of this CPU's features.
        config.target(&format!("{}-unknown-linux-gnu", std::env::consts::ARCH)).map_err(Error::wrap_internal)?;
    }
    Ok(config)
}

/// With `portable`, the engine's code runs on any CPU of this architecture.
pub(crate) fn unpooled_engine(tier: Tier, portable: bool) -> Result<Engine> {
    Engine::new(&code_config(tier, portable)?).map_err(Error::wrap_internal)
}

/// An engine with memory reserved for so many instances, or an unpooled one if the address space is too small.
pub(crate) fn pooled_engine(instances: u32, spares: u32) -> Result<Engine> {
    let mut config = code_config(Tier::Optimized, false)?;
    config.allocation_strategy(InstanceAllocationStrategy::Pooling(pool(instances + spares)));
    Engine::new(&config).or_else(|error| {
        tracing::warn!(
            "cannot reserve address space for {instances} instances, so they start more slowly; raise `ulimit -v`, or lower --max-instances: {error:#}"
        );
        unpooled_engine(Tier::Optimized, false)
    })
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

    let mut settings = Collect(vec![scission_rewrite::VERSION]);
    unpooled_engine(Tier::Optimized, portable)?.precompile_compatibility_hash().hash(&mut settings);
    Ok(Digest::of(settings.0))
}

fn pool(instances: u32) -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    // An adapted module is four core instances with two tables and one memory; linked libraries add more.
    pool.total_component_instances(instances)
        .total_stacks(instances)
        .total_memories(instances)
        .total_tables(instances.saturating_mul(4))
        .total_core_instances(instances.saturating_mul(MAX_CORE_INSTANCES))
        .max_core_instances_per_component(MAX_CORE_INSTANCES)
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
