//! One engine with its imports: it links code, and makes the stores that guests run in.

use std::{borrow::Cow, sync::Arc};

use scission_model::{Error, FunctionLimits, Result};
use scission_rewrite::{LOCATE_EXPORT, state};
use tokio::sync::Semaphore;
use wasmtime::{
    Engine, Module, Store,
    component::{Instance, InstancePre, Linker, ResourceTable, WasmList},
};
use wasmtime_wasi::WasiCtxBuilder;

use crate::{
    capability::{Context, Core, Output},
    ceilings::{MAX_CALL_BYTES, MAX_HANDLES, MAX_RANDOM_BYTES},
    engine::{Code, CodeCache, Source, Tier, settings},
    error::{GuestError, Shortage},
    guest::{Capabilities, Grants, Guest},
    limits::{Clock, Governor, Images, Limits, MemoryBudget, MemoryLimit, SlowWork, governed},
    monotonic_clock::GuestClock,
};

/// Each loader in use has one spare instance, up to this many.
const SPARE_SLOTS: u32 = 16;

/// All that one guest can see and use.
#[derive(Clone)]
pub struct Setup {
    pub limits: Limits,
    pub grants: Grants,
    pub output: Output,
}

impl Setup {
    /// For a loader that has no function: it gets no files, variables or network, and counts against no budget.
    pub(crate) fn unassigned() -> Self {
        let limits = Limits {
            memory: MemoryLimit { bytes: FunctionLimits::DEFAULT.memory_bytes, setting: "" },
            budget: MemoryBudget::new(u64::MAX, Shortage::Instances, Box::new(|| false), None),
            cpu: None,
            namespace: None,
        };
        Self { limits, grants: Grants::default(), output: Arc::new(|_, _| {}) }
    }
}

pub struct Sandbox {
    pub(crate) engine: Engine,
    clock: Arc<Clock>,
    pub(crate) spare_slots: Arc<Semaphore>,
    images: Option<Images>,
    linker: Linker<Guest>,
}

impl Sandbox {
    /// `instances` is how many guests may exist at once.
    pub fn new(instances: u32, governor: Arc<Governor>) -> Result<Arc<Self>> {
        Self::with_engine(settings::pooled_engine(instances, SPARE_SLOTS)?, governor)
    }

    /// A sandbox for code of the quick tier. Its instances are few and short-lived, so they need no pool.
    pub fn quick(&self) -> Result<Arc<Self>> {
        Self::with_engine(settings::unpooled_engine(Tier::Quick, false)?, self.clock.governor.clone())
    }

    fn with_engine(engine: Engine, governor: Arc<Governor>) -> Result<Arc<Self>> {
        let mut linker = Linker::new(&engine);
        wasmtime_wasi::p2::add_to_linker_async(&mut linker).map_err(Error::wrap_internal)?;
        Guest::link_capabilities(&mut linker).map_err(Error::wrap_internal)?;
        Ok(Arc::new(Self {
            clock: Clock::start(&engine, governor)?,
            engine,
            spare_slots: Semaphore::new(SPARE_SLOTS as usize).into(),
            images: Images::open(),
            linker,
        }))
    }

    pub fn governor(&self) -> &Governor {
        &self.clock.governor
    }

    /// Maps the source's native code, compiling it first if the cache has none.
    pub async fn load(&self, cache: &Arc<CodeCache>, source: &Source) -> Result<Code> {
        cache.load(&self.engine, source).await
    }

    /// Resolves the code's imports. Its memory starts as `snapshot`, if one is given.
    pub(crate) fn link(&self, code: &Code, snapshot: Option<&Module>) -> Result<InstancePre<Guest>> {
        let mut linker = Cow::Borrowed(&self.linker);
        if let Some(memory) = snapshot.or(code.base_state.as_ref()) {
            // This defines it in a copy of the linker, where no other component can find it.
            linker.to_mut().root().module(state::IMPORT, memory).map_err(Error::wrap_internal)?;
        }
        for (name, module) in code.modules.iter() {
            linker.to_mut().root().module(name, module).map_err(Error::wrap_internal)?;
        }
        linker.instantiate_pre(&code.component).map_err(|error| {
            Error::invalid(format_args!("the module needs something that is not in WASI 0.2 or wasi:http: {error:#}"))
        })
    }

