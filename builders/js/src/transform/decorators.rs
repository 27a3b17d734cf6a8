//! Rewrites standard decorators and `accessor` fields, which neither oxc's transformer nor QuickJS has, as calls to the
//! library's `internal/decorators.js`. Each decorator's expression stays where it is, inside a computed key, so it is
//! evaluated at the right time and in the right scope.

use oxc::{
    ast::ast::{
        Class, ClassElement, Decorator, ExportDeclaration, ExportDefaultDeclaration, ExportDefaultDeclarationKind,
        Expression, FormalParameter, MethodDefinitionKind, Program, PropertyKey, VariableDeclarator,
    },
    ast_visit::{Visit, walk},
    span::{GetSpan, Span},
};

use super::{
    HELPERS,
    edits::{Edits, quote},
};

/// Where a class stands, which decides how it is named and bound.
enum Place {
    Exported { start: u32 },
    Default { start: u32 },
    Variable(String),
}

struct Rewriter<'s> {
    source: &'s str,
    edits: Edits,
    /// The class that comes next, by its span, and where it stands.
    place: Option<(Span, Place)>,
    first_on_parameter: Option<u32>,
}

/// Fails with the position of a parameter's decorator, which only the legacy form allows.
pub fn rewrite(program: &Program<'_>) -> Result<Edits, u32> {
    let mut rewriter =
        Rewriter { source: program.source_text, edits: Edits::default(), place: None, first_on_parameter: None };
    rewriter.visit_program(program);
    rewriter.first_on_parameter.map_or(Ok(rewriter.edits), Err)
}

/// What the kinds of class element have in common.
struct Member<'m, 'a> {
    kind: &'static str,
    span: Span,
    decorators: &'m [Decorator<'a>],
    key: &'m PropertyKey<'a>,
    is_computed: bool,
    is_static: bool,
    value: Option<Span>,
}

impl<'m, 'a> Member<'m, 'a> {
    /// Returns `None` if the element needs no rewriting.
    fn of(element: &'m ClassElement<'a>) -> Option<Self> {
        let (kind, decorators, value) = match element {
            ClassElement::MethodDefinition(method) => match method.kind {
                MethodDefinitionKind::Get => ("getter", &method.decorators, None),
                MethodDefinitionKind::Set => ("setter", &method.decorators, None),
                _ => ("method", &method.decorators, None),
            },
            ClassElement::PropertyDefinition(field) => ("field", &field.decorators, field.value.as_ref()),
            ClassElement::AccessorProperty(field) if !field.r#type.is_abstract() => {
                ("accessor", &field.decorators, field.value.as_ref())
            }
            _ => return None,
        };
        (kind == "accessor" || !decorators.is_empty()).then_some(Self {
            kind,
            span: element.span(),
            decorators,
            key: element.property_key()?,
            is_computed: element.computed(),
            is_static: element.r#static(),
            value: value.map(GetSpan::span),
        })
    }
}

