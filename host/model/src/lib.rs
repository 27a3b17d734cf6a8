//! Scission's resources and the rules they obey. Nothing here does I/O.

mod archive;
mod bundle;
mod catalog;
mod container;
mod diagnostic;
mod digest;
mod egress;
mod environment;
mod error;
mod format;
mod function;
mod invocation;
mod limits;
mod log_buffer;
mod name;
mod object;
mod package;
mod quantity;
mod registry;
mod revision;
mod route;
mod scale;
mod strict;
mod template;
pub mod text;
pub mod wire;

pub use archive::{Archive, Content, MAX_LITERAL_BYTES};
pub use bundle::{MANIFEST_FILE, Manifest};
pub use catalog::{Builder, Builtin, Catalog, Origin, Program, ResolvedEnvironment};
pub use container::{
    Container, ContainerImage, ContainerPolicy, PLATFORM_PORT, PodSpec, Port, PullSecret, RUNTIME_PORT,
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
pub use invocation::{Fault, FaultKind, LogLine, LogStream, REQUEST_ID_HEADER};
pub use limits::{ArchiveLimits, BuildLimits, FunctionLimits, MIB};
pub use log_buffer::LogBuffer;
pub use name::{Key, Name};
pub use object::{API_VERSION, Condition, Metadata, Object, Readiness, Reference, Spec, Truth};
pub use package::{BuildStatus, GENERATED_ANNOTATION, MAX_STATUS_LOG_BYTES, Package, PackageSpec, PackageStatus};
pub use quantity::{Quantity, ResourceList, Resources};
pub use registry::{Registry, RegistryKind};
pub use revision::{Revision, RevisionSpec, Specialization};
pub use route::{Claim, FunctionReference, Route, RouteSpec, RouteStatus};
pub use scale::{ExecutionStrategy, Executor, InvokeStrategy};
pub use strict::from_json_strictly;
pub use template::{PathPattern, Template};
