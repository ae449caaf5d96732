//! The files at a path, whether it is one file, a folder or a zip archive.

#[cfg(feature = "zip")]
use std::cell::RefCell;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use nli_core::{Error, Place, Result};

#[cfg(feature = "zip")]
use crate::archive::{Archive, CORPUS_BYTES};
use crate::decode::TextStream;
use crate::format::extension;
use crate::gzip::Unpacked;
use crate::limits;
use crate::reader::tidy;

#[derive(Clone, Debug)]
pub(crate) struct File {
    /// In an archive, this goes on from the archive's own path.
    pub path: PathBuf,
    /// The names that lead to it from the root.
    pub names: Vec<String>,
    #[cfg(feature = "zip")]
    entry: Option<usize>,
}

impl File {
    pub fn on_disk(path: PathBuf, names: Vec<String>) -> Self {
        Self {
            path,
            names,
            #[cfg(feature = "zip")]
            entry: None,
        }
    }

    /// Its name, without a final `.gz`.
    pub fn name(&self) -> &str {
        let name = self.names.last().map_or("", String::as_str);
        name.strip_suffix(".gz").unwrap_or(name)
    }

    pub fn stem(&self) -> &str {
        self.name().rsplit_once('.').map_or(self.name(), |(stem, _)| stem)
    }

    pub fn extension(&self) -> String {
        extension(Path::new(self.name()))
    }

    /// The folders that it is in, the nearest first, up to and beyond the root.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.path.ancestors().skip(1).filter_map(|folder| folder.file_name()?.to_str())
    }

    pub fn place(&self) -> Place {
        Place::file(&self.path)
    }
}

pub(crate) struct Files {
    pub root: PathBuf,
    /// In order of name.
    pub all: Vec<File>,
    /// Whether the root is itself the one file.
    pub is_single: bool,
    pub encoding: &'static Encoding,
    #[cfg(feature = "zip")]
    archive: Option<RefCell<Archive<std::io::BufReader<fs::File>>>>,
}

impl Files {
    pub fn single(path: &Path, encoding: &'static Encoding) -> Self {
        let name = tidy(&path.file_name().unwrap_or_default().to_string_lossy());
        let all = vec![File::on_disk(path.to_owned(), vec![name])];
        Self {
            root: path.to_owned(),
            all,
            is_single: true,
            encoding,
            #[cfg(feature = "zip")]
            archive: None,
        }
    }

    pub fn open(path: &Path, encoding: &'static Encoding) -> Result<Self> {
        let mut files = Self::single(path, encoding);
        if path.metadata().map_err(|error| Error::io(path, error))?.is_dir() {
            (files.all, files.is_single) = (Vec::new(), false);
            // Readers go by the names of folders, which `.` and `..` would hide.
            let named =
                if path.file_name().is_some() { Ok(path.to_owned()) } else { path.canonicalize() };
            list(&named.map_err(|error| Error::io(path, error))?, &[], &mut files.all)?;
        } else if extension(path) == "zip" {
            return files.unzipped();
        }
        Ok(files)
    }

    #[cfg(not(feature = "zip"))]
    fn unzipped(self) -> Result<Self> {
        Err(crate::format::lacks_feature(Place::file(self.root), "zip", "unpack it"))
    }

    #[cfg(feature = "zip")]
    fn unzipped(self) -> Result<Self> {
        let file = fs::File::open(&self.root).map_err(|error| Error::io(&self.root, error))?;
        let archive =
            Archive::open(std::io::BufReader::new(file), CORPUS_BYTES, &Place::file(&self.root))?;
        let file = |(name, number): &(String, usize)| {
            let names = Vec::from_iter(
                name.split(['/', '\\']).filter(|name| !["", ".", ".."].contains(name)).map(tidy),
            );
            File { path: self.root.join(PathBuf::from_iter(&names)), names, entry: Some(*number) }
        };
        let mut all = Vec::from_iter(
            archive
                .files
                .iter()
                .map(file)
                .filter(|file| !file.names.iter().any(|name| is_clutter(name))),
        );
        all.sort_by(|a, b| a.names.cmp(&b.names));
        // A zipped folder reads as the folder does.
        let top = all.first().and_then(|first| first.names.first()).cloned();
        if all.iter().all(|file| file.names.len() > 1 && file.names.first() == top.as_ref()) {
            all.iter_mut().for_each(|file| _ = file.names.remove(0));
        }
        Ok(Self { all, is_single: false, archive: Some(archive.into()), ..self })
    }

