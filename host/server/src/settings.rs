//! The limits that an operator sets.

use std::{net::IpAddr, time::Duration};

use clap::{Args, FromArgMatches, value_parser};
use ipnet::IpNet;
use scission_api::ClientLimits;
use scission_model::{ArchiveLimits, BuildLimits, FunctionLimits, MIB, Name, NamespaceLimits};
use scission_router::RouterSettings;
use scission_sandbox::{CompileLimits, system};
use scission_state::Limits as StateLimits;
use scission_worker::{Capacity, Confinement};

/// Each instance reserves 4 GiB of address space, and a process has only 128 TiB.
const MAX_DEFAULT_INSTANCES: u64 = 20_000;
/// An instance maps its memory, its stack, their guard pages, and its snapshot.
const MAPPINGS_PER_INSTANCE: u64 = 14;
/// An instance holds its preopened directories, and a few files.
const DESCRIPTORS_PER_INSTANCE: u64 = 5;
/// An idle connection takes about 20 KiB, so this many take 1 GiB.
const MAX_DEFAULT_CONNECTIONS: u64 = 50_000;
/// The upper bound of size flags. It is far above any real size, and cannot overflow when converted to bytes.
const MAX_MIB: u64 = 1 << 30;

fn parse_network(text: &str) -> Result<IpNet, &'static str> {
    let network = text.trim().parse().or_else(|_| text.trim().parse::<IpAddr>().map(IpNet::from));
    network.map_err(|_| "give an address or a range, such as 10.0.0.7 or 10.0.0.0/8")
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Limits")]
pub struct Settings {
    /// The namespaces that may claim hosts and catch-all paths, besides the default namespace
    #[arg(long, value_delimiter = ',', value_name = "NAMESPACE")]
    grant_hosts: Vec<Name>,
    /// The proxies, by address or range, whose X-Forwarded-For says which caller a rate limit counts
    #[arg(long, value_delimiter = ',', value_parser = parse_network, value_name = "CIDR")]
    trusted_proxies: Vec<IpNet>,
    /// The largest request body
    #[arg(long, default_value_t = 32, value_parser = value_parser!(u64).range(1..=MAX_MIB), value_name = "MIB")]
    max_body_mib: u64,
    /// The largest archive, zipped
    #[arg(long, default_value_t = ArchiveLimits::DEFAULT.zipped_bytes / MIB, value_parser = value_parser!(u64).range(1..=MAX_MIB), value_name = "MIB")]
    max_archive_mib: u64,
    /// The largest archive, unzipped
    #[arg(long, default_value_t = ArchiveLimits::DEFAULT.unzipped_bytes / MIB, value_parser = value_parser!(u64).range(1..=MAX_MIB), value_name = "MIB")]
    max_unzipped_mib: u64,
    /// The most entries in an archive
    #[arg(long, default_value_t = ArchiveLimits::DEFAULT.entries, value_name = "COUNT")]
    max_archive_entries: u64,
    /// The --maxmemory of functions that do not set one
    #[arg(long, default_value_t = FunctionLimits::DEFAULT.memory_bytes / MIB, value_parser = value_parser!(u64).range(1..=4096), value_name = "MIB")]
    default_maxmemory: u64,
    /// The --maxcpu of functions that do not set one [default: no limit]
    #[arg(long, value_parser = value_parser!(u32).range(1..), value_name = "MILLICORES")]
    default_maxcpu: Option<u32>,
    /// The --fntimeout of functions that do not set one
    #[arg(long, default_value_t = FunctionLimits::DEFAULT.timeout_seconds, value_parser = value_parser!(u32).range(1..), value_name = "SECONDS")]
    default_fntimeout: u32,
    /// The --idletimeout of functions that do not set one
    #[arg(long, default_value_t = FunctionLimits::DEFAULT.idle_seconds, value_name = "SECONDS")]
    default_idletimeout: u32,
    /// The --concurrency of functions that do not set one
    #[arg(long, default_value_t = FunctionLimits::DEFAULT.concurrency, value_parser = value_parser!(u32).range(1..), value_name = "REQUESTS")]
    default_concurrency: u32,
    /// The most function instances at once [default: as memory, open files and memory mappings allow]
    #[arg(long, value_parser = value_parser!(u32).range(1..=1_000_000), value_name = "COUNT")]
    max_instances: Option<u32>,
    /// Memory for all function instances together [default: half of the machine's]
    #[arg(long, value_parser = value_parser!(u64).range(1..=MAX_MIB), value_name = "MIB")]
    instance_memory_mib: Option<u64>,
    /// How long a builder may run
    #[arg(long, default_value_t = BuildLimits::DEFAULT.timeout_seconds, value_parser = value_parser!(u32).range(1..), value_name = "SECONDS")]
    build_timeout: u32,
    /// Memory for each builder
    #[arg(long, default_value_t = BuildLimits::DEFAULT.memory_bytes / MIB, value_parser = value_parser!(u64).range(1..=MAX_MIB), value_name = "MIB")]
    build_memory_mib: u64,
    /// How much of a build's output is kept, from its start and its end
    #[arg(long, default_value_t = BuildLimits::DEFAULT.log_bytes / 1024, value_parser = value_parser!(u64).range(1..=MAX_MIB), value_name = "KIB")]
    build_log_kib: u64,
    /// The most builds at once
    #[arg(long, default_value_t = 4, value_parser = value_parser!(u16).range(1..), value_name = "COUNT")]
    pub max_builds: u16,
    /// Disk for each build: its source, its output, its /tmp and its cache
    #[arg(long, default_value_t = BuildLimits::DEFAULT.disk_bytes / MIB, value_parser = value_parser!(u64).range(1..=MAX_MIB), value_name = "MIB")]
    build_disk_mib: u64,
    /// How long compiling one module may take
    #[arg(long, default_value_t = CompileLimits::DEFAULT.seconds, value_parser = value_parser!(u32).range(1..), value_name = "SECONDS")]
    compile_timeout: u32,
    /// Memory for compiling one module
    #[arg(long, default_value_t = CompileLimits::DEFAULT.memory_mib, value_parser = value_parser!(u64).range(1..=MAX_MIB), value_name = "MIB")]
    compile_memory_mib: u64,
    /// The size limit of each instance's /tmp
    #[arg(long, default_value_t = 64, value_parser = value_parser!(u64).range(1..=MAX_MIB), value_name = "MIB")]
    max_tmp_mib: u64,
    /// Disk for unpacked packages, snapshots and builders' caches together; past this, unused ones are deleted
    #[arg(long, default_value_t = 8192, value_parser = value_parser!(u64).range(1..=MAX_MIB), value_name = "MIB")]
    max_cache_mib: u64,
    /// The server's memory limit; past this, it stops guests and refuses requests [default: 85% of the machine's]
    #[arg(long, value_parser = value_parser!(u64).range(1..=MAX_MIB), value_name = "MIB")]
    max_memory_mib: Option<u64>,
    /// How long a client may stall while it sends a request or reads a response, or be silent between two requests
    #[arg(long, default_value_t = 75, value_parser = value_parser!(u32).range(1..), value_name = "SECONDS")]
    client_timeout: u32,
    /// The most connections to each port; past this, idle ones are closed and new ones wait [default: a third of the
    /// open-file limit, and at most 50000]
    #[arg(long, value_parser = value_parser!(u32).range(1..), value_name = "COUNT")]
    max_connections: Option<u32>,
    /// The most connections to the routes' port from one address, or one IPv6 /64; more are closed at once [default: no
    /// limit]
    #[arg(long, value_parser = value_parser!(u32).range(1..), value_name = "COUNT")]
    max_connections_per_address: Option<u32>,
    /// The only namespaces whose functions may reach private addresses; '' means none [default: all]
    #[arg(long, value_delimiter = ',', value_parser = optional_name, value_name = "NAMESPACE")]
    private_hosts: Option<Vec<OptionalName>>,
    /// The most functions in a namespace; each other kind of resource may have four times as many [default: no limit]
    #[arg(long, value_name = "COUNT")]
    namespace_functions: Option<u32>,
    /// The size limit of a namespace's archives, and separately of its resources [default: no limit]
    #[arg(long, value_parser = value_parser!(u64).range(1..=MAX_MIB), value_name = "MIB")]
    namespace_storage_mib: Option<u64>,
    /// The size limit of a namespace's keys and values
    #[arg(long, default_value_t = StateLimits::DEFAULT.key_bytes / MIB, value_parser = value_parser!(u64).range(1..=MAX_MIB), value_name = "MIB")]
    namespace_state_mib: u64,
    /// The size limit of a namespace's queued calls, messages and dead letters
    #[arg(long, default_value_t = StateLimits::DEFAULT.queue_bytes / MIB, value_parser = value_parser!(u64).range(1..=MAX_MIB), value_name = "MIB")]
    namespace_queue_mib: u64,
    /// Memory for all of a namespace's instances [default: no limit]
    #[arg(long, value_parser = value_parser!(u64).range(1..=MAX_MIB), value_name = "MIB")]
    namespace_memory_mib: Option<u64>,
    /// The most builds at once in a namespace [default: one fewer than --max-builds; on Kubernetes, no limit]
    #[arg(long, value_parser = value_parser!(u16).range(1..), value_name = "COUNT")]
    pub namespace_builds: Option<u16>,
}

