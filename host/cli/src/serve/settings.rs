//! The limits that an operator sets.

use clap::{Args, FromArgMatches, value_parser};
use scission_model::{ArchiveLimits, BuildLimits, FunctionLimits, MIB, Name};
use scission_sandbox::system;
use scission_worker::Capacity;

/// Address space and memory mappings, not memory, are what bound this.
const MOST_INSTANCES_BY_DEFAULT: u64 = 4000;
/// Its preopened directories, and a few files.
const DESCRIPTORS_PER_INSTANCE: u64 = 5;
/// Far above any real size, and far below what overflows when multiplied.
const MOST_MIB: u64 = 1 << 30;

#[derive(Args, Clone)]
#[command(next_help_heading = "Limits")]
pub struct Settings {
    /// The namespaces that may claim hosts and catch-all paths, besides default
    #[arg(long, value_delimiter = ',', value_name = "NAMESPACE")]
    grant_hosts: Vec<Name>,
    /// The largest request body
    #[arg(long, default_value_t = 32, value_parser = value_parser!(u64).range(1..=MOST_MIB), value_name = "MIB")]
    max_body_mib: u64,
    /// The largest archive, zipped
    #[arg(long, default_value_t = ArchiveLimits::DEFAULT.zipped_bytes / MIB, value_parser = value_parser!(u64).range(1..=MOST_MIB), value_name = "MIB")]
    max_archive_mib: u64,
    /// The largest archive, unzipped
    #[arg(long, default_value_t = ArchiveLimits::DEFAULT.unzipped_bytes / MIB, value_parser = value_parser!(u64).range(1..=MOST_MIB), value_name = "MIB")]
    max_unzipped_mib: u64,
    /// The most entries in an archive
    #[arg(long, default_value_t = ArchiveLimits::DEFAULT.entries, value_name = "COUNT")]
    max_archive_entries: u64,
    /// --maxmemory for functions that set none
    #[arg(long, default_value_t = FunctionLimits::DEFAULT.memory_bytes / MIB, value_parser = value_parser!(u64).range(1..=4096), value_name = "MIB")]
    default_maxmemory: u64,
    /// --maxcpu for functions that set none [default: no limit]
    #[arg(long, value_parser = value_parser!(u32).range(1..), value_name = "MILLICORES")]
    default_maxcpu: Option<u32>,
    /// --fntimeout for functions that set none
    #[arg(long, default_value_t = FunctionLimits::DEFAULT.timeout_seconds, value_parser = value_parser!(u32).range(1..), value_name = "SECONDS")]
    default_fntimeout: u32,
    /// --idletimeout for functions that set none
    #[arg(long, default_value_t = FunctionLimits::DEFAULT.idle_seconds, value_name = "SECONDS")]
    default_idletimeout: u32,
    /// --concurrency for functions that set none
    #[arg(long, default_value_t = FunctionLimits::DEFAULT.concurrency, value_parser = value_parser!(u32).range(1..), value_name = "REQUESTS")]
    default_concurrency: u32,
    /// The most function instances at once [default: 4000, or as open files allow]
    #[arg(long, value_parser = value_parser!(u32).range(1..=1_000_000), value_name = "COUNT")]
    max_instances: Option<u32>,
    /// Memory for all function instances together [default: half of the machine's]
    #[arg(long, value_parser = value_parser!(u64).range(1..=MOST_MIB), value_name = "MIB")]
    instance_memory_mib: Option<u64>,
    /// How long a builder may run
    #[arg(long, default_value_t = BuildLimits::DEFAULT.timeout_seconds, value_parser = value_parser!(u32).range(1..), value_name = "SECONDS")]
    build_timeout: u32,
    /// Memory for each builder
    #[arg(long, default_value_t = BuildLimits::DEFAULT.memory_bytes / MIB, value_parser = value_parser!(u64).range(1..=MOST_MIB), value_name = "MIB")]
    build_memory_mib: u64,
    /// How much of a build's output is kept, from its head and tail
    #[arg(long, default_value_t = BuildLimits::DEFAULT.log_bytes / 1024, value_parser = value_parser!(u64).range(1..=MOST_MIB), value_name = "KIB")]
    build_log_kib: u64,
    /// The most builds at once
    #[arg(long, default_value_t = 4, value_parser = value_parser!(u16).range(1..), value_name = "COUNT")]
    pub max_builds: u16,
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

    pub fn max_body_bytes(&self) -> u64 {
        self.max_body_mib * MIB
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
        }
    }

    pub fn capacity(&self) -> Capacity {
        let by_descriptors = (system::open_file_limit() / DESCRIPTORS_PER_INSTANCE).clamp(1, MOST_INSTANCES_BY_DEFAULT);
        let by_machine = system::memory_bytes().map_or(u64::MAX, |bytes| bytes / 2);
        Capacity {
            instances: self.max_instances.unwrap_or(by_descriptors as u32),
            memory_bytes: self.instance_memory_mib.map_or(by_machine, |mebibytes| mebibytes * MIB),
        }
    }
}
