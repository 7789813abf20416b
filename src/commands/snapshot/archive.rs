//! Goes through the files of a folder or an archive, within limits, and unpacks nothing to disk.

use std::{
    fs::File,
    io::{self, BufReader, Cursor, Read, Seek},
    path::{Path, PathBuf},
};

use flate2::read::MultiGzDecoder;
use walkdir::WalkDir;
use zip::ZipArchive;

use crate::{
    diagnose::gather::LogEnd,
    error::Error,
    source::{FILE_BYTES, decode_text, decoder, too_large},
};

const MOST_FILES: usize = 200_000;
const DEEPEST: usize = 32;
const UNPACKED_BYTES: u64 = 8 << 30;
/// A tar's first header has its mark at this offset.
const TAR_MARK: (usize, &[u8]) = (257, b"ustar");

pub enum FileInput {
    One(Box<dyn Read>),
    Many(Files),
}

pub enum Files {
    Folder(PathBuf),
    Tar(Box<dyn Read>),
    Zip(Box<dyn Seekable>),
}

pub trait Seekable: Read + Seek {}
impl<T: Read + Seek> Seekable for T {}

/// A file that has not been read yet.
pub enum Unopened<'a> {
    OnDisk(PathBuf),
    /// It can be read only now.
    Packed(&'a mut dyn Read),
}

/// A file that may be read later.
pub enum FileContent {
    OnDisk(PathBuf),
    Compressed(Vec<u8>),
}

/// It goes by the first bytes, since standard input has no name.
pub fn open(path: &Path) -> Result<FileInput, Error> {
    let failed = |error: io::Error| Error::input(path, error.to_string());
    if path.is_dir() {
        return Ok(FileInput::Many(Files::Folder(path.into())));
    }
    let source: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path).map_err(failed)?) };
    let (mut start, mut source) = peek(source).map_err(failed)?;
    if start.starts_with(b"PK\x03\x04") {
        return Ok(FileInput::Many(Files::Zip(seekable(path, source)?)));
    }
    if start.starts_with(&[0x1f, 0x8b]) {
        (start, source) = peek(Box::new(MultiGzDecoder::new(source))).map_err(failed)?;
    }
    match () {
        _ if start.get(TAR_MARK.0..).is_some_and(|rest| rest.starts_with(TAR_MARK.1)) => {
            Ok(FileInput::Many(Files::Tar(source)))
        }
        _ if path.metadata().is_ok_and(|it| it.len() > FILE_BYTES) => Err(Error::input(path, too_large())),
        _ => Ok(FileInput::One(source)),
    }
}

fn peek(mut source: Box<dyn Read>) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let mut start = Vec::new();
    source.by_ref().take(512).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(source))))
}

/// A zip has its list of files at its end.
fn seekable(path: &Path, source: Box<dyn Read>) -> Result<Box<dyn Seekable>, Error> {
    let (failed, mut bytes) = (|error: io::Error| Error::input(path, error.to_string()), Vec::new());
    if path.is_file() {
        return Ok(Box::new(BufReader::new(File::open(path).map_err(failed)?)));
    }
    match source.take(FILE_BYTES + 1).read_to_end(&mut bytes).map_err(failed)? as u64 > FILE_BYTES {
        true => Err(Error::input(path, too_large())),
        false => Ok(Box::new(Cursor::new(bytes))),
    }
}

#[derive(Default)]
struct ReadSoFar {
    files: usize,
    bytes: u64,
}

impl ReadSoFar {
    fn count(&mut self, depth: usize, bytes: u64) -> Result<(), String> {
        (self.files, self.bytes) = (self.files + 1, self.bytes.saturating_add(bytes));
        let limit = match () {
            _ if self.files > MOST_FILES => format!("{MOST_FILES} files"),
            _ if depth > DEEPEST => format!("{DEEPEST} levels of folders"),
            _ if self.bytes > UNPACKED_BYTES => format!("{} GiB unpacked", UNPACKED_BYTES >> 30),
            _ => return Ok(()),
        };
        Err(format!("it is over the limit of {limit}. Give the folder of one namespace in it"))
    }
}

/// The folders and name of a file, unless it is hidden, as what macOS adds to an archive is.
fn visible(path: &str) -> Option<Vec<&str>> {
    let names: Vec<_> = path.split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")).collect();
    names.iter().all(|name| !name.starts_with('.')).then_some(names)
}