#[derive(Clone)]
struct OptionalName(Option<Name>);

fn optional_name(text: &str) -> scission_model::Result<OptionalName> {
    (!text.is_empty()).then(|| text.parse()).transpose().map(OptionalName)
}

impl Default for Settings {
    fn default() -> Self {
        let matches = Self::augment_args(clap::Command::new("defaults")).get_matches_from(["defaults"]);
        Self::from_arg_matches(&matches).expect("the settings have defaults")
    }
}

impl Settings {
    pub fn granted_namespaces(&self) -> Vec<Name> {
        self.grant_hosts.iter().cloned().chain([Name::default_namespace()]).collect()
    }

    pub fn archive_limits(&self) -> ArchiveLimits {
        ArchiveLimits {
            zipped_bytes: self.max_archive_mib * MIB,
            unzipped_bytes: self.max_unzipped_mib * MIB,
            entries: self.max_archive_entries,
        }
    }

    pub fn function_limits(&self) -> FunctionLimits {
        FunctionLimits {
            memory_bytes: self.default_maxmemory * MIB,
            timeout_seconds: self.default_fntimeout,
            idle_seconds: self.default_idletimeout,
            concurrency: self.default_concurrency,
            millicores: self.default_maxcpu,
        }
    }

    pub fn build_limits(&self) -> BuildLimits {
        BuildLimits {
            timeout_seconds: self.build_timeout,
            memory_bytes: self.build_memory_mib * MIB,
            log_bytes: self.build_log_kib * 1024,
            disk_bytes: self.build_disk_mib * MIB,
        }
    }

