//! Turns TypeScript and JSX into the JavaScript that tsc would emit.

mod common_js;
mod decorators;
mod edits;
mod legacy_decorators;
mod survey;
mod tsconfig;

use std::{
    collections::{BTreeSet, HashSet},
    fs,
    path::{Path, PathBuf},
};

use oxc::{
    allocator::Allocator,
    ast::ast::{BindingIdentifier, Declaration},
    codegen::{Codegen, CodegenOptions},
    parser::{ParseOptions, Parser, ParserReturn},
    semantic::SemanticBuilder,
    span::{GetSpan, SourceType},
    transformer::{TransformOptions, Transformer},
};
use scission_js_modules::{
    COMPILER_HELPERS, ImportKind, Mapping, Resolver, decode_source, is_dependency, is_for_a_tool, needs_transform,
};

pub use self::tsconfig::extended_packages;
use self::{survey::Survey, tsconfig::Tsconfigs};
use crate::{
    parse::{module_kind, parse_tree, refuse_errors},
    problem::{Lines, Problem, Problems},
};

/// The variable through which oxc's output, and so ours too, calls the library's helpers.
const HELPERS: &str = "babelHelpers";
/// The variables that CommonJS gives a module. One that declares any of them itself stays an ES module.
const WRAPPERS_NAMES: [&str; 5] = ["exports", "require", "module", "__filename", "__dirname"];
/// What the transformer adds to a file whose imports were all types.
const EMPTY_EXPORT: &str = "export {};\n";

fn source_type(id: &str) -> SourceType {
    // A `.cts` file may have an ES module's syntax.
    let kind = if id.ends_with(".cts") { SourceType::unambiguous() } else { module_kind(id) };
    kind.with_typescript(!id.ends_with(".jsx")).with_jsx(id.ends_with('x'))
}

/// Keeps parentheses, so that an expression's span includes them.
fn parse_to_edit<'a>(allocator: &'a Allocator, text: &'a str, source_type: SourceType) -> ParserReturn<'a> {
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    Parser::new(allocator, text, source_type).with_options(options).parse()
}

/// Compiles one package's files.
pub struct Transforms {
    tsconfigs: Tsconfigs,
    /// The files that cannot be CommonJS.
    es_modules: HashSet<String>,
    /// The tsconfig.json files that ask for CommonJS, for code that was plainly not written for it.
    overruled: HashSet<PathBuf>,
    /// The names that the user's files export as types, and never as values.
    type_names: HashSet<String>,
}

impl Transforms {
    pub fn new(package: &Path, scripts: &BTreeSet<String>) -> Self {
        let mut tsconfigs = Tsconfigs::new(package);
        let (mut es_modules, mut overruled, mut types, mut values) =
            (HashSet::new(), HashSet::new(), HashSet::new(), HashSet::new());
        for id in scripts.iter().filter(|id| needs_transform(id)) {
            let (allocator, source) =
                (Allocator::default(), decode_source(&fs::read(package.join(id)).unwrap_or_default()));
            let survey = Survey::of(&parse_tree(&allocator, &source, source_type(id)).program);
            types.extend(survey.exported_types);
            values.extend(survey.exported_values);
            if survey.needs_es_module {
                let settings = tsconfigs.settings_for(id);
                overruled.extend((settings.is_common_js && !is_for_a_tool(id)).then_some(settings.path));
                es_modules.insert(id.clone());
            }
        }
        Self { tsconfigs, es_modules, overruled, type_names: &types - &values }
    }

    pub fn compile(&mut self, id: &str, source: &str, resolver: &Resolver) -> Result<(String, Vec<Mapping>), Problems> {
        let settings = self.tsconfigs.settings_for(id);
        let may_need_rewriting =
            !settings.options.decorator.legacy && (source.contains('@') || source.contains("accessor"));
        let rewritten = if may_need_rewriting { rewrite_decorators(id, source)? } else { None };
        let is_type = |specifier: &str, name: &str| {
            let is_own = |target: String| needs_transform(&target) && !is_dependency(&target);
            self.type_names.contains(name) && resolver.resolve(id, specifier, ImportKind::Static).is_ok_and(is_own)
        };
        let (javascript, mut mappings) =
            transform(id, rewritten.as_deref().unwrap_or(source), &settings.options, is_type)?;
        let is_common_js =
            settings.is_common_js && !self.es_modules.contains(id) && !self.overruled.contains(&settings.path);
        let javascript = link(id, javascript, &mut mappings, is_common_js);
        Ok((javascript, mappings))
    }
}

