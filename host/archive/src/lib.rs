//! Zip packing and unpacking. Every file is reached through a `cap_std` directory, so nothing
//! that an archive or a guest names can lead outside it.

mod allowance;
mod entry_name;
mod format;
mod pack;
mod stamp;
mod unpack;

use std::{io, path::Path};

pub use cap_std::fs::Dir;
pub use format::Format;
pub use pack::Packer;
pub use unpack::{list, read_file, unpack};

pub fn open_dir(path: &Path) -> io::Result<Dir> {
    Dir::open_ambient_dir(path, cap_std::ambient_authority())
}
