//! The builder's output: an index of modules with their imports resolved, then their bytecode.
//! The sources stay beside it, so a loader with another engine can compile them again.

use std::{
    cell::Cell,
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::bytecode;

pub const PACK_DIRECTORY: &str = ".scission";
const PACK_FILE: &str = ".scission/modules";
const FORMAT_VERSION: u32 = 1;
/// The format version, then the length of the index.
const HEADER_BYTES: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    CommonJs,
    Module,
    Json,
    /// The file does not compile. Its record has no bytecode, and one unresolved import that holds the error.
    Invalid,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImportKind {
    Static,
    Dynamic,
    Require,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Import {
    pub specifier: String,
    pub kind: ImportKind,
    /// Whether the importing code catches a failure of this import.
    pub guarded: bool,
    pub line: u32,
    pub column: u32,
    /// The imported module's id, or why the import does not resolve.
    pub target: Result<String, String>,
}

/// A run of bytes after the index.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Blob {
    start: u32,
    length: u32,
}

/// A place in generated code and the place in the source that it came from, as lines and columns from 1.
pub type Mapping = ((u32, u32), (u32, u32));

pub fn source_place(mappings: &[Mapping], generated: (u32, u32)) -> (u32, u32) {
    let before = &mappings[..mappings.partition_point(|(place, _)| *place <= generated)];
    let on_line = |mapping: &&Mapping| mapping.0.0 == generated.0;
    before
        .last()
        .filter(on_line)
        .or(mappings.get(before.len()))
        .or(before.last())
        .map_or(generated, |(_, source)| *source)
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ModuleRecord {
    pub format: Format,
    pub imports: Vec<Import>,
    pub bytecode: Blob,
    /// For TypeScript: the JavaScript that it became, and its mappings.
    pub generated: Option<(Blob, Blob)>,
}

#[derive(Default, Serialize, Deserialize)]
struct Index {
    engine: String,
    modules: BTreeMap<String, ModuleRecord>,
}

#[derive(Default)]
pub struct PackWriter {
    index: Index,
    blobs: Vec<u8>,
}

impl PackWriter {
    pub fn blob(&mut self, bytes: &[u8]) -> Blob {
        let blob = Blob { start: self.blobs.len() as u32, length: bytes.len() as u32 };
        self.blobs.extend(bytes);
        blob
    }

    pub fn mappings(&mut self, mappings: &[Mapping]) -> io::Result<Blob> {
        Ok(self.blob(&postcard::to_stdvec(mappings).map_err(io::Error::other)?))
    }

    pub fn add(&mut self, id: String, module: ModuleRecord) {
        self.index.modules.insert(id, module);
    }

    pub fn write(mut self, package: &Path) -> io::Result<()> {
        self.index.engine = bytecode::engine_version();
        let index = postcard::to_stdvec(&self.index).map_err(io::Error::other)?;
        let header = [FORMAT_VERSION.to_le_bytes(), (index.len() as u32).to_le_bytes()].concat();
        fs::create_dir_all(package.join(PACK_DIRECTORY))?;
        fs::write(package.join(PACK_FILE), [header, index, self.blobs].concat())
    }
}

pub struct Pack {
    path: PathBuf,
    file: Cell<Option<File>>,
    index: Index,
    blobs_start: u64,
    /// Whether this engine can load the pack's bytecode.
    pub is_current: bool,
}

impl Pack {
    /// Opens the package's pack file. Returns `None` if the package was never built.
    pub fn open(package: &Path) -> io::Result<Option<Self>> {
        let path = package.join(PACK_FILE);
        let Ok(mut file) = File::open(&path) else { return Ok(None) };
        let mut header = [[0; 4]; 2];
        file.read_exact(header.as_flattened_mut())?;
        let [version, length] = header.map(u32::from_le_bytes);
        if version > FORMAT_VERSION {
            return Err(io::Error::other(format!(
                "{PACK_FILE} has format version {version}, and this release reads up to {FORMAT_VERSION}; upgrade Scission, or build the package again"
            )));
        }
        let mut index = vec![0; length as usize];
        file.read_exact(&mut index)?;
        let index: Index = postcard::from_bytes(&index).map_err(io::Error::other)?;
        let is_current = index.engine == bytecode::engine_version();
        Ok(Some(Self {
            path,
            file: Some(file).into(),
            index,
            blobs_start: HEADER_BYTES as u64 + u64::from(length),
            is_current,
        }))
    }

    pub fn module(&self, id: &str) -> Option<&ModuleRecord> {
        self.index.modules.get(id)
    }

    pub fn modules(&self) -> impl Iterator<Item = (&String, &ModuleRecord)> {
        self.index.modules.iter()
    }

    pub fn read(&self, blob: Blob) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; blob.length as usize];
        let mut file = self.file.take().map_or_else(|| File::open(&self.path), Ok)?;
        file.seek(SeekFrom::Start(self.blobs_start + u64::from(blob.start)))?;
        file.read_exact(&mut bytes)?;
        self.file.set(Some(file));
        Ok(bytes)
    }

    pub fn close(&self) {
        self.file.take();
    }

    pub fn mappings(&self, blob: Blob) -> io::Result<Vec<Mapping>> {
        postcard::from_bytes(&self.read(blob)?).map_err(io::Error::other)
    }
}
