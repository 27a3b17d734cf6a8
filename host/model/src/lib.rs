//! Scission's resources and the rules they obey. Nothing here does I/O.

mod archive;
mod bundle;
mod catalog;
mod configuration;
mod container;
mod diagnostic;
mod digest;
mod egress;
mod environment;
mod error;
mod format;
mod function;
mod function_reference;
mod internal;
mod invocation;
mod limits;
mod log_buffer;
mod mask;
mod name;
mod object;
mod package;
mod quantity;
mod registry;
mod revision;
mod route;
mod scale;
mod schedule;
mod strict;
mod template;
pub mod text;
mod timer;
mod token;
mod volume;
pub mod wire;

pub use archive::{Archive, Content, MAX_LITERAL_BYTES};
pub use bundle::{MANIFEST_FILE, Manifest, OCI_SCHEME};
pub use catalog::{Builder, Builtin, Catalog, Origin, Program, ResolvedEnvironment};
pub use configuration::{
    CONFIG_MAPS_PATH, CONFIGURATION_HEADER, ConfigMapSpec, Configuration, ConfigurationState, DataSpec, DataUse,
    Declared, SECRETS_PATH, SecretSpec,
};
pub use container::{
    Container, ContainerImage, ContainerPolicy, NEIGHBOURS_PORT, PLATFORM_PORT, PodSpec, Port, PullSecret,
    RUNTIME_PORT, service_authority,
};
pub use diagnostic::{Diagnostic, Failure, Severity};
pub use digest::{Digest, Hasher};
pub use egress::{AllowedHost, Grant};
pub use environment::{BuildCommand, Environment, EnvironmentSpec, EnvironmentStatus, Image, ImageSettings};
pub use error::{Error, ErrorKind, Result};
pub use format::refuse_newer_format;
pub use function::{
    AWAITED_PACKAGE_ANNOTATION, Function, FunctionSpec, FunctionStatus, KEPT_REVISIONS, PackageUse, Variable,
};
pub use function_reference::FunctionReference;
pub use internal::{CALL_DEPTH_HEADER, InternalHost, MAX_CALL_DEPTH};
pub use invocation::{Fault, FaultKind, LogLine, LogStream, REQUEST_ID_HEADER, TRACE_HEADER, TRACE_STATE_HEADER};
pub use limits::{ArchiveLimits, BuildLimits, FunctionLimits, MIB, NamespaceLimits};
pub use log_buffer::LogBuffer;
pub use mask::Mask;
pub use name::{Key, Name};
pub use object::{API_VERSION, Condition, Metadata, NoStatus, Object, Readiness, Reference, Spec, Truth};
pub use package::{BuildStatus, GENERATED_ANNOTATION, MAX_STATUS_LOG_BYTES, Package, PackageSpec, PackageStatus};
pub use quantity::{MAX_WASI_MEMORY_MIB, Quantity, ResourceList, Resources};
pub use registry::{Registry, RegistryKind};
pub use revision::{Revision, RevisionSpec, Specialization};
pub use route::{Claim, Route, RouteSpec, RouteStatus};
pub use scale::{ExecutionStrategy, Executor, InvokeStrategy};
pub use schedule::Schedule;
pub use strict::{Misread, from_json_locating, from_json_strictly, unknown_field};
pub use template::{PathPattern, Template};
pub use timer::{Timer, TimerLease, TimerRun, TimerSpec, TimerStatus};
pub use token::{Token, TokenSpec};
pub use volume::{POD_VOLUMES_PATH, Volume};
