//! Compiled modules. An engine never frees code, so each module has an engine of its own.

use rquickjs::{
    Class, Ctx, Exception, JsLifetime, Result,
    class::{JsClass, Readable, Trace, Tracer},
    convert::List,
    function::Constructor,
};
use wasmi::{Config, Engine, ExternType, Module};

use super::{garbage, values};
use crate::values::Bytes;

/// About the depth at which V8 throws a RangeError.
const MOST_FRAMES: usize = 16_000;
const MOST_STACK_BYTES: usize = 4 << 20;

pub struct Compiled(pub Module);

pub fn new_engine() -> Engine {
    let mut config = Config::default();
    config.set_max_recursion_depth(MOST_FRAMES).set_max_stack_height(MOST_STACK_BYTES).ignore_custom_sections(true);
    Engine::new(&config)
}

pub fn validate(Bytes(bytes): Bytes) -> bool {
    Module::validate(&new_engine(), &bytes).is_ok()
}

pub fn compile<'js>(ctx: Ctx<'js>, bytes: Bytes) -> Result<Class<'js, Compiled>> {
    compile_with(ctx, &new_engine(), bytes)
}

pub fn compile_with<'js>(ctx: Ctx<'js>, engine: &Engine, Bytes(bytes): Bytes) -> Result<Class<'js, Compiled>> {
    garbage::collect_if_due(&ctx);
    garbage::count(bytes.len());
    let module = Module::new(engine, bytes).map_err(|error| Exception::throw_message(&ctx, &error.to_string()))?;
    Class::instance(ctx, Compiled(module))
}

/// Each import's module, name, kind and type, in the order that instantiation takes them.
pub fn imports(module: Class<'_, Compiled>) -> Vec<List<(String, String, &'static str, values::Type)>> {
    let module = module.borrow();
    let imports = module.0.imports().map(|import| {
        List((import.module().into(), import.name().into(), kind(import.ty()), values::describe(import.ty())))
    });
    imports.collect()
}

fn kind(ty: &ExternType) -> &'static str {
    match ty {
        ExternType::Func(_) => "function",
        ExternType::Global(_) => "global",
        ExternType::Memory(_) => "memory",
        ExternType::Table(_) => "table",
    }
}

impl<'js> JsClass<'js> for Compiled {
    const NAME: &'static str = "Compiled";
    type Mutable = Readable;

    fn constructor(_: &Ctx<'js>) -> Result<Option<Constructor<'js>>> {
        Ok(None)
    }
}

impl<'js> Trace<'js> for Compiled {
    fn trace<'a>(&self, _: Tracer<'a, 'js>) {}
}

#[allow(unsafe_code, reason = "the bindings' derive macro is not compiled in")]
// SAFETY: the type has no lifetime.
unsafe impl JsLifetime<'_> for Compiled {
    type Changed<'to> = Self;
}
