//! Bindings for what a loader may export. Each interface is optional, so each is looked up by itself.

use scission_model::{Diagnostic, Severity};

pub use self::exports::scission::runtime::{loader, requests, snapshots, spare};

wasmtime::component::bindgen!({
    path: "../../runtimes/sdk/wit",
    inline: "
        package scission:host;
        world any-loader {
            include scission:runtime/resumable-runtime@1.0.0;
            export scission:runtime/requests@1.0.0;
        }
    ",
    exports: { default: async },
});

pub mod concurrent {
    pub use self::exports::scission::concurrent::server::{Abilities, Guest, GuestIndices};

    wasmtime::component::bindgen!({
        path: "../../runtimes/sdk/wit-concurrent",
        interfaces: "export scission:concurrent/server@1.0.0;",
        exports: { default: async },
    });
}

impl From<loader::Diagnostic> for Diagnostic {
    fn from(loader::Diagnostic { severity, message, file, line, column }: loader::Diagnostic) -> Self {
        let severity = match severity {
            loader::Severity::Error => Severity::Error,
            loader::Severity::Warning => Severity::Warning,
        };
        Self { severity, message, file, line, column, ..Self::default() }
    }
}
