//! Finds the modules that a file imports. Computed specifiers are left for the loader to resolve.

use oxc::{
    ast::ast::{
        CallExpression, ExportAllDeclaration, ExportFromDeclaration, Expression, ImportDeclaration, ImportExpression,
        Program, StringLiteral, TryStatement,
    },
    ast_visit::{Visit, walk},
};
use scission_js_modules::ImportKind;

pub struct Found {
    pub specifier: String,
    pub kind: ImportKind,
    /// Whether the import is inside a `try`, or is followed by `.catch`.
    pub guarded: bool,
    pub offset: usize,
}

/// Returns the program's imports in source order.
pub fn find(program: &Program<'_>) -> Vec<Found> {
    let mut finder = Finder::default();
    finder.visit_program(program);
    finder.found
}

#[derive(Default)]
struct Finder {
    found: Vec<Found>,
    guards: u32,
}

impl Finder {
    fn add(&mut self, specifier: &str, offset: u32, kind: ImportKind) {
        self.found.push(Found { specifier: specifier.into(), kind, guarded: self.guards > 0, offset: offset as usize });
    }

    fn add_static(&mut self, source: &StringLiteral<'_>) {
        self.add(&source.value, source.span.start, ImportKind::Static);
    }

    fn add_if_literal(&mut self, name: &Expression<'_>, kind: ImportKind) {
        match name {
            Expression::StringLiteral(literal) => self.add(&literal.value, literal.span.start, kind),
            Expression::TemplateLiteral(template) => {
                template.single_quasi().into_iter().for_each(|text| self.add(&text, template.span.start, kind));
            }
            _ => {}
        }
    }

    fn guarded(&mut self, visit: impl FnOnce(&mut Self)) {
        self.guards += 1;
        visit(self);
        self.guards -= 1;
    }
}

impl<'a> Visit<'a> for Finder {
    fn visit_import_declaration(&mut self, declaration: &ImportDeclaration<'a>) {
        self.add_static(&declaration.source);
    }

    fn visit_export_all_declaration(&mut self, declaration: &ExportAllDeclaration<'a>) {
        self.add_static(&declaration.source);
    }

    fn visit_export_from_declaration(&mut self, declaration: &ExportFromDeclaration<'a>) {
        self.add_static(&declaration.source);
    }

    fn visit_import_expression(&mut self, import: &ImportExpression<'a>) {
        self.add_if_literal(&import.source, ImportKind::Dynamic);
        walk::walk_import_expression(self, import);
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        if let (true, [name]) = (call.callee.is_specific_id("require"), &call.arguments[..]) {
            name.as_expression().into_iter().for_each(|name| self.add_if_literal(name, ImportKind::Require));
        }
        match &call.callee {
            Expression::StaticMemberExpression(member) if member.property.name == "catch" => {
                self.guarded(|finder| finder.visit_expression(&call.callee));
                self.visit_arguments(&call.arguments);
            }
            _ => walk::walk_call_expression(self, call),
        }
    }

    fn visit_try_statement(&mut self, statement: &TryStatement<'a>) {
        self.guarded(|finder| walk::walk_try_statement(finder, statement));
    }
}
