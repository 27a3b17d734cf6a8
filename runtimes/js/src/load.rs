//! Loads the function: evaluates its entry point, and has the library adopt what that exports or starts.

use rquickjs::{Ctx, Function, Module, Promise, Value, loader::Loader, promise::PromiseState};
use scission_js_modules::ImportKind;
use scission_runtime_sdk::Diagnostic;

use crate::{
    concurrent,
    engine::{self, hook},
    entry::{self, Entry},
    event_loop, load_error, modules,
    package::{self, Package},
    start_script::Command,
};

const SIGNATURE_VARIABLE: &str = "SCISSION_SIGNATURE";

pub fn load(entry_point: &str) -> Result<(), Diagnostic> {
    let package = package::open().map_err(load_error::general)?;
    let signature = std::env::var(SIGNATURE_VARIABLE).ok();
    let (first, second) =
        entry::plan(package, entry_point, signature.as_deref() == Some("server")).map_err(load_error::general)?;
    engine::context().map_err(load_error::general)?.with(|ctx| {
        let attempt = Attempt { ctx: &ctx, package, signature: signature.as_deref() };
        let next = second.as_ref().map(|second| if second.id == first.id { "main" } else { "start" });
        let (entry, refusal) = match (attempt.run(&first, next), &second) {
            // The first file was only a possibility, so the program's own failure says more.
            (Ok(Some(_)), Some(second)) => (second, attempt.run(second, None)?),
            (refusal, _) => (&first, refusal?),
        };
        event_loop::end_loading();
        concurrent::learn_form(&ctx).map_err(|error| load_error::thrown(&ctx, error, &entry.id))?;
        refusal.map_or(Ok(()), |refusal| Err(load_error::at_exports(&entry.id, &refusal)))
    })
}

struct Attempt<'a, 'js> {
    ctx: &'a Ctx<'js>,
    package: &'a Package,
    signature: Option<&'a str>,
}

impl<'js> Attempt<'_, 'js> {
    /// Returns the reason if the file loads, but yields no function. `next` says what would then be tried.
    fn run(&self, entry: &Entry, next: Option<&str>) -> Result<Option<String>, Diagnostic> {
        if let Some(command) = &entry.program {
            self.prepare(&entry.id, command)?;
        }
        let thrown = |error| load_error::thrown(self.ctx, error, &entry.id);
        let mentions_listen = self.package.source(&entry.id).is_ok_and(|source| entry::mentions_listen(&source));
        if mentions_listen && self.signature.is_none() {
            hook(self.ctx, "expectServer").and_then(|hook| hook.call::<_, ()>(())).map_err(thrown)?;
        }
        let exports = self.evaluate(&entry.id, entry.program.is_some())?;
        let arguments = (exports, entry.exports.clone(), self.signature, next, mentions_listen);
        hook(self.ctx, "adopt").and_then(|adopt| self.await_verdict(adopt.call(arguments)?)).map_err(thrown)
    }

    /// Does what a command line would before it ran the program.
    fn prepare(&self, id: &str, command: &Command) -> Result<(), Diagnostic> {
        let enter = || {
            modules::set_main(id);
            hook(self.ctx, "runAsMain")?.call::<_, ()>((id,))?;
            let variables = command.variables.iter().filter_map(|variable| variable.split_once('='));
            let variables: Vec<_> = variables.map(|(name, value)| vec![name, value]).collect();
            if !variables.is_empty() || !command.variable_files.is_empty() {
                let apply: Function = hook(self.ctx, "library")?.call(("entry:start-script",))?;
                apply.call::<_, ()>((variables, command.variable_files.clone()))?;
            }
            Ok(())
        };
        enter().map_err(|error| load_error::thrown(self.ctx, error, id))?;
        command.preloads.iter().try_for_each(|specifier| {
            let found = self.package.resolve("package.json", specifier, ImportKind::Require);
            let refused = |why| load_error::in_file("package.json", format!("the start script cannot run: {why}"));
            self.evaluate(&found.map_err(refused)?, false).map(drop)
        })
    }

    /// Returns the module's exports. A program is evaluated even if it has been before.
    fn evaluate(&self, id: &str, is_program: bool) -> Result<Value<'js>, Diagnostic> {
        if let Some(unresolved) = self.package.first_unresolved_import(id) {
            return Err(unresolved);
        }
        let ctx = self.ctx;
        let evaluated = modules::is_es_module(ctx, id).and_then(|is_es_module| match is_es_module {
            true => event_loop::expect_rejections(|| self.import(id, is_program)),
            false => hook(ctx, "require")?.call((id,)).map(Some),
        });
        let exports = evaluated.map_err(|error| load_error::thrown(ctx, error, id))?;
        event_loop::run_until(ctx, || true);
        exports.ok_or_else(|| load_error::in_file(id, "a top-level await waits for something that can never happen"))
    }

    fn import(&self, id: &str, is_program: bool) -> rquickjs::Result<Option<Value<'js>>> {
        if !(is_program && modules::has_imported(id)) {
            return self.settle(Module::import(self.ctx, modules::resolved(id))?);
        }
        let (module, finished) = modules::EsModules.load(self.ctx, id, None)?.eval()?;
        self.settle(finished)?.map(|_| module.namespace().map(rquickjs::Object::into_value)).transpose()
    }

    /// Runs the event loop until the promise settles. Returns `None` if it never can.
    fn settle(&self, promise: Promise<'js>) -> rquickjs::Result<Option<Value<'js>>> {
        event_loop::run_until(self.ctx, || promise.state() != PromiseState::Pending);
        promise.result().transpose()
    }

    fn await_verdict(&self, verdict: Value<'js>) -> rquickjs::Result<Option<String>> {
        match verdict.as_promise().cloned().map(|promise| self.settle(promise)).transpose()? {
            None => verdict.get(),
            Some(Some(settled)) => settled.get(),
            Some(None) => hook(self.ctx, "stalled")?.call(()),
        }
    }
}