fn rewrite_decorators(id: &str, source: &str) -> Result<Option<String>, Problems> {
    let (allocator, lines) = (Allocator::default(), Lines::new(source));
    let tree = parse_to_edit(&allocator, source, source_type(id));
    refuse_errors(id, &tree.diagnostics, |offset| lines.place(offset))?;
    let edits = decorators::rewrite(&tree.program).map_err(|offset| {
        let message = "a parameter can have only legacy decorators; set experimentalDecorators in tsconfig.json, and upload that too";
        Problem::at(id, lines.place(offset as usize), message.into())
    })?;
    Ok((!edits.is_empty()).then(|| edits.apply(source, &mut [])))
}

fn transform(
    id: &str,
    source: &str,
    options: &TransformOptions,
    is_type: impl Fn(&str, &str) -> bool,
) -> Result<(String, Vec<Mapping>), Problems> {
    let (allocator, lines) = (Allocator::default(), Lines::new(source));
    let place = |offset| lines.place(offset);
    let mut tree = parse_tree(&allocator, source, source_type(id));
    refuse_errors(id, &tree.diagnostics, place)?;
    let analyse = || SemanticBuilder::new_compiler().with_enum_eval(true);
    let analysed = analyse().with_check_syntax_error(true).build(&tree.program);
    refuse_errors(id, &analysed.diagnostics, place)?;
    let mut scoping = analysed.semantic.into_scoping();
    if options.decorator.legacy {
        legacy_decorators::prepare(&allocator, &mut tree.program, options, is_type);
        scoping = analyse().build(&tree.program).semantic.into_scoping();
    }
    let transformer = Transformer::new(&allocator, Path::new(id), options);
    refuse_errors(id, &transformer.build_with_scoping(scoping, &mut tree.program).diagnostics, place)?;

    let options = CodegenOptions { source_map_path: Some(id.into()), ..CodegenOptions::default() };
    let generated = Codegen::new().with_options(options).build(&tree.program);
    let tokens = generated.map.iter().flat_map(|map| map.get_tokens());
    let mappings =
        tokens.map(|t| ((t.get_dst_line() + 1, t.get_dst_col() + 1), (t.get_src_line() + 1, t.get_src_col() + 1)));
    let javascript = generated.code.strip_suffix(EMPTY_EXPORT).unwrap_or(&generated.code);
    Ok((javascript.into(), mappings.collect()))
}

/// Gives the code its module format, and the helpers that it calls.
fn link(id: &str, javascript: String, mappings: &mut [Mapping], is_common_js: bool) -> String {
    let may_call_helpers = javascript.contains(HELPERS);
    if !is_common_js && !may_call_helpers {
        return javascript;
    }
    let allocator = Allocator::default();
    let kind = source_type(id).with_typescript(false).with_jsx(false);
    let ParserReturn { program, diagnostics, .. } = parse_to_edit(&allocator, &javascript, kind);
    let Some(first) = program.body.first().filter(|_| diagnostics.errors().next().is_none()) else { return javascript };
    let scoping = SemanticBuilder::new().build(&program).semantic.into_scoping();
    let calls_helpers = scoping.root_unresolved_references().keys().any(|name| *name == HELPERS);
    let hides_wrappers_name = WRAPPERS_NAMES.iter().any(|name| scoping.get_root_binding((*name).into()).is_some());
    let required = format!("const {HELPERS} = require(\"{COMPILER_HELPERS}\");");
    let (mut edits, opening) = match program.source_type.is_module() {
        true if is_common_js && !hides_wrappers_name => {
            let (edits, exports) = common_js::convert(&program, &scoping);
            (edits, format!("\"use strict\"; {required} {exports}"))
        }
        _ if !calls_helpers => return javascript,
        true => (Default::default(), format!("import {HELPERS} from \"{COMPILER_HELPERS}\";")),
        false => (Default::default(), required),
    };
    edits.insert(first.span().start, opening);
    edits.apply(&javascript, mappings)
}

fn bindings_of<'d, 'a>(declaration: &'d Declaration<'a>) -> Vec<&'d BindingIdentifier<'a>> {
    match declaration {
        Declaration::VariableDeclaration(variables) => {
            variables.declarations.iter().flat_map(|one| one.id.get_binding_identifiers()).collect()
        }
        other => Vec::from_iter(other.id()),
    }
}
