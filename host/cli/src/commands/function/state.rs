//! `scission function state`

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use reqwest::{Method, RequestBuilder};
use scission_model::{
    FunctionSpec, MAX_VALUE_BYTES, Name, Period,
    wire::{
        List,
        keys::{Entry, KeyInfo, Written},
    },
};

use crate::{
    api::Api,
    commands::common::text_or_file,
    output::{self, FormatFlag},
};

#[derive(Subcommand)]
pub enum Command {
    /// Print a key's value, exactly as it is stored
    Get {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        format: FormatFlag,
    },
    /// Write a key
    Set {
        #[command(flatten)]
        target: Target,
        /// The value
        #[arg(long, allow_hyphen_values = true, required_unless_present = "file", conflicts_with = "file")]
        value: Option<String>,
        /// A file that holds the value, or - for stdin
        #[arg(long, value_name = "PATH")]
        file: Option<PathBuf>,
        /// How long the key lasts, such as 90s or 7d; 0 is for ever [default: the function's --state-ttl]
        #[arg(long, value_name = "DURATION")]
        ttl: Option<Period>,
        /// Write only if the key has this version; 0 writes only if the key is missing
        #[arg(long, value_name = "VERSION")]
        if_version: Option<u64>,
    },
    /// Delete a key; this succeeds even if the key is missing
    Delete {
        #[command(flatten)]
        target: Target,
        /// Delete only if the key has this version
        #[arg(long, value_name = "VERSION")]
        if_version: Option<u64>,
    },
    /// List keys, with their versions and expiry times
    List {
        /// The function's name
        #[arg(long)]
        name: Name,
        /// List only the keys that begin with this
        #[arg(long)]
        prefix: Option<String>,
        /// How many keys to list [default: all]
        #[arg(long, value_parser = clap::value_parser!(u32).range(1..), value_name = "COUNT")]
        limit: Option<u32>,
        #[command(flatten)]
        format: FormatFlag,
    },
}

#[derive(Args)]
pub struct Target {
    /// The function's name
    #[arg(long)]
    name: Name,
    /// The key
    #[arg(long)]
    key: String,
}

impl Target {
    fn request(&self, api: &Api, method: Method) -> RequestBuilder {
        let path = format!("{}/state/entry", api.path::<FunctionSpec>(&self.name));
        api.client.request(method, &path).query(&[("key", &self.key)])
    }
}

impl Command {
    pub async fn run(self, api: &Api) -> Result<()> {
        match self {
            Self::Get { target, format } => {
                let entry: Entry = api.client.json(target.request(api, Method::GET)).await?;
                if format.print(&entry)? {
                    return Ok(());
                }
                output::bytes(&entry.value)?;
                output::end_line_on_terminal(&entry.value)
            }
            Self::Set { target, value, file, ttl, if_version } => {
                let value = text_or_file(value, file.as_deref(), MAX_VALUE_BYTES as usize, "a value")?;
                let request = target.request(api, Method::PUT).query(&[("ttl", ttl)]);
                let written: Written = api.client.json(request.query(&[("ifVersion", if_version)]).body(value)).await?;
                output::line(format_args!("key '{}' set, with version {}", target.key, written.version))
            }
            Self::Delete { target, if_version } => {
                api.client.send(target.request(api, Method::DELETE).query(&[("ifVersion", if_version)])).await?;
                output::line(format_args!("key '{}' deleted", target.key))
            }
            Self::List { name, prefix, limit, format } => {
                let path = format!("{}/state", api.path::<FunctionSpec>(&name));
                let keys: List<KeyInfo> = api.pages(&path, ("prefix", prefix), limit.unwrap_or(u32::MAX)).await?;
                format.print_list(&keys, &["KEY", "VERSION", "EXPIRES", "METADATA"], 3, |info| {
                    vec![
                        info.key.clone(),
                        info.version.to_string(),
                        info.expires.map_or("-".into(), |time| format!("{time:.0}")),
                        info.metadata.clone().unwrap_or_default(),
                    ]
                })
            }
        }
    }
}
