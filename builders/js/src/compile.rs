//! Compiles JavaScript to bytecode with the engine that will run it. Nothing is evaluated.

use rquickjs::{
    Context, Ctx, Module, Runtime, WriteOptions,
    loader::{ImportAttributes, Loader, Resolver},
};
use scission_js_modules::{
    Format,
    bytecode::{Script, WRAPPER_LINES},
    stack,
};

use crate::{parse::Parsed, problem::Problem};

pub struct Compiler(Context);

/// Supplies an empty module for every import. QuickJS loads a module's imports while compiling it, although the
/// bytecode holds only their names.
struct EmptyModules;

impl Resolver for EmptyModules {
    fn resolve<'js>(
        &mut self,
        _: &Ctx<'js>,
        _: &str,
        _: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> rquickjs::Result<String> {
        Ok("<empty>".into())
    }
}

impl Loader for EmptyModules {
    fn load<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> rquickjs::Result<Module<'js>> {
        Module::declare(ctx.clone(), name, "")
    }
}

impl Compiler {
    pub fn new() -> Result<Self, Problem> {
        let context = Runtime::new().and_then(|runtime| {
            runtime.set_loader(EmptyModules, EmptyModules);
            runtime.set_max_stack_size(stack::MAX_BYTES);
            Context::full(&runtime)
        });
        context.map(Self).map_err(|error| Problem::general(format!("cannot start QuickJS: {error}")))
    }

    pub fn compile(&self, id: &str, parsed: &Parsed) -> Result<Vec<u8>, Problem> {
        self.0.with(|ctx| {
            let (compiled, added_lines) = match parsed.format {
                Format::Module => {
                    let module = Module::declare(ctx.clone(), id, parsed.javascript.as_str());
                    (module.and_then(|module| module.write(WriteOptions::default())), 0)
                }
                _ => (
                    Script::compile(&ctx, id, &parsed.javascript).and_then(|script| script.write(false)),
                    WRAPPER_LINES,
                ),
            };
            compiled.map_err(|error| {
                let Some(thrown) = ctx.catch().into_exception() else {
                    return Problem::at(id, (0, 0), error.to_string());
                };
                let trace = thrown.stack().unwrap_or_default();
                let place = stack::frames(&trace).next().map_or((0, 0), |(_, line, column)| {
                    parsed.source_place((line.saturating_sub(added_lines), column))
                });
                Problem::at(id, place, format!("SyntaxError: {}", thrown.message().unwrap_or_default()))
            })
        })
    }
}