impl Files {
    /// `found` gets each file's path from the top folder on. Links within an archive are not followed.
    pub fn for_each(self, mut found: impl FnMut(&[&str], Unopened) -> Result<(), String>) -> Result<(), String> {
        let (mut tally, mut top) = (ReadSoFar::default(), None);
        let mut in_an_archive = |path: &str, source: &mut dyn Read| {
            let Some(names) = visible(path) else { return Ok(()) };
            // The one folder around all files of an archive is no pod's.
            let top = top.get_or_insert_with(|| names.first().map(|name| name.to_string()));
            let is_a_log_in_it = names.len() == 2 && top.as_deref() == Some(names[0]) && path.ends_with(".log");
            found(&names[usize::from(is_a_log_in_it)..], Unopened::Packed(source))
                .map_err(|why| format!("{path}: {why}"))
        };
        let broken = |error: &dyn std::error::Error| format!("the archive is damaged or cut short: {error}");
        match self {
            Self::Tar(source) => {
                for entry in tar::Archive::new(source.take(2 * UNPACKED_BYTES)).entries().map_err(|it| broken(&it))? {
                    let mut entry = entry.map_err(|it| broken(&it))?;
                    let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
                    tally.count(path.matches('/').count(), entry.size())?;
                    if entry.header().entry_type().is_file() {
                        in_an_archive(&path, &mut entry)?;
                    }
                }
            }
            Self::Zip(source) => {
                let mut archive = ZipArchive::new(source).map_err(|it| broken(&it))?;
                for number in 0..archive.len() {
                    let entry = archive.by_index_raw(number).map_err(|it| broken(&it))?;
                    tally.count(entry.name_raw().iter().filter(|byte| **byte == b'/').count(), entry.size())?;
                }
                for number in 0..archive.len() {
                    let entry = archive.by_index(number).map_err(|it| broken(&it))?;
                    let (path, size) = (String::from_utf8_lossy(entry.name_raw()).into_owned(), entry.size());
                    if entry.is_file() {
                        // Its list of files may understate a size.
                        in_an_archive(&path, &mut entry.take(size))?;
                    }
                }
            }
            Self::Folder(folder) => {
                for path in files_in(&folder, usize::MAX)? {
                    let inside = path.strip_prefix(&folder).unwrap_or(&path).to_string_lossy().into_owned();
                    let names = Vec::from_iter(inside.split(std::path::MAIN_SEPARATOR));
                    found(&names, Unopened::OnDisk(path)).map_err(|why| format!("{inside}: {why}"))?;
                }
            }
        }
        Ok(())
    }
}

pub fn files_in(folder: &Path, depth: usize) -> Result<Vec<PathBuf>, String> {
    let walk = WalkDir::new(folder).max_depth(depth).sort_by_file_name().into_iter();
    let (mut tally, mut files) = (ReadSoFar::default(), Vec::new());
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.'))
    {
        let entry = entry.map_err(|error| error.to_string())?;
        tally.count(entry.depth(), 0)?;
        files.extend(Some(entry.into_path()).filter(|path| path.is_file()));
    }
    Ok(files)
}

impl Unopened<'_> {
    pub fn text(self) -> Result<String, String> {
        match self {
            Self::OnDisk(path) => FileContent::OnDisk(path).text(),
            Self::Packed(source) => decode_text(source),
        }
    }

    pub fn keep(self) -> Result<FileContent, String> {
        match self {
            Self::OnDisk(path) => Ok(FileContent::OnDisk(path)),
            packed => Ok(FileContent::of(&packed.text()?)),
        }
    }

    /// For a log, which may be of any size.
    pub fn keep_its_end(self) -> Result<FileContent, String> {
        match self {
            Self::OnDisk(path) => Ok(FileContent::OnDisk(path)),
            Self::Packed(source) => Ok(FileContent::of(&end_of(source).map_err(|error| error.to_string())?)),
        }
    }
}

fn end_of(source: impl Read) -> io::Result<String> {
    let mut end = LogEnd::default();
    io::copy(&mut decoder(source), &mut end)?;
    Ok(end.into_text())
}

impl FileContent {
    pub fn of(text: &str) -> Self {
        Self::Compressed(lz4_flex::block::compress_prepend_size(text.as_bytes()).as_slice().into())
    }

    pub fn text(&self) -> Result<String, String> {
        match self {
            Self::OnDisk(path) if path.metadata().is_ok_and(|it| it.len() > FILE_BYTES) => Err(too_large()),
            Self::OnDisk(path) => decode_text(File::open(path).map_err(|error| error.to_string())?),
            Self::Compressed(bytes) => {
                Ok(String::from_utf8(lz4_flex::block::decompress_size_prepended(bytes).expect("we compressed it"))
                    .expect("it was text"))
            }
        }
    }

    pub fn end_of_the_log(&self) -> Result<String, String> {
        match self {
            Self::OnDisk(path) => {
                File::open(path).and_then(end_of).map_err(|error| format!("cannot read {}: {error}", path.display()))
            }
            Self::Compressed(_) => self.text(),
        }
    }
}
