//! Reading one source file: its syntax, its module format and its imports. TypeScript and JSX come out
//! as JavaScript.

use oxc::{
    allocator::Allocator,
    diagnostics::Diagnostics,
    parser::{ParseOptions, Parser, ParserReturn},
    semantic::SemanticBuilder,
    span::SourceType,
};
use scission_js_modules::{Format, Mapping, is_dependency, needs_transform};

use crate::{
    imports::{self, Found},
    problem::{Lines, Problem, Problems},
};

pub struct Parsed {
    pub javascript: String,
    pub format: Format,
    /// The imports, each with its line and column in the source.
    pub imports: Vec<(Found, (u32, u32))>,
    /// The source map, if the JavaScript was generated.
    pub mappings: Option<Vec<Mapping>>,
}

impl Parsed {
    pub fn source_place(&self, generated: (u32, u32)) -> (u32, u32) {
        self.mappings.as_ref().map_or(generated, |mappings| scission_js_modules::source_place(mappings, generated))
    }
}

pub fn parse(
    id: &str,
    source: String,
    transform: impl FnOnce(&str) -> Result<(String, Vec<Mapping>), Problems>,
) -> Result<Parsed, Problems> {
    let (javascript, mappings) = match needs_transform(id) {
        true => transform(&source).map(|(javascript, mappings)| (javascript, Some(mappings)))?,
        false => (source, None),
    };
    let mut parsed = Parsed { javascript, format: Format::CommonJs, imports: Vec::new(), mappings };
    let (allocator, lines) = (Allocator::default(), Lines::new(&parsed.javascript));
    let place = |offset| parsed.source_place(lines.place(offset));
    let tree = parse_tree(&allocator, &parsed.javascript, module_kind(id));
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
pub fn module_kind(id: &str) -> SourceType {
    match id.rsplit('.').next() {
        Some("mjs" | "mts") => SourceType::mjs(),
        Some("cjs" | "cts") => SourceType::cjs(),
        _ => SourceType::unambiguous(),
    }
}

pub fn parse_tree<'a>(allocator: &'a Allocator, text: &'a str, source_type: SourceType) -> ParserReturn<'a> {
    let options =
        ParseOptions { allow_return_outside_function: true, preserve_parens: false, ..ParseOptions::default() };
    Parser::new(allocator, text, source_type).with_options(options).parse()
}

pub fn refuse_errors(id: &str, diagnostics: &Diagnostics, place: impl Fn(usize) -> (u32, u32)) -> Result<(), Problems> {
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
