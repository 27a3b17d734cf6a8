//! Prepares a file so that oxc, which has no type checker, records the same types for legacy decorators as tsc.

use oxc::{
    ast::ast::{
        Declaration, Expression, ImportDeclarationSpecifier, ImportOrExportKind, Program, Statement, TSEnumDeclaration,
        TSType,
    },
    ast_visit::{VisitMut, walk_mut},
};

/// `is_type` says whether a module exports a name only as a type.
pub fn prepare(program: &mut Program<'_>, has_strict_nulls: bool, is_type: impl Fn(&str, &str) -> bool) {
    for statement in &mut program.body {
        let Statement::ImportDeclaration(import) = statement else { continue };
        let source = import.source.value;
        for specifier in import.specifiers.iter_mut().flatten() {
            // Metadata would otherwise keep the import, and with it a cycle that tsc's output does not have.
            if let ImportDeclarationSpecifier::ImportSpecifier(named) = specifier
                && is_type(&source, &named.imported.name())
            {
                named.import_kind = ImportOrExportKind::Type;
            }
        }
    }
    // Metadata reads an enum when the class is defined, though the enum may come after the class.
    program.body.sort_by_key(|statement| !enum_of(statement).is_some_and(is_constant));
    if !has_strict_nulls {
        NullRemover.visit_program(program);
    }
}

fn enum_of<'s, 'a>(statement: &'s Statement<'a>) -> Option<&'s TSEnumDeclaration<'a>> {
    let declaration = match statement {
        Statement::ExportDeclaration(export) => &export.declaration,
        other => other.as_declaration()?,
    };
    if let Declaration::TSEnumDeclaration(declaration) = declaration { Some(declaration) } else { None }
}

fn is_constant(declaration: &TSEnumDeclaration<'_>) -> bool {
    declaration.body.members.iter().all(|member| member.initializer.as_ref().is_none_or(Expression::is_literal))
}

/// Makes `Date | null` plain `Date`, since oxc records `Object` for any union that names a class.
struct NullRemover;

impl<'a> VisitMut<'a> for NullRemover {
    fn visit_ts_type(&mut self, whole: &mut TSType<'a>) {
        let is_present = |part: &TSType<'_>| !matches!(part, TSType::TSNullKeyword(_) | TSType::TSUndefinedKeyword(_));
        if let TSType::TSUnionType(union) = whole
            && union.types.iter().filter(|part| is_present(part)).count() == 1
            && let Some(index) = union.types.iter().position(is_present)
        {
            *whole = union.types.remove(index);
        }
        walk_mut::walk_ts_type(self, whole);
    }
}
