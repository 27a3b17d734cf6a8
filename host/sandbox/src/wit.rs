//! The host's side of Scission's own interfaces, whose WIT is in the two SDKs.

use scission_model::{Diagnostic, Severity};
use wasmtime::{
    StoreContextMut,
    component::{ComponentExportIndex, ComponentType, Lift, Linker},
};

use crate::{Code, guest::Guest};

pub const LOADER: (&str, &str) = ("scission:runtime/loader@1.0.0", "specialize");
pub const SPARE: (&str, &str) = ("scission:runtime/spare@1.0.0", "warm-up");
pub const SUSPEND: (&str, &str) = ("scission:runtime/snapshots@1.0.0", "suspend");
pub const RESUME: (&str, &str) = (SUSPEND.0, "resume");
pub const REQUESTS: (&str, &str) = ("scission:runtime/requests@1.0.0", "serve");
pub const HTTP_HANDLER: (&str, &str) = ("wasi:http/incoming-handler@0.2.0", "handle");
pub const COMMAND: (&str, &str) = ("wasi:cli/run@0.2.0", "run");

/// Any compatible version of the interface matches.
pub fn find_export(code: &Code, (interface, function): (&str, &str)) -> Option<ComponentExportIndex> {
    code.component.get_export_index(Some(&code.component.get_export_index(None, interface)?), function)
}

#[derive(ComponentType, Lift)]
#[component(record)]
pub struct WitDiagnostic {
    severity: WitSeverity,
    message: String,
    file: String,
    line: u32,
    column: u32,
}

#[derive(Clone, Copy, ComponentType, Lift)]
#[component(enum)]
#[repr(u8)]
#[allow(dead_code, reason = "guests construct the variants")]
pub enum WitSeverity {
    #[component(name = "error")]
    Error,
    #[component(name = "warning")]
    Warning,
}

impl From<WitDiagnostic> for Diagnostic {
    fn from(WitDiagnostic { severity, message, file, line, column }: WitDiagnostic) -> Self {
        let severity = match severity {
            WitSeverity::Error => Severity::Error,
            WitSeverity::Warning => Severity::Warning,
        };
        Self { severity, message, file, line, column, ..Self::default() }
    }
}

pub fn add_builder_imports(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    let report = |mut store: StoreContextMut<'_, Guest>, (diagnostic,): (WitDiagnostic,)| {
        Diagnostic::from(diagnostic).add_to(&mut store.data_mut().diagnostics);
        Ok(())
    };
    linker.instance("scission:builder/diagnostics@1.0.0")?.func_wrap("report", report)
}
