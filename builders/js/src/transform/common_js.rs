//! Turns an ES module into CommonJS, as tsc does. Such code relies on it: for `__dirname` and `require`, and for imports
//! that are `undefined`, and not an error, while modules load in a cycle.

use std::collections::{HashMap, HashSet};

use oxc::{
    ast::ast::{
        CallExpression, ExportDefaultDeclaration, ExportDefaultDeclarationKind, Expression, IdentifierReference,
        ImportDeclaration, ImportDeclarationSpecifier, ObjectProperty, Program, Statement, StaticMemberExpression,
        StringLiteral, TaggedTemplateExpression,
    },
    ast_visit::{Visit, walk},
    semantic::{Scoping, SymbolId},
    span::{GetSpan, Span},
};

use super::{
    HELPERS, bindings_of,
    edits::{Edits, quote},
};

const DEFAULT_VARIABLE: &str = "_default$";

struct Converter<'s> {
    scoping: &'s Scoping,
    edits: Edits,
    /// The expression that stands for each imported binding.
    imported: HashMap<SymbolId, String>,
    /// The imported bindings that something other than decorators' metadata reads.
    used: HashSet<SymbolId>,
    is_in_metadata: bool,
    /// Each export's name, and the expression for its value.
    exports: Vec<(String, String)>,
}

/// Returns the edits, and the code that must come before the module's.
pub fn convert(program: &Program<'_>, scoping: &Scoping) -> (Edits, String) {
    let mut converter = Converter {
        scoping,
        edits: Edits::default(),
        imported: HashMap::new(),
        used: HashSet::new(),
        is_in_metadata: false,
        exports: Vec::new(),
    };
    let imports = || {
        program.body.iter().filter_map(|statement| match statement {
            Statement::ImportDeclaration(import) => Some(&**import),
            _ => None,
        })
    };
    imports().for_each(|import| converter.bind(import));
    program.body.iter().for_each(|statement| converter.convert_statement(statement));
    imports().for_each(|import| converter.convert_import(import));
    let getters = converter.exports.iter().map(|(name, value)| format!("[{}]: () => {value},", quote(name)));
    (converter.edits, format!("{HELPERS}.defineExports(module, {{{}}});", getters.collect::<String>()))
}

fn variable_for(source: &StringLiteral<'_>) -> String {
    format!("_module${}", source.span.start)
}

fn member(module: &str, name: &str) -> String {
    if name == "default" { format!("{HELPERS}.defaultOf({module})") } else { format!("{module}[{}]", quote(name)) }
}

