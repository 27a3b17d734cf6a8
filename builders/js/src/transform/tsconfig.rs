//! The settings in tsconfig.json that change what TypeScript means. Each is applied, or else gets a warning.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use oxc::transformer::{HelperLoaderMode, JsxRuntime, TransformOptions};
use oxc_resolver::{CompilerOptions, ExtendsField, ResolveOptions, ResolverGeneric, TsConfig, TsconfigDiscovery};
use scission_js_modules::{Rooted, decode_source, package_of};

use crate::problem::Problem;

/// With these targets, a class's fields are assigned in its constructor unless the settings say otherwise.
const TARGETS_BEFORE_FIELDS: [&str; 10] =
    ["es3", "es5", "es6", "es2015", "es2016", "es2017", "es2018", "es2019", "es2020", "es2021"];

pub struct Settings {
    /// Where the tsconfig.json is, or empty if there is none.
    pub path: PathBuf,
    pub options: TransformOptions,
    /// Whether imports and exports become CommonJS.
    pub is_common_js: bool,
}

pub struct Tsconfigs {
    package: PathBuf,
    resolver: ResolverGeneric<Rooted>,
    warned: HashSet<(PathBuf, String)>,
}

impl Tsconfigs {
    pub fn new(package: &Path) -> Self {
        let options = ResolveOptions { tsconfig: Some(TsconfigDiscovery::Auto), ..ResolveOptions::default() };
        Self {
            package: package.into(),
            resolver: ResolverGeneric::new_with_file_system(Rooted(package.into()), options),
            warned: HashSet::new(),
        }
    }

    /// Returns what a file's tsconfig.json asks for.
    pub fn settings_for(&mut self, id: &str) -> Settings {
        let tsconfig = self.resolver.find_tsconfig(Path::new("/").join(id)).unwrap_or_else(|error| {
            self.warn(Path::new(""), format!("tsconfig.json is not valid, so its settings are ignored: {error}"));
            None
        });
        if let Some(tsconfig) = &tsconfig {
            self.warn_of_ignored(tsconfig);
        }
        let defaults = CompilerOptions::default();
        let settings = tsconfig.as_ref().map_or(&defaults, |tsconfig| &tsconfig.compiler_options);
        let path = tsconfig.as_ref().map(|tsconfig| tsconfig.path().into()).unwrap_or_default();
        Settings { path, options: transform_options(settings), is_common_js: self.is_common_js(id, settings) }
    }

    fn is_common_js(&self, id: &str, settings: &CompilerOptions) -> bool {
        let module = settings.module.as_deref().unwrap_or_default().to_ascii_lowercase();
        match id.rsplit('.').next() {
            Some("cts") => true,
            Some("mts") => false,
            _ => (module == "commonjs" || module.starts_with("node")) && !self.is_in_es_package(id),
        }
    }

    fn is_in_es_package(&self, id: &str) -> bool {
        let mut directories = Path::new(id).ancestors().skip(1);
        let manifest =
            directories.find_map(|directory| fs::read(self.package.join(directory).join("package.json")).ok());
        let manifest = serde_json::from_str::<serde_json::Value>(&decode_source(&manifest.unwrap_or_default()));
        manifest.is_ok_and(|manifest| manifest["type"] == "module")
    }

    fn warn_of_ignored(&mut self, tsconfig: &TsConfig) {
        for diagnostic in tsconfig.diagnostics() {
            let fix = "copy any that change the output, such as target, into this file";
            self.warn(tsconfig.path(), format!("inherited settings are ignored ({}); {fix}", diagnostic.error));
        }
        let settings = &tsconfig.compiler_options;
        let ignored = [
            ("moduleSuffixes", settings.module_suffixes.is_some()),
            ("customConditions", settings.custom_conditions.is_some()),
            (
                "importsNotUsedAsValues",
                settings.imports_not_used_as_values.as_deref().is_some_and(|how| how != "remove"),
            ),
        ];
        for (name, _) in ignored.into_iter().filter(|(_, is_set)| *is_set) {
            self.warn(tsconfig.path(), format!("{name} is ignored; imports resolve as they do in Node"));
        }
    }

    fn warn(&mut self, path: &Path, message: String) {
        if self.warned.insert((path.into(), message.clone())) {
            Problem::at(path.to_string_lossy().trim_start_matches('/'), (0, 0), message).report_warning();
        }
    }
}

fn transform_options(settings: &CompilerOptions) -> TransformOptions {
    let mut options = TransformOptions::default();
    options.helper_loader.mode = HelperLoaderMode::External;
    let is_old = |target: &str| TARGETS_BEFORE_FIELDS.iter().any(|old| old.eq_ignore_ascii_case(target));
    let defines_fields =
        settings.use_define_for_class_fields.unwrap_or(!settings.target.as_deref().is_some_and(is_old));
    options.assumptions.set_public_class_fields = !defines_fields;
    options.typescript.remove_class_fields_without_initializer = !defines_fields;
    options.typescript.only_remove_type_imports =
        settings.verbatim_module_syntax.or(settings.preserve_value_imports).unwrap_or(false);

    options.decorator.legacy = settings.experimental_decorators == Some(true);
    options.decorator.emit_decorator_metadata =
        options.decorator.legacy && settings.emit_decorator_metadata == Some(true);
    options.decorator.strict_null_checks = settings.strict_null_checks.or(settings.strict).unwrap_or(false);

    let is_classic = match settings.jsx.as_deref().map(str::to_ascii_lowercase).as_deref() {
        Some("react") => true,
        Some("react-jsx" | "react-jsxdev") => false,
        _ => settings.jsx_factory.is_some(),
    };
    options.jsx.throw_if_namespace = false;
    options.jsx.display_name_plugin = false;
    if is_classic {
        options.jsx.runtime = JsxRuntime::Classic;
        options.jsx.pragma.clone_from(&settings.jsx_factory);
        options.jsx.pragma_frag.clone_from(&settings.jsx_fragment_factory);
        // These keep the imports that only JSX uses.
        settings.jsx_factory.iter().for_each(|name| options.typescript.jsx_pragma = name.clone().into());
        settings.jsx_fragment_factory.iter().for_each(|name| options.typescript.jsx_pragma_frag = name.clone().into());
    } else {
        options.jsx.import_source.clone_from(&settings.jsx_import_source);
    }
    options
}

/// The packages whose settings a directory's tsconfig.json extends.
pub fn extended_packages(directory: &Path) -> Vec<String> {
    let path = directory.join("tsconfig.json");
    let text = decode_source(&fs::read(&path).unwrap_or_default());
    let specifiers = match TsConfig::parse(true, &path, &path, text).ok().and_then(|tsconfig| tsconfig.extends) {
        Some(ExtendsField::Single(one)) => vec![one],
        Some(ExtendsField::Multiple(all)) => all,
        None => Vec::new(),
    };
    let package = |specifier: &String| Some(package_of(&format!("node_modules/{specifier}"))?.1.to_owned());
    specifiers.iter().filter_map(package).collect()
}
