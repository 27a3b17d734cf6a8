//! Prepares a file so that oxc, which has no type checker, applies legacy decorators and records their types as tsc does.

use oxc::{
    allocator::{Allocator, CloneIn},
    ast::ast::{
        ClassBody, ClassElement, Declaration, Expression, ImportDeclarationSpecifier, ImportOrExportKind, Program,
        PropertyDefinitionType, Statement, TSEnumDeclaration, TSType,
    },
    ast_visit::{VisitMut, walk_mut},
    transformer::TransformOptions,
};

/// `is_type` says whether a module exports a name only as a type.
pub fn prepare<'a>(
    allocator: &'a Allocator,
    program: &mut Program<'a>,
    options: &TransformOptions,
    is_type: impl Fn(&str, &str) -> bool,
) {
    Preparer { allocator, options }.visit_program(program);
    if !options.decorator.emit_decorator_metadata {
        return;
    }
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

struct Preparer<'a, 'o> {
    allocator: &'a Allocator,
    options: &'o TransformOptions,
}

impl<'a> VisitMut<'a> for Preparer<'a, '_> {
    /// oxc drops the decorators of an abstract field, and of a static one that becomes an assignment. It also applies them
    /// in the order of the source, while tsc leaves static members until last.
    fn visit_class_body(&mut self, class: &mut ClassBody<'a>) {
        let mut declared = Vec::new();
        for element in &mut class.body {
            let ClassElement::PropertyDefinition(field) = element else { continue };
            if field.decorators.is_empty() {
                continue;
            }
            if field.r#type.is_abstract() {
                (field.r#type, field.declare) = (PropertyDefinitionType::PropertyDefinition, true);
            } else if field.r#static {
                let mut declaration = field.clone_in(self.allocator);
                (declaration.value, declaration.declare) = (None, true);
                declared.push(ClassElement::PropertyDefinition(declaration));
                field.decorators.clear();
            }
        }
        class.body.extend(declared);
        class.body.sort_by_key(|element| match element {
            ClassElement::MethodDefinition(method) if method.r#static && !method.computed => Some(method.span.start),
            ClassElement::PropertyDefinition(field) if field.r#static && field.declare => Some(field.span.start),
            _ => None,
        });
        walk_mut::walk_class_body(self, class);
    }

    /// Makes `Date | null` plain `Date`, since oxc records `Object` for any union that names a class.
    fn visit_ts_type(&mut self, whole: &mut TSType<'a>) {
        let is_present = |part: &TSType<'_>| !matches!(part, TSType::TSNullKeyword(_) | TSType::TSUndefinedKeyword(_));
        if let TSType::TSUnionType(union) = whole
            && !self.options.decorator.strict_null_checks
            && union.types.iter().filter(|part| is_present(part)).count() == 1
            && let Some(index) = union.types.iter().position(is_present)
        {
            *whole = union.types.remove(index);
        }
        walk_mut::walk_ts_type(self, whole);
    }
}