    /// Instantiates a loader that was rewritten for snapshots, whose memory therefore starts as an image.
    pub(crate) async fn instantiate_on_image(
        &self,
        pre: &InstancePre<Guest>,
        store: &mut Store<Guest>,
    ) -> wasmtime::Result<Instance> {
        let Some(images) = &self.images else { return governed(pre.instantiate_async(store)).await };
        store.data_mut().core.limiter.expect_image();
        let instance = governed(pre.instantiate_async(&mut *store)).await?;
        let locate = instance.get_typed_func::<(), (WasmList<u8>,)>(&mut *store, LOCATE_EXPORT)?;
        let (start,) = governed(locate.call_async(&mut *store, ())).await?;
        if let Some(image) = store.data().core.limiter.image() {
            images.add(start.as_le_slice(&*store).as_ptr().addr(), image);
        }
        Ok(instance)
    }

    /// Brings the budgets up to date with what instances have written to their images. This blocks.
    pub fn measure_images(&self) {
        self.images.iter().for_each(Images::measure);
    }

    pub(crate) fn store(&self, setup: &Setup) -> Store<Guest> {
        self.store_with(setup, GuestClock::at(0), |_| {})
    }

    /// `adjust` may override what the capabilities have set, such as the standard streams.
    pub(crate) fn store_with(
        &self,
        setup: &Setup,
        clock: GuestClock,
        adjust: impl FnOnce(&mut WasiCtxBuilder),
    ) -> Store<Guest> {
        let mut store = Store::new(&self.engine, new_guest(setup, &self.clock.governor, clock, adjust));
        store.limiter(|guest| &mut guest.core.limiter);
        store.set_hostcall_fuel(MAX_CALL_BYTES);
        self.schedule(&mut store, &setup.limits);
        store
    }

    /// Assigns a spare instance to a function. Only its memory, handles and clock carry over.
    pub(crate) fn assign(&self, store: &mut Store<Guest>, setup: &Setup) -> Result<(), GuestError> {
        let spare = store.data_mut();
        let mut guest = new_guest(setup, &self.clock.governor, spare.clock, |_| {});
        guest.core.limiter.inherit(&spare.core.limiter)?;
        std::mem::swap(&mut guest.core.table, &mut spare.core.table);
        *spare = guest;
        self.schedule(store, &setup.limits);
        Ok(())
    }

    fn schedule(&self, store: &mut Store<Guest>, limits: &Limits) {
        let account = limits.namespace.as_ref().map(|namespace| self.governor().cpu.account_of(namespace));
        let (clock, share) = (self.clock.clone(), limits.cpu.clone());
        store.epoch_deadline_callback(move |_| clock.on_tick(share.as_deref(), account.clone()));
        self.start_slice(store);
    }

    /// Starts the guest's first time slice. Call this before entering it.
    pub(crate) fn start_slice(&self, store: &mut Store<Guest>) {
        store.set_epoch_deadline(store.data().first_slice_ticks);
        self.clock.keep_ticking();
    }
}

fn new_guest(
    setup: &Setup,
    governor: &Arc<Governor>,
    clock: GuestClock,
    adjust: impl FnOnce(&mut WasiCtxBuilder),
) -> Guest {
    let mut wasi = WasiCtxBuilder::new();
    wasi.monotonic_clock(clock).max_random_size(MAX_RANDOM_BYTES).allow_blocking_current_thread(true);
    wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
    let capabilities = Capabilities::new(&setup.grants, &mut Context { wasi: &mut wasi, output: &setup.output });
    adjust(&mut wasi);
    let mut table = ResourceTable::new();
    table.set_max_capacity(MAX_HANDLES);
    let slow_work = SlowWork::new(governor.clone(), &setup.limits);
    Guest {
        core: Core { wasi: wasi.build(), table, limiter: setup.limits.limiter(), slow_work },
        capabilities,
        clock,
        // The next tick may be a moment away, and a short request that yields to it only makes the next request
        // start another instance. A throttled guest is charged at each tick, so it must not skip one.
        first_slice_ticks: if setup.limits.cpu.is_some() { 1 } else { 2 },
    }
}
