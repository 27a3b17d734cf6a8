//! The settings in tsconfig.json that change what TypeScript means. Each is applied, or else gets a warning.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use oxc::transformer::TransformOptions;
use oxc_resolver::{CompilerOptions, ResolveOptions, ResolverGeneric, TsconfigDiscovery};
use scission_js_modules::{Rooted, is_typescript};

use crate::problem::Problem;

/// With these targets, a class's fields are assigned in its constructor unless the settings say otherwise.
const TARGETS_BEFORE_FIELDS: [&str; 10] =
    ["es3", "es5", "es6", "es2015", "es2016", "es2017", "es2018", "es2019", "es2020", "es2021"];

pub struct Tsconfigs {
    resolver: ResolverGeneric<Rooted>,
    warned: HashSet<(PathBuf, String)>,
}

impl Tsconfigs {
    pub fn new(package: &Path) -> Self {
        let options = ResolveOptions { tsconfig: Some(TsconfigDiscovery::Auto), ..ResolveOptions::default() };
        Self {
            resolver: ResolverGeneric::new_with_file_system(Rooted(package.into()), options),
            warned: HashSet::new(),
        }
    }

    /// Returns the options that a file's tsconfig.json asks for.
    pub fn options_for(&mut self, id: &str) -> TransformOptions {
        let mut options = TransformOptions::default();
        if !is_typescript(id) {
            return options;
        }
        let tsconfig = match self.resolver.find_tsconfig(Path::new("/").join(id)) {
            Ok(Some(tsconfig)) => tsconfig,
            Ok(None) => return options,
            Err(error) => {
                self.warn(Path::new(""), format!("tsconfig.json is not valid, so its settings are ignored: {error}"));
                return options;
            }
        };
        for diagnostic in tsconfig.diagnostics() {
            let fix = "copy any that change the output, such as target, into this file";
            self.warn(tsconfig.path(), format!("inherited settings are ignored ({}); {fix}", diagnostic.error));
        }
        let settings = &tsconfig.compiler_options;
        for name in ignored(settings) {
            self.warn(tsconfig.path(), format!("{name} is ignored; imports resolve as they do in Node"));
        }
        let is_old = |target: &str| TARGETS_BEFORE_FIELDS.iter().any(|old| old.eq_ignore_ascii_case(target));
        let defines_fields =
            settings.use_define_for_class_fields.unwrap_or(!settings.target.as_deref().is_some_and(is_old));
        options.assumptions.set_public_class_fields = !defines_fields;
        options.typescript.remove_class_fields_without_initializer = !defines_fields;
        options.typescript.only_remove_type_imports =
            settings.verbatim_module_syntax.or(settings.preserve_value_imports).unwrap_or(false);
        options
    }

    fn warn(&mut self, path: &Path, message: String) {
        if self.warned.insert((path.into(), message.clone())) {
            Problem::at(path.to_string_lossy().trim_start_matches('/'), (0, 0), message).report_warning();
        }
    }
}

fn ignored(settings: &CompilerOptions) -> Vec<&'static str> {
    let all = [
        ("baseUrl", settings.base_url.is_some()),
        ("paths", settings.paths.is_some()),
        ("rootDirs", settings.root_dirs.is_some()),
        ("moduleSuffixes", settings.module_suffixes.is_some()),
        ("customConditions", settings.custom_conditions.is_some()),
        ("importsNotUsedAsValues", settings.imports_not_used_as_values.as_deref().is_some_and(|how| how != "remove")),
    ];
    all.into_iter().filter(|(_, is_set)| *is_set).map(|(name, _)| name).collect()
}