    pub fn place(&self) -> Place {
        Place::file(&self.root)
    }

    /// Reads a file's bytes, after any gzip. Calls may nest only for files on disk.
    pub fn bytes<T>(
        &self,
        file: &File,
        read: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<T> {
        let unpacked = |input: &mut dyn Read| match extension(&file.path) == "gz" {
            true => read(&mut Unpacked::new(input)),
            false => read(input),
        };
        #[cfg(feature = "zip")]
        if let Some((archive, number)) = self.archive.as_ref().zip(file.entry) {
            return archive.borrow_mut().read(number, unpacked);
        }
        unpacked(&mut fs::File::open(&file.path).map_err(|error| Error::io(&file.path, error))?)
    }

    /// All of a Word or Excel file, which has to be read from its end.
    #[cfg(feature = "zip")]
    pub fn office(&self, file: &File) -> Result<std::io::Cursor<Vec<u8>>> {
        let mut bytes = Vec::new();
        let most = crate::archive::OFFICE_BYTES / 2;
        self.bytes(file, |input| {
            input.take(most).read_to_end(&mut bytes).map_err(|error| Error::io(&file.path, error))
        })?;
        Ok(std::io::Cursor::new(bytes))
    }

    pub fn stream<T>(
        &self,
        file: &File,
        read: impl FnOnce(&mut TextStream<'_>) -> Result<T>,
    ) -> Result<T> {
        self.bytes(file, |input| read(&mut TextStream::new(input, self.encoding, file.place())))
    }

    /// The text of a plain or Word file.
    pub fn text(&self, file: &File) -> Result<String> {
        match file.extension().as_str() {
            #[cfg(feature = "zip")]
            "docx" => crate::word::text(self.office(file)?, &file.place()),
            #[cfg(not(feature = "zip"))]
            "docx" => Err(crate::format::lacks_feature(file.place(), "zip", "save it as .txt")),
            _ => self.stream(file, |stream| stream.whole()),
        }
    }

    /// The start of a text file, by which its layout is known. It is empty if there is none.
    pub fn start(&self, file: &File) -> String {
        let mut bytes = Vec::new();
        // A pipe cannot be read twice.
        if !self.is_single || file.path.is_file() {
            _ = self.bytes(file, |input| Ok(input.take(2048).read_to_end(&mut bytes)));
        }
        self.encoding.decode(&bytes).0.trim_start().to_owned()
    }
}

fn list(folder: &Path, above: &[String], files: &mut Vec<File>) -> Result<()> {
    if above.len() > limits::FOLDER_DEPTH {
        let problem =
            format!("folders nest over {} deep; look for a link that loops", limits::FOLDER_DEPTH);
        return Err(Error::input(Place::file(folder), problem));
    }
    let named = |entry: fs::DirEntry| (tidy(&entry.file_name().to_string_lossy()), entry.path());
    let entries = fs::read_dir(folder).and_then(|all| all.map(|entry| entry.map(named)).collect());
    let mut entries: Vec<_> = entries.map_err(|error| Error::io(folder, error))?;
    entries.sort();
    for (name, path) in entries.into_iter().filter(|(name, _)| !is_clutter(name)) {
        let names = [above, &[name]].concat();
        if path.is_dir() {
            list(&path, &names, files)?
        } else {
            files.push(File::on_disk(path, names))
        }
    }
    Ok(())
}

/// What operating systems and editors leave in a folder.
fn is_clutter(name: &str) -> bool {
    name.starts_with('.')
        || name.starts_with("~$")
        || name.ends_with('~')
        || ["__MACOSX", "Thumbs.db", "desktop.ini"].contains(&name)
}