impl Converter<'_> {
    fn bind(&mut self, import: &ImportDeclaration<'_>) {
        let module = variable_for(&import.source);
        for specifier in import.specifiers.iter().flatten() {
            let value = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(named) => member(&module, &named.imported.name()),
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => member(&module, "default"),
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => format!("{HELPERS}.namespaceOf({module})"),
            };
            self.imported.insert(specifier.local().symbol_id(), value);
        }
    }

    /// Keeps the specifier in its place, so that an error can point at it.
    fn require(&mut self, statement: Span, source: &StringLiteral<'_>, before: &str, after: &str) {
        self.edits.replace(
            statement.start,
            source.span.start,
            format!("{before}var {} = require(", variable_for(source)),
        );
        self.edits.replace(source.span.end, statement.end, format!(");{after}"));
    }

    fn convert_import(&mut self, import: &ImportDeclaration<'_>) {
        let mut bindings = import.specifiers.iter().flatten().map(|specifier| specifier.local().symbol_id()).peekable();
        let is_for_metadata = bindings.peek().is_some() && bindings.all(|binding| !self.used.contains(&binding));
        // Without a type checker, a type cannot be told from a class. A module that has only types may not be installed.
        let (before, after) = match is_for_metadata {
            true => (
                "try {",
                format!(
                    "}} catch (error) {{ {} = {HELPERS}.onlyTypes(error, {}); }}",
                    variable_for(&import.source),
                    quote(&import.source.value)
                ),
            ),
            false => ("", String::new()),
        };
        self.require(import.span, &import.source, before, &after);
    }

    fn convert_statement(&mut self, statement: &Statement<'_>) {
        match statement {
            Statement::ImportDeclaration(_) => {}
            Statement::ExportAllDeclaration(export) => {
                let module = variable_for(&export.source);
                let copy = export.exported.is_none().then(|| format!("{HELPERS}.exportAll(module, {module});"));
                let namespace = format!("{HELPERS}.namespaceOf({module})");
                self.exports.extend(export.exported.as_ref().map(|name| (name.name().to_string(), namespace)));
                self.require(export.span, &export.source, "", &copy.unwrap_or_default());
            }
            Statement::ExportFromDeclaration(export) => {
                let module = variable_for(&export.source);
                for specifier in &export.specifiers {
                    let value = format!("{module} && {}", member(&module, &specifier.local.name()));
                    self.exports.push((specifier.exported.name().to_string(), value));
                }
                self.require(export.span, &export.source, "", "");
            }
            Statement::ExportNamedDeclaration(export) => {
                for specifier in &export.specifiers {
                    let local = specifier.local.name();
                    let binding = self.scoping.get_root_binding(local.as_str().into());
                    self.used.extend(binding);
                    let value = binding.and_then(|binding| self.imported.get(&binding).cloned());
                    self.exports.push((specifier.exported.name().to_string(), value.unwrap_or(local.to_string())));
                }
                self.edits.replace(export.span.start, export.span.end, "");
            }
            Statement::ExportDeclaration(export) => {
                let bindings = bindings_of(&export.declaration);
                self.exports.extend(bindings.into_iter().map(|id| (id.name.to_string(), id.name.to_string())));
                self.edits.replace(export.span.start, export.declaration.span().start, "");
                self.visit_declaration(&export.declaration);
            }
            Statement::ExportDefaultDeclaration(export) => self.convert_default(export),
            other => self.visit_statement(other),
        }
    }

    fn convert_default(&mut self, export: &ExportDefaultDeclaration<'_>) {
        let id = match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.id.as_ref(),
            ExportDefaultDeclarationKind::ClassDeclaration(class) => class.id.as_ref(),
            _ => None,
        };
        let value = export.declaration.span();
        self.exports.push(("default".into(), id.map_or(DEFAULT_VARIABLE, |id| id.name.as_str()).into()));
        // The property gives an anonymous function its name.
        let opening = id.is_none().then(|| format!("var {DEFAULT_VARIABLE} = {{ default: "));
        self.edits.replace(export.span.start, value.start, opening.unwrap_or_default());
        self.visit_export_default_declaration_kind(&export.declaration);
        if id.is_none() {
            self.edits.insert(value.end, " }.default;");
        }
    }

    fn value_of(&mut self, identifier: &IdentifierReference<'_>) -> Option<String> {
        let binding = self.scoping.get_reference(identifier.reference_id()).symbol_id()?;
        let value = self.imported.get(&binding)?.clone();
        if !self.is_in_metadata {
            self.used.insert(binding);
        }
        Some(value)
    }

    /// An imported function must be called with no `this`.
    fn visit_callee(&mut self, callee: &Expression<'_>) {
        match callee {
            Expression::Identifier(identifier) if let Some(value) = self.value_of(identifier) => {
                self.edits.replace(identifier.span.start, identifier.span.end, format!("(0, {value})"));
            }
            other => self.visit_expression(other),
        }
    }
}

impl<'a> Visit<'a> for Converter<'_> {
    fn visit_identifier_reference(&mut self, identifier: &IdentifierReference<'a>) {
        if let Some(value) = self.value_of(identifier) {
            // The parentheses keep a helper's call from being taken for the arguments of `new`.
            self.edits.replace(identifier.span.start, identifier.span.end, format!("({value})"));
        }
    }

    fn visit_static_member_expression(&mut self, member: &StaticMemberExpression<'a>) {
        // A namespace's member is read from the module itself, which its methods may need as `this`.
        if let Expression::Identifier(object) = &member.object
            && member.property.name != "default"
            && let Some(module) =
                self.value_of(object).as_deref().and_then(|value| value.strip_prefix(&format!("{HELPERS}.namespaceOf")))
        {
            return self.edits.replace(object.span.start, object.span.end, module);
        }
        walk::walk_static_member_expression(self, member);
    }

    fn visit_object_property(&mut self, property: &ObjectProperty<'a>) {
        match &property.value {
            Expression::Identifier(identifier) if property.shorthand => {
                let value = self.value_of(identifier);
                value.into_iter().for_each(|value| self.edits.insert(identifier.span.end, format!(": {value}")));
            }
            _ => walk::walk_object_property(self, property),
        }
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        self.visit_callee(&call.callee);
        let is_metadata = call.callee.is_specific_member_access(HELPERS, "decorateMetadata");
        let outer = self.is_in_metadata;
        self.is_in_metadata |= is_metadata;
        self.visit_arguments(&call.arguments);
        self.is_in_metadata = outer;
    }

    fn visit_tagged_template_expression(&mut self, tagged: &TaggedTemplateExpression<'a>) {
        self.visit_callee(&tagged.tag);
        self.visit_template_literal(&tagged.quasi);
    }
}