impl Rewriter<'_> {
    /// Makes the decorators the items of a list, and returns where the last one ends.
    fn list(&mut self, decorators: &[Decorator<'_>], mut end: u32) -> u32 {
        for (index, decorator) in decorators.iter().enumerate() {
            let span = decorator.expression.span();
            // A decorator that is a property is called as a method.
            let is_method = decorator.expression.is_member_expression();
            let opening =
                format!("{}{}", if index > 0 { ", " } else { "" }, if is_method { "(...all$) => " } else { "" });
            self.edits.replace(end, span.start, opening);
            if is_method {
                self.edits.insert(span.end, "(...all$)");
            }
            end = span.end;
        }
        end
    }

    fn rewrite_class(&mut self, class: &Class<'_>, members: &[Member<'_, '_>], place: Option<Place>) {
        let (state, own) = (format!("_decorators${}", class.span.start), format!("_class${}", class.span.start));
        let id = class.id.as_ref().map(|id| id.name.as_str());
        let (start, opening, closing, name) = match (&place, id) {
            (Some(Place::Exported { start }), Some(id)) => (*start, format!("export let {id} = "), ";".into(), id),
            (Some(Place::Default { start }), Some(id)) => {
                (*start, format!("let {id} = "), format!("; export {{ {id} as default }};"), id)
            }
            (Some(Place::Default { start }), None) => (*start, "export default ".into(), ";".into(), "default"),
            (_, Some(id)) if class.is_declaration() => (class.span.start, format!("let {id} = "), ";".into(), id),
            (Some(Place::Variable(name)), None) => (class.span.start, "(".into(), ")".into(), name.as_str()),
            _ => (class.span.start, "(".into(), ")".into(), id.unwrap_or_default()),
        };
        let start = class.decorators.first().map_or(start, |first| start.min(first.span.start));
        // Inside the class, its name means what the decorators return.
        let binding = id.unwrap_or("_decorated$");
        self.edits.insert(start, format!("{opening}(({state} = {HELPERS}.decorators(["));
        let end = self.list(&class.decorators, start);
        let keyword_end =
            || self.source[end as usize..].find("class").map_or(end, |at| end + (at + "class".len()) as u32);
        let modifier = if class.r#abstract { "abstract " } else { "" };
        let head = format!("]), {binding} = undefined) => {{ {modifier}class {own} ");
        self.edits.replace(end, class.id.as_ref().map_or_else(keyword_end, |id| id.span.end), head);
        let mut first = format!("static {{ {binding} = {state}.apply(this, {}); }}", quote(name));
        if members.iter().any(|member| !member.is_static && !matches!(member.kind, "field" | "accessor")) {
            first += &format!(" #initialize$ = {state}.initialize(this);");
        }
        self.edits.insert(class.body.span.start + 1, first);
        for (index, member) in members.iter().enumerate() {
            self.rewrite_member(member, &state, index);
        }
        let last = format!("; static {{ {state}.finish(); }} }} return {binding}; }})(){closing}");
        self.edits.replace(class.body.span.end - 1, class.body.span.end, last);
    }

    fn rewrite_member(&mut self, member: &Member<'_, '_>, state: &str, index: usize) {
        let Member { kind, span, decorators, key, is_computed, is_static, .. } = *member;
        let (key_span, modifier) = (key.span(), if is_static { "static " } else { "" });
        let private = key.private_name().map(|name| format!("#{name}"));
        let name = private.clone().or(key.static_name().filter(|_| !is_computed).map(Into::into));
        let access = private.as_ref().map(|name| {
            format!(
                "{{ has: (it) => {name} in it, get: (it) => it.{name}, set: (it, value) => {{ it.{name} = value; }} }}"
            )
        });
        let start = decorators.first().map_or(span.start, |first| span.start.min(first.span.start));
        self.edits.insert(start, format!("; static [{state}.add(\"{kind}\", {is_static}, ["));
        let end = self.list(decorators, start);
        let name = name.map_or("undefined".into(), |name| quote(&name));
        let mut added = format!("], {name}, {})]() {{}} ", access.as_deref().unwrap_or("undefined"));

        // A private function is defined under a symbol, where it can be read, and its name passes calls on to its replacement.
        let (key_of, decorated) = (format!("[{state}.keyOf({index})]"), format!("{state}.descriptor({index})"));
        if let Some(name) = &private {
            let getter = format!("{modifier}get {name}() {{ return {decorated}.get.call(this); }} ");
            let setter = format!("{modifier}set {name}(value) {{ {decorated}.set.call(this, value); }} ");
            added += &match kind {
                "method" => format!("{modifier}get {name}() {{ return {decorated}.value; }} "),
                "getter" => getter,
                "setter" => setter,
                "accessor" => getter + &setter,
                _ => String::new(),
            };
        }
        match kind {
            "accessor" => {
                self.edits.replace(
                    end,
                    key_span.start,
                    format!("{added}{modifier}get {}", if is_computed { "[" } else { "" }),
                );
            }
            _ => self.edits.insert(end, added),
        }
        if is_computed {
            self.edits.insert(key_span.start, format!("{state}.setKey({index}, "));
            self.edits.insert(key_span.end, ")");
        } else if private.is_some() && kind != "field" {
            self.edits.replace(key_span.start, key_span.end, &key_of);
        }

        let storage = format!("#storage${index}");
        let mut opening = match kind {
            "field" => String::new(),
            "accessor" => format!(
                "() {{ return this.{storage}; }} {modifier}set {key_of}(value) {{ this.{storage} = value; }} {modifier}{storage}"
            ),
            _ => return,
        };
        opening = format!("{}{opening} = {state}.initialValue({index}, this, ", if is_computed { "]" } else { "" });
        let closing = format!("); {modifier}#defined${index} = {state}.defined({index}, this);");
        match member.value {
            Some(value) => {
                self.edits.replace(key_span.end, value.start, opening);
                self.edits.replace(value.end, span.end, closing);
            }
            None => self.edits.replace(key_span.end, span.end, format!("{opening}undefined{closing}")),
        }
    }
}

impl<'a> Visit<'a> for Rewriter<'_> {
    fn visit_class(&mut self, class: &Class<'a>) {
        let place = self.place.take().filter(|(span, _)| *span == class.span).map(|(_, place)| place);
        let members: Vec<_> = class.body.body.iter().filter_map(Member::of).collect();
        let needs_rewriting = !class.decorators.is_empty() || !members.is_empty();
        if needs_rewriting && !class.declare {
            self.rewrite_class(class, &members, place);
        }
        walk::walk_class(self, class);
    }

    fn visit_export_declaration(&mut self, export: &ExportDeclaration<'a>) {
        self.place = Some((export.declaration.span(), Place::Exported { start: export.span.start }));
        walk::walk_export_declaration(self, export);
    }

    fn visit_export_default_declaration(&mut self, export: &ExportDefaultDeclaration<'a>) {
        if let ExportDefaultDeclarationKind::ClassDeclaration(class) = &export.declaration {
            self.place = Some((class.span, Place::Default { start: export.span.start }));
        }
        walk::walk_export_default_declaration(self, export);
    }

    fn visit_variable_declarator(&mut self, variable: &VariableDeclarator<'a>) {
        if let (Some(name), Some(Expression::ClassExpression(class))) =
            (variable.id.get_identifier_name(), &variable.init)
        {
            self.place = Some((class.span, Place::Variable(name.to_string())));
        }
        walk::walk_variable_declarator(self, variable);
    }

    fn visit_formal_parameter(&mut self, parameter: &FormalParameter<'a>) {
        self.first_on_parameter =
            self.first_on_parameter.or(parameter.decorators.first().map(|first| first.span.start));
        walk::walk_formal_parameter(self, parameter);
    }
}
