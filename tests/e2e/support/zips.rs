//! Making and reading zips, including odd ones that a library would not write.

use std::io::{Cursor, Read, Seek, Write};

use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

pub const FILE: u32 = 0o100644;
pub const LINK: u32 = 0o120777;
pub const ENCRYPTED: u16 = 1;

/// A name, a mode and the content.
pub type Entry<'a> = (&'a [u8], u32, &'a [u8]);

pub fn plain(files: &[(&str, &[u8])]) -> Vec<u8> {
    written(ZipWriter::new(Cursor::new(Vec::new())), files, SimpleFileOptions::default()).into_inner()
}

pub fn written<W: Write + Seek>(mut zip: ZipWriter<W>, files: &[(&str, &[u8])], options: SimpleFileOptions) -> W {
    for (name, content) in files {
        zip.start_file(name, options).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap()
}

/// Stored entries, each a name's bytes, a Unix mode and content, with no UTF-8 flag.
pub fn raw(entries: &[Entry], flags: u16) -> Vec<u8> {
    let (mut body, mut directory) = (Vec::new(), Vec::new());
    for (name, mode, content) in entries {
        let size = (content.len() as u32).to_le_bytes();
        let name_length = (name.len() as u16).to_le_bytes();
        let checksum = crc32fast::hash(content).to_le_bytes();
        let common =
            [&[20, 0][..], &flags.to_le_bytes(), &[0, 0, 0, 0, 33, 0], &checksum, &size, &size, &name_length, &[0, 0]]
                .concat();
        let (attributes, offset) = ((mode << 16).to_le_bytes(), (body.len() as u32).to_le_bytes());
        directory.extend([&b"PK\x01\x02\x14\x03"[..], &common, &[0; 6], &attributes, &offset, name].concat());
        body.extend([&b"PK\x03\x04"[..], &common, name, content].concat());
    }
    let count = (entries.len() as u16).to_le_bytes();
    let (size, start) = ((directory.len() as u32).to_le_bytes(), (body.len() as u32).to_le_bytes());
    [&body[..], &directory, b"PK\x05\x06\0\0\0\0", &count, &count, &size, &start, &[0, 0]].concat()
}

pub fn read(zip: &[u8], name: &str) -> Vec<u8> {
    let mut content = Vec::new();
    ZipArchive::new(Cursor::new(zip)).unwrap().by_name(name).unwrap().read_to_end(&mut content).unwrap();
    content
}
