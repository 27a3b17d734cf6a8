//! Loading a loader with a package's shared libraries linked into it.

use std::{sync::Arc, time::Duration};

use scission_model::{Error, Result};
use scission_rewrite::{is_loader_library, library_import_name};
use tokio::time::timeout;
use wasmtime::Module;

use crate::{
    engine::{Code, CodeCache, Source, Tier},
    error::GuestError,
    limits::governed,
    sandbox::{Sandbox, Setup},
};

const START_LIMIT: Duration = Duration::from_secs(30);

/// What to link into a loader.
pub struct Linkage {
    /// A file of the loader and the libraries, each written by `write_part`, and each library after its name.
    pub whole: Source,
    /// Each library with its name, in the same order.
    pub libraries: Vec<(String, Source)>,
}

pub(super) async fn link(sandbox: &Sandbox, cache: &Arc<CodeCache>, loader: &Code, linkage: Linkage) -> Result<Code> {
    if loader.base_state.is_none() {
        return Err(Error::invalid("the environment's runtime takes no snapshots, so it can link no libraries"));
    }
    // The link comes first, since it is quick, and finds missing symbols.
    let linked = sandbox.load(cache, &linkage.whole.at_tier(Tier::Linked)).await?;
    let mut modules = own_libraries(sandbox, loader).await?;
    for (index, (name, source)) in linkage.libraries.into_iter().enumerate() {
        let module = cache.load_module(&sandbox.engine, &source.at_tier(Tier::Library)).await;
        modules.push((library_import_name(index), module.map_err(|error| error.about(name))?));
    }
    Ok(Code { base_state: loader.base_state.clone(), modules: modules.into(), ..linked })
}

/// Returns the loader's compiled libraries, which wasmtime hands out only through an instance.
async fn own_libraries(sandbox: &Sandbox, loader: &Code) -> Result<Vec<(String, Module)>> {
    let (pre, mut store) = (sandbox.link(loader, None)?, sandbox.store(&Setup::unassigned()));
    let cannot_start = |why: String| Error::invalid(format_args!("the environment's runtime cannot start: {why}"));
    let started = timeout(START_LIMIT, governed(pre.instantiate_async(&mut store))).await;
    let instance = match started.map_err(|_| cannot_start("it takes too long".into()))?.map_err(GuestError::from) {
        Ok(instance) => instance,
        Err(error @ GuestError::NoRoom(_)) => return Err(Error::wrap_unavailable(error)),
        Err(error) => return Err(cannot_start(error.to_string())),
    };
    let kind = loader.component.component_type();
    let names = kind.exports(&sandbox.engine).map(|(name, _)| name).filter(|name| is_loader_library(name));
    Ok(names.filter_map(|name| Some((name.into(), instance.get_module(&mut store, name)?))).collect())
}
