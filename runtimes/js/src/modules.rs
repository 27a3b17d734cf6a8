//! Loads modules, and lets CommonJS and ES modules import each other. `require` itself is in the library.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
};

use rquickjs::{
    Ctx, Error, Exception, Function, Module, Object, Result, Value,
    loader::{ImportAttributes, Loader, Resolver},
    module::{Declarations, Exports, ModuleDef},
};
use scission_js_modules::{
    BUILTIN, Format, ImportKind,
    bytecode::{Script, WRAPPER_LINES, read_module},
    needs_transform,
};
use scission_runtime_sdk::PACKAGE;

use crate::{engine::hook, event_loop, package, values::throw};

/// Marks a specifier that is already an id.
const RESOLVED: &str = "resolved:";

thread_local! {
    /// The module formats that were detected by trying to compile the file.
    static FORMATS: RefCell<HashMap<String, Format>> = RefCell::default();
    /// The ES modules whose CommonJS imports have been run.
    static PREPARED: RefCell<HashSet<String>> = RefCell::default();
    /// The id of the module that runs as a program, if any does.
    static MAIN: RefCell<String> = RefCell::default();
}

pub fn has_imported(id: &str) -> bool {
    PREPARED.with_borrow(|prepared| prepared.contains(id))
}

pub fn set_main(id: &str) {
    MAIN.set(id.into());
}

pub fn resolved(id: &str) -> String {
    format!("{RESOLVED}{id}")
}

pub fn resolve(ctx: &Ctx<'_>, importer: &str, specifier: &str, kind: ImportKind) -> Result<String> {
    let code = if kind == ImportKind::Require { "MODULE_NOT_FOUND" } else { "ERR_MODULE_NOT_FOUND" };
    package::open()?.resolve(importer, specifier, kind).map_err(|why| throw(ctx, code, why))
}

fn known_format(id: &str) -> Option<Format> {
    match id.rsplit('.').next() {
        _ if id.starts_with(BUILTIN) => Some(Format::CommonJs),
        Some("json") => Some(Format::Json),
        Some("mjs") => Some(Format::Module),
        Some("cjs") => Some(Format::CommonJs),
        _ => package::open()
            .ok()?
            .record(id)
            .map(|record| record.format)
            .or_else(|| FORMATS.with_borrow(|formats| formats.get(id).copied())),
    }
}

fn javascript(ctx: &Ctx<'_>, id: &str) -> Result<String> {
    package::open()?
        .javascript(id)
        .map_err(|error| Exception::throw_message(ctx, &format!("cannot load {id}: {error}")))
}

/// As Node decides: a file that does not compile as CommonJS may be an ES module.
pub fn is_es_module(ctx: &Ctx<'_>, id: &str) -> Result<bool> {
    if let Some(format) = known_format(id) {
        return Ok(format == Format::Module);
    }
    let is_module = Script::compile(ctx, id, &javascript(ctx, id)?).map_err(|_| ctx.catch()).is_err();
    FORMATS.with_borrow_mut(|formats| {
        formats.insert(id.into(), if is_module { Format::Module } else { Format::CommonJs })
    });
    Ok(is_module)
}

/// The function that runs a module, as `require` calls it.
pub fn wrapper<'js>(ctx: Ctx<'js>, id: String) -> Result<Function<'js>> {
    let package = package::open()?;
    let exports: Value = if is_es_module(&ctx, &id)? {
        require_es_module(&ctx, &id)?
    } else if known_format(&id) == Some(Format::Json) {
        ctx.json_parse(package.source(&id)?)?
    } else {
        return match package.bytecode(&id)? {
            Some(bytecode) => Script::read(&ctx, &bytecode)?,
            None => Script::compile(&ctx, &id, &javascript(&ctx, &id)?)?,
        }
        .into_function();
    };
    hook(&ctx, "wrapValue")?.call((exports,))
}

fn require_es_module<'js>(ctx: &Ctx<'js>, id: &str) -> Result<Value<'js>> {
    let namespace = import_now(ctx, id, format!("export * as all from {:?};", resolved(id)))?;
    let all: Object = namespace.get("all")?;
    // As in Node: code that was compiled from ES modules looks for this mark, and a module may choose its value.
    if all.contains_key("module.exports")? {
        all.get("module.exports")
    } else if all.contains_key("default")? && !all.contains_key("__esModule")? {
        let marked = format!(
            "export * from {0:?}; export {{ default }} from {0:?}; export const __esModule = true;",
            resolved(id)
        );
        import_now(ctx, id, marked).map(Object::into_value)
    } else {
        Ok(all.into_value())
    }
}

fn import_now<'js>(ctx: &Ctx<'js>, id: &str, source: String) -> Result<Object<'js>> {
    let importer = Module::declare(ctx.clone(), "<require>", source)?;
    event_loop::expect_rejections(|| {
        let (importer, finished) = importer.eval()?;
        let is_async =
            || Err(throw(ctx, "ERR_REQUIRE_ASYNC_MODULE", format!("{id} uses top-level await; load it with import()")));
        finished.result::<()>().unwrap_or_else(is_async)?;
        importer.namespace()
    })
}