    /// Returns the memory limit of all builds together.
    pub fn build_memory_bytes(&self) -> u64 {
        system::memory_bytes().map_or(u64::MAX, |bytes| bytes / 3).max(self.build_memory_mib * MIB)
    }

    pub fn compile_limits(&self) -> CompileLimits {
        CompileLimits { seconds: self.compile_timeout, memory_mib: self.compile_memory_mib }
    }

    pub fn namespace_limits(&self) -> NamespaceLimits {
        NamespaceLimits {
            functions: self.namespace_functions,
            stored_bytes: self.namespace_storage_mib.map(|mebibytes| mebibytes * MIB),
        }
    }

    pub fn state_limits(&self) -> StateLimits {
        StateLimits {
            key_bytes: self.namespace_state_mib * MIB,
            queue_bytes: self.namespace_queue_mib * MIB,
            ..StateLimits::DEFAULT
        }
    }

    pub fn router_settings(&self) -> RouterSettings {
        RouterSettings {
            max_body_bytes: self.max_body_mib * MIB,
            private_hosts: self.confinement().private_hosts,
            trusted_proxies: self.trusted_proxies.clone(),
        }
    }

    pub fn confinement(&self) -> Confinement {
        Confinement {
            tmp_bytes: self.max_tmp_mib * MIB,
            namespace_memory_bytes: self.namespace_memory_mib.map(|mebibytes| mebibytes * MIB),
            private_hosts: self
                .private_hosts
                .as_ref()
                .map(|names| names.iter().filter_map(|name| name.0.clone()).collect()),
        }
    }

    /// Returns the flags that a server with tenants should have, and that this one was not given.
    pub fn missing_for_tenants(&self) -> Vec<&'static str> {
        let flags = [
            ("--private-hosts", self.private_hosts.is_some()),
            ("--namespace-functions", self.namespace_functions.is_some()),
            ("--namespace-storage-mib", self.namespace_storage_mib.is_some()),
            ("--namespace-memory-mib", self.namespace_memory_mib.is_some()),
        ];
        flags.into_iter().filter(|(_, is_set)| !is_set).map(|(flag, _)| flag).collect()
    }

    pub fn max_cache_bytes(&self) -> u64 {
        self.max_cache_mib * MIB
    }

    pub fn max_resident_bytes(&self) -> u64 {
        self.max_memory_mib
            .map(|mebibytes| mebibytes * MIB)
            .or(system::memory_bytes().map(|bytes| bytes / 100 * 85))
            .unwrap_or(u64::MAX)
    }

    /// This also raises the process's open-file limit, on which the default number of connections depends.
    pub fn client_limits(&self) -> ClientLimits {
        system::raise_open_file_limit();
        // The routes' port and the API's may both be full, and still leave files for instances.
        let allowed = (system::open_file_limit() / 3).clamp(1, MAX_DEFAULT_CONNECTIONS);
        ClientLimits {
            timeout: Duration::from_secs(self.client_timeout.into()),
            max_connections: self.max_connections.map_or(allowed, u64::from) as usize,
            max_connections_per_address: None,
            allows_http2: false,
            is_internal: false,
        }
    }

    /// The limits on the clients of the routes' port.
    pub fn caller_limits(&self, allows_http2: bool) -> ClientLimits {
        let max_connections_per_address = self.max_connections_per_address.map(|count| count as usize);
        ClientLimits { max_connections_per_address, allows_http2, ..self.client_limits() }
    }

    pub fn capacity(&self) -> Capacity {
        let by_machine = system::memory_bytes().map_or(u64::MAX, |bytes| bytes / 2);
        let memory_bytes = self.instance_memory_mib.map_or(by_machine, |mebibytes| mebibytes * MIB);
        let by_mappings = system::mapping_limit().map_or(u64::MAX, |limit| limit / MAPPINGS_PER_INSTANCE);
        let by_descriptors = system::open_file_limit() / DESCRIPTORS_PER_INSTANCE;
        // Almost every guest uses at least 1 MiB.
        let allowed = by_mappings.min(by_descriptors).min(memory_bytes / MIB).clamp(1, MAX_DEFAULT_INSTANCES);
        Capacity { instances: self.max_instances.unwrap_or(allowed as u32), memory_bytes }
    }
}
