//! Turns TypeScript and JSX into the JavaScript that tsc would emit.

mod common_js;
mod decorators;
mod edits;
mod tsconfig;

use std::path::Path;

use oxc::{
    allocator::Allocator,
    ast::ast::{ArrowFunctionExpression, AwaitExpression, ForOfStatement, Function, ImportMeta, Program},
    ast_visit::{Visit, walk},
    codegen::{Codegen, CodegenOptions},
    parser::{ParseOptions, Parser, ParserReturn},
    semantic::{ScopeFlags, SemanticBuilder},
    span::SourceType,
    transformer::{TransformOptions, Transformer},
};
use scission_js_modules::{COMPILER_HELPERS, Mapping};
pub use tsconfig::{Settings, Tsconfigs, extended_packages};

use crate::{
    parse::{module_kind, parse_tree, refuse_errors},
    problem::{Lines, Problem, Problems},
};

/// The variable through which oxc's output, and so ours too, calls the library's helpers.
const HELPERS: &str = "babelHelpers";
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

pub fn to_javascript(id: &str, source: &str, settings: &Settings) -> Result<(String, Vec<Mapping>), Problems> {
    let may_need_rewriting =
        !settings.options.decorator.legacy && (source.contains('@') || source.contains("accessor"));
    let rewritten = if may_need_rewriting { rewrite_decorators(id, source)? } else { None };
    let (javascript, mut mappings) = transform(id, rewritten.as_deref().unwrap_or(source), &settings.options)?;
    let javascript = link(id, javascript, &mut mappings, settings.is_common_js);
    Ok((javascript, mappings))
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

fn transform(id: &str, source: &str, options: &TransformOptions) -> Result<(String, Vec<Mapping>), Problems> {
    let (allocator, lines) = (Allocator::default(), Lines::new(source));
    let place = |offset| lines.place(offset);
    let mut tree = parse_tree(&allocator, source, source_type(id));
    refuse_errors(id, &tree.diagnostics, place)?;
    let analysed =
        SemanticBuilder::new_compiler().with_enum_eval(true).with_check_syntax_error(true).build(&tree.program);
    refuse_errors(id, &analysed.diagnostics, place)?;
    let scoping = analysed.semantic.into_scoping();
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
    let required = format!("const {HELPERS} = require(\"{COMPILER_HELPERS}\");");
    let (mut edits, opening) = match program.source_type.is_module() {
        true if is_common_js => {
            let (edits, exports) = common_js::convert(&program, &scoping);
            (edits, format!("\"use strict\"; {required} {exports}"))
        }
        _ if !calls_helpers => return javascript,
        true => (Default::default(), format!("import {HELPERS} from \"{COMPILER_HELPERS}\";")),
        false => (Default::default(), required),
    };
    edits.insert(oxc::span::GetSpan::span(first).start, opening);
    edits.apply(&javascript, mappings)
}

/// Whether a file has what only an ES module can: `import.meta`, or an `await` at its top level.
pub fn needs_es_module(id: &str, source: &str) -> bool {
    if !source.contains("await") && !source.contains("import.meta") {
        return false;
    }
    let (allocator, mut finder) = (Allocator::default(), ModuleFeatures::default());
    let program: Program<'_> = parse_tree(&allocator, source, source_type(id)).program;
    finder.visit_program(&program);
    finder.is_found
}

#[derive(Default)]
struct ModuleFeatures {
    function_depth: u32,
    is_found: bool,
}

impl<'a> Visit<'a> for ModuleFeatures {
    fn visit_function(&mut self, function: &Function<'a>, flags: ScopeFlags) {
        self.function_depth += 1;
        walk::walk_function(self, function, flags);
        self.function_depth -= 1;
    }

    fn visit_arrow_function_expression(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        self.function_depth += 1;
        walk::walk_arrow_function_expression(self, arrow);
        self.function_depth -= 1;
    }

    fn visit_await_expression(&mut self, awaited: &AwaitExpression<'a>) {
        self.is_found |= self.function_depth == 0;
        walk::walk_await_expression(self, awaited);
    }

    fn visit_for_of_statement(&mut self, statement: &ForOfStatement<'a>) {
        self.is_found |= statement.r#await && self.function_depth == 0;
        walk::walk_for_of_statement(self, statement);
    }

    fn visit_import_meta(&mut self, _: &ImportMeta) {
        self.is_found = true;
    }
}