/// Maps a line and column that QuickJS reports to the user's source.
pub fn source_place(id: &str, line: u32, column: u32) -> (u32, u32) {
    let added = if known_format(id) == Some(Format::CommonJs) { WRAPPER_LINES } else { 0 };
    let place = (line.saturating_sub(added).max(1), column);
    package::open().map_or(place, |package| package.source_place(id, place))
}

/// Runs the CommonJS modules that an ES module imports, since their exports' names are known only
/// then. It is done first because QuickJS cannot safely run code in the middle of linking.
fn prepare(ctx: &Ctx<'_>, id: &str) -> Result<()> {
    if !is_es_module(ctx, id)? {
        return hook(ctx, "require")?.call::<_, Value>((id,)).map(drop);
    }
    if !PREPARED.with_borrow_mut(|prepared| prepared.insert(id.into())) {
        return Ok(());
    }
    let imports = package::open()?.record(id).into_iter().flat_map(|record| &record.imports);
    let prepared =
        imports.filter(|import| import.kind == ImportKind::Static).try_for_each(|import| match &import.target {
            Ok(target) => prepare(ctx, target),
            Err(why) => Err(throw(ctx, "ERR_MODULE_NOT_FOUND", format!("{why} (imported by {id})"))),
        });
    prepared.inspect_err(|_| _ = PREPARED.with_borrow_mut(|prepared| prepared.remove(id)))
}

pub struct EsModules;

impl Resolver for EsModules {
    fn resolve<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        importer: &str,
        specifier: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<String> {
        let id = specifier
            .strip_prefix(RESOLVED)
            .map_or_else(|| resolve(ctx, importer, specifier, ImportKind::Static), |id| Ok(id.into()))?;
        prepare(ctx, &id).map(|()| id)
    }
}

impl Loader for EsModules {
    fn load<'js>(&mut self, ctx: &Ctx<'js>, id: &str, _: Option<ImportAttributes<'js>>) -> Result<Module<'js>> {
        if !is_es_module(ctx, id)? {
            return Module::declare_def::<CommonJsFacade, _>(ctx.clone(), id);
        }
        let module = match package::open()?.bytecode(id)? {
            Some(bytecode) => read_module(ctx, &bytecode)?,
            None => Module::declare(ctx.clone(), id, javascript(ctx, id)?)?,
        };
        let (meta, path) = (module.meta()?, format!("{PACKAGE}/{id}"));
        meta.set("url", format!("file://{path}"))?;
        meta.set("dirname", path.rsplit_once('/').map(|(directory, _)| directory))?;
        meta.set("filename", path)?;
        meta.set("main", MAIN.with_borrow(|main| main == id))?;
        let importer = id.to_owned();
        let to_url = move |ctx: Ctx<'js>, specifier: String| {
            let id = resolve(&ctx, &importer, &specifier, ImportKind::Dynamic)?;
            Result::Ok(if id.starts_with(BUILTIN) { id } else { format!("file://{PACKAGE}/{id}") })
        };
        meta.set("resolve", Function::new(ctx.clone(), to_url)?)?;
        Ok(module)
    }
}

/// A CommonJS module as an ES module: its exports as the default, and each of their properties by name.
struct CommonJsFacade;

fn exports_and_names<'js>(module: &Module<'js>) -> Result<(Value<'js>, Vec<String>)> {
    let exports: Value = hook(module.ctx(), "require")?.call((module.name::<String>()?,))?;
    let names = exports.as_object().into_iter().flat_map(Object::keys::<String>);
    let names = names.filter(|name| !matches!(name.as_deref(), Ok("default"))).collect::<Result<_>>()?;
    Ok((exports, names))
}

impl ModuleDef for CommonJsFacade {
    fn declare(declarations: &Declarations<'_>) -> Result<()> {
        let (_, names) = exports_and_names(declarations.module())?;
        names.into_iter().chain(["default".into()]).try_for_each(|name| declarations.declare(name).map(drop))
    }

    fn evaluate<'js>(ctx: &Ctx<'js>, facade: &Exports<'js>) -> Result<()> {
        let (exports, names) = exports_and_names(facade.module())?;
        for name in names {
            let value = exports.as_object().ok_or(Error::Unknown)?.get::<_, Value>(&name);
            // A getter may throw, and a property may have appeared since the names were declared.
            if value.and_then(|value| facade.export(name, value)).is_err() {
                ctx.catch();
            }
        }
        // The builder may have made CommonJS of a file that was written as an ES module.
        let is_converted = needs_transform(&facade.module().name::<String>()?);
        let converted =
            exports.as_object().filter(|exports| is_converted && exports.contains_key("__esModule").unwrap_or(false));
        facade.export("default", converted.map_or(Ok(exports.clone()), |exports| exports.get("default"))?).map(drop)
    }
}
