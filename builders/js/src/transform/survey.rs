//! What must be known of all the TypeScript files before any one is compiled.

use oxc::{
    ast::ast::{
        ArrowFunctionExpression, AwaitExpression, Declaration, ExportDeclaration, ForOfStatement, Function,
        ImportDeclaration, ImportMeta, Program,
    },
    ast_visit::{Visit, walk},
    semantic::ScopeFlags,
};

#[derive(Default)]
pub struct Survey {
    /// Whether the file has what only an ES module can: `import.meta`, an `await` at its top level, or an import of a file
    /// that may have one.
    pub needs_es_module: bool,
    pub exported_types: Vec<String>,
    pub exported_values: Vec<String>,
    function_depth: u32,
}

impl Survey {
    pub fn of(program: &Program<'_>) -> Self {
        let mut survey = Self::default();
        survey.visit_program(program);
        survey
    }
}

impl<'a> Visit<'a> for Survey {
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
        self.needs_es_module |= self.function_depth == 0;
        walk::walk_await_expression(self, awaited);
    }

    fn visit_for_of_statement(&mut self, statement: &ForOfStatement<'a>) {
        self.needs_es_module |= statement.r#await && self.function_depth == 0;
        walk::walk_for_of_statement(self, statement);
    }

    fn visit_import_meta(&mut self, _: &ImportMeta) {
        self.needs_es_module = true;
    }

    fn visit_import_declaration(&mut self, import: &ImportDeclaration<'a>) {
        let source = &import.source.value;
        self.needs_es_module |= import.import_kind.is_value() && (source.ends_with(".mjs") || source.ends_with(".mts"));
    }

    fn visit_export_declaration(&mut self, export: &ExportDeclaration<'a>) {
        let names = super::bindings_of(&export.declaration).into_iter().map(|id| id.name.to_string());
        match export.declaration {
            Declaration::TSInterfaceDeclaration(_) | Declaration::TSTypeAliasDeclaration(_) => {
                self.exported_types.extend(names)
            }
            _ => self.exported_values.extend(names),
        }
        walk::walk_export_declaration(self, export);
    }
}
