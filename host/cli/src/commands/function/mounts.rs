//! The flags that give a function its secrets, config maps and volumes.

use clap::Args;
use scission_model::{DataUse, Error, FunctionSpec, Volume};

/// One value of a list flag. It is `None` for the empty string, which clears the list.
#[derive(Clone)]
struct Item<T>(Option<T>);

fn data_use(text: &str) -> Result<Item<DataUse>, Error> {
    let (name, path) = text.split_once(':').unwrap_or((text, ""));
    let parse = || Ok(DataUse { mount_path: path.into(), ..DataUse::of(name.parse()?) });
    (!text.is_empty()).then(parse).transpose().map(Item)
}

fn volume(text: &str) -> Result<Item<Volume>, Error> {
    let parse = || {
        let (name, path) = text.split_once(':').ok_or_else(|| Error::invalid("write NAME:/PATH, or NAME:/PATH:ro"))?;
        let (path, read_only) = path.strip_suffix(":ro").map_or((path, false), |path| (path, true));
        Ok(Volume { name: name.parse()?, mount_path: path.trim_end_matches('/').into(), read_only })
    };
    (!text.is_empty()).then(parse).transpose().map(Item)
}

#[derive(Args, Default)]
#[command(next_help_heading = "Files; each flag replaces its list, and '' empties it")]
pub struct MountFlags {
    /// A secret to read at /secrets/NAMESPACE/NAME, or at /secrets/DIR
    #[arg(long, value_delimiter = ',', value_parser = data_use, value_name = "NAME[:DIR]")]
    secret: Vec<Item<DataUse>>,
    /// A config map to read at /configs/NAMESPACE/NAME, or at /configs/DIR
    #[arg(long, value_delimiter = ',', value_parser = data_use, value_name = "NAME[:DIR]")]
    configmap: Vec<Item<DataUse>>,
    /// A volume claim to mount, or on a single-process server a directory that the operator allows
    #[arg(long, value_parser = volume, value_name = "NAME:PATH[:ro]")]
    volume: Vec<Item<Volume>>,
}

impl MountFlags {
    pub fn apply(&self, spec: &mut FunctionSpec) {
        replace(&mut spec.secrets, &self.secret);
        replace(&mut spec.configmaps, &self.configmap);
        replace(&mut spec.volumes, &self.volume);
    }
}

fn replace<T: Clone>(list: &mut Vec<T>, given: &[Item<T>]) {
    if !given.is_empty() {
        *list = given.iter().filter_map(|item| item.0.clone()).collect();
    }
}
