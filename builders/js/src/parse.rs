//! Reading one source file: its syntax, its module format and its imports. TypeScript comes out
//! as JavaScript.

use std::path::Path;

use oxc::{
    allocator::Allocator,
    ast::ast::Decorator,
    ast_visit::Visit,
    codegen::{Codegen, CodegenOptions},
    diagnostics::Diagnostics,
    parser::{ParseOptions, Parser, ParserReturn},
    semantic::SemanticBuilder,
    span::SourceType,
    transformer::{TransformOptions, Transformer},
};
use scission_js_modules::{Format, Mapping, is_dependency, is_typescript};

use crate::{
    imports::{self, Found},
    problem::{Lines, Problem, Problems},
};

/// What the transformer adds to a file whose imports were all types.
const EMPTY_EXPORT: &str = "export {};\n";

pub struct Parsed {
    pub javascript: String,
    pub format: Format,
    /// The imports, each with its line and column in the source.
    pub imports: Vec<(Found, (u32, u32))>,
    /// The source map, if the JavaScript was generated from TypeScript.
    pub mappings: Option<Vec<Mapping>>,
}

impl Parsed {
    pub fn source_place(&self, generated: (u32, u32)) -> (u32, u32) {
        self.mappings.as_ref().map_or(generated, |mappings| scission_js_modules::source_place(mappings, generated))
    }
}

pub fn parse(id: &str, source: String, options: &TransformOptions) -> Result<Parsed, Problems> {
    let (javascript, mappings) = match is_typescript(id) {
        true => strip_types(id, &source, options).map(|(javascript, mappings)| (javascript, Some(mappings)))?,
        false => (source, None),
    };
    let mut parsed = Parsed { javascript, format: Format::CommonJs, imports: Vec::new(), mappings };
    let (allocator, lines) = (Allocator::default(), Lines::new(&parsed.javascript));
    let place = |offset| parsed.source_place(lines.place(offset));
    let tree = parse_tree(&allocator, &parsed.javascript, source_type(id));
    refuse_errors(id, &tree.diagnostics, place)?;
    // QuickJS finds these errors too, but its messages are worse. Dependencies seldom have any, so they are skipped.
    if !is_dependency(id) {
        refuse_errors(
            id,
            &SemanticBuilder::new().with_check_syntax_error(true).build(&tree.program).diagnostics,
            place,
        )?;
    }
    let imports = imports::find(&tree.program).into_iter().map(|found| (place(found.offset), found));
    parsed.imports = imports.map(|(place, found)| (found, place)).collect();
    if tree.program.source_type.is_module() {
        parsed.format = Format::Module;
    }
    Ok(parsed)
}

/// A `.js` or `.ts` file is an ES module if it has a module's syntax, whatever package.json says.
fn source_type(id: &str) -> SourceType {
    match id.rsplit('.').next() {
        Some("mjs" | "mts") => SourceType::mjs(),
        Some("cjs" | "cts") => SourceType::cjs(),
        _ => SourceType::unambiguous(),
    }
}

fn parse_tree<'a>(allocator: &'a Allocator, text: &'a str, source_type: SourceType) -> ParserReturn<'a> {
    let options =
        ParseOptions { allow_return_outside_function: true, preserve_parens: false, ..ParseOptions::default() };
    Parser::new(allocator, text, source_type).with_options(options).parse()
}

fn strip_types(id: &str, source: &str, options: &TransformOptions) -> Result<(String, Vec<Mapping>), Problems> {
    let (allocator, lines) = (Allocator::default(), Lines::new(source));
    let place = |offset| lines.place(offset);
    let mut tree = parse_tree(&allocator, source, source_type(id).with_typescript(true));
    // Stripping types would drop some decorators without a word.
    let mut decorator = FirstDecorator(None);
    decorator.visit_program(&tree.program);
    if let Some(offset) = decorator.0 {
        let message = "decorators are not supported; compile the code with tsc, and upload its JavaScript";
        return Err(Problem::at(id, place(offset as usize), message.into()).into());
    }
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

struct FirstDecorator(Option<u32>);

impl<'a> Visit<'a> for FirstDecorator {
    fn visit_decorator(&mut self, decorator: &Decorator<'a>) {
        self.0 = self.0.or(Some(decorator.span.start));
    }
}

fn refuse_errors(id: &str, diagnostics: &Diagnostics, place: impl Fn(usize) -> (u32, u32)) -> Result<(), Problems> {
    let problems = diagnostics.errors().map(|error| {
        // Without a primary label, the last is the mistake and the others are its context.
        let offsets = || error.labels.iter().map(|label| (label.primary(), label.offset() as usize));
        let help = error.help.as_ref().map(|help| format!("\n{help}")).unwrap_or_default();
        Problem::at(
            id,
            offsets().max().map_or((0, 0), |(_, offset)| place(offset)),
            format!("SyntaxError: {}{help}", error.message),
        )
    });
    let problems: Vec<_> = problems.collect();
    if problems.is_empty() { Ok(()) } else { Err(Problems(problems)) }
}
