//! Scission's resources and the rules they obey. Nothing here does I/O.
//!
//! Imports run one way: `wire` → `resource` → `policy` → `value` → `error`, `text`.

mod error;
mod policy;
mod resource;
pub mod text;
mod value;
pub mod wire;

pub use error::{Error, ErrorKind, Result};
pub use policy::{
    broker::{QueueType, subjects_overlap},
    broker_settings::{BrokerEndpoint, BrokerLogin, BrokerSettings},
    caller::caller_network,
    container::ContainerPolicy,
    egress::{AllowedHost, Grant, looks_private},
    internal::{CALL_DEPTH_HEADER, InternalHost, MAX_CALL_DEPTH, STATE_URL},
    limits::{ArchiveLimits, BuildLimits, FunctionLimits, NamespaceLimits, PREPARATION_ALLOWANCE},
    mask::Mask,
    registry::{Registry, RegistryKind},
    registry_links::links_to,
};
pub use resource::{
    auth::{AuthSpec, KeyHashes, KeysState},
    bundle::{MANIFEST_FILE, Manifest, OCI_SCHEME},
    canary::{Canary, CanaryPhase, CanaryShift, CanarySpec, CanaryStatus},
    catalog::{Builder, Builtin, Catalog, Origin, Program, ResolvedEnvironment},
    configuration::{
        CONFIG_MAPS_PATH, CONFIGURATION_HEADER, ConfigMapSpec, Configuration, ConfigurationState, DataKind, DataSpec,
        DataUse, Declared, SECRETS_PATH, SecretSpec,
    },
    cors::CorsConfig,
    environment::{BuildCommand, Environment, EnvironmentSpec, EnvironmentStatus, Image, ImageSettings},
    function::{AWAITED_PACKAGE_ANNOTATION, Function, FunctionSpec, FunctionStatus, KEPT_REVISIONS, PackageUse},
    function_reference::FunctionReference,
    function_variable::{DataSelector, FunctionVariable, KeySelector, ValueSource, VariableSource},
    invocation::{Destination, InvocationMode, InvocationSpec, Retry, RetryPolicy, TopicReference},
    jwt::JwtSpec,
    mqtrigger::{MqTrigger, MqTriggerSpec, MqTriggerStatus},
    object::{API_VERSION, Condition, Metadata, NoStatus, Object, Readiness, Reference, Spec, Truth},
    package::{BuildStatus, GENERATED_ANNOTATION, MAX_STATUS_LOG_BYTES, Package, PackageSpec, PackageStatus},
    pod_spec::{Container, PodSpec, Port, PullSecret},
    rate_limit::{Rate, RateLimit, RateLimitBy},
    revision::{Revision, RevisionSpec, Specialization},
    route::{ANY_METHOD, Claim, Route, RouteSpec, RouteStatus},
    scale::{ExecutionStrategy, Executor, InvokeStrategy},
    sourced_variables::SourcedVariables,
    state::{
        CONTAINER_STATE_TOKEN_PATH, MAX_VALUE_BYTES, RETAIN_STATE_ANNOTATION, STATE_TOKEN_PATH_VARIABLE,
        STATE_URL_VARIABLE, StateSpec, state_token_file,
    },
    streaming::{Streaming, StreamingProtocol},
    timer::{Timer, TimerLease, TimerRun, TimerSpec, TimerStatus},
    token::{Token, TokenSpec},
    tool::{InputSchema, ToolSpec},
    volume::{POD_VOLUMES_PATH, Volume},
};
pub use value::{
    archive::{Archive, Content, MAX_LITERAL_BYTES},
    container_image::ContainerImage,
    diagnostic::{Diagnostic, Failure, Severity},
    digest::{Digest, Hasher},
    format::refuse_newer_format,
    name::{Key, Name},
    period::Period,
    ports::{INTERNAL_CALL_PORT, PLATFORM_PORT, PORT_VARIABLE, RUNTIME_PORT, service_authority},
    quantity::{MAX_WASI_MEMORY_MIB, MIB, Quantity, ResourceList, Resources},
    schedule::Schedule,
    strict::{FieldError, from_json_locating, from_json_strictly, unknown_field},
    template::{PathPattern, Template},
    topic::Topic,
    variable::Variable,
};
pub use wire::{
    invocation::{Fault, FaultKind, LogLine, LogStream, REQUEST_ID_HEADER, TRACE_HEADER, TRACE_STATE_HEADER},
    log_buffer::LogBuffer,
};
