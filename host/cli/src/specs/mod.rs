//! A directory of spec files, in Scission's format or Fission's: reading it, checking it, and applying it to a server.

mod apply;
mod archive;
mod canaries;
mod check;
mod decode;
mod directory;
mod document;
mod draft;
mod fission;
mod fit;
mod gather;
mod owned;
mod paths;
mod recipe;
mod report;
mod set;
mod spelling;

pub use apply::Applying;
use archive::ArchiveSpec;
pub use directory::{Directory, Reading};
pub use document::Document;
pub use draft::{Draft, Saving};
pub use report::Report;
pub use set::Deployment;
use set::{DEPLOYMENT_KIND, Entry, Specs};
