use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value;
use tempfile::TempDir;

use crate::digest::{self, Digest, Hasher};
use crate::{Context, Error, Part, Registry, Result, Spec, View, check_writable};

const UNITS: &str = "units";
const KIND: &str = "finished";

/// A folder of finished fits and their scores, which several processes may share.
///
/// Each is one file, written whole or not at all. Its name is a hash of its rows, its recipe with the
/// contents of the files that this names, the seed, the memory budget and the running program.
#[derive(Clone, Debug)]
pub struct RunFolder {
    path: PathBuf,
    pub(crate) registry: Arc<Registry>,
    program: Digest,
    files: Arc<Mutex<HashMap<PathBuf, Digest>>>,
    temporary: Option<Arc<TempDir>>,
}

impl RunFolder {
    /// Opens a folder, which is made if need be. `registry` must know the kinds of the models.
    pub fn open(path: impl Into<PathBuf>, registry: Registry) -> Result<Self> {
        let path = path.into();
        fs::create_dir_all(path.join(UNITS)).map_err(|error| Error::io(&path, error))?;
        check_writable(path.join(UNITS).join(KIND))?;
        // On Linux this is the program that runs, even after a new build has taken its name.
        let program = match cfg!(target_os = "linux") {
            true => "/proc/self/exe".into(),
            false => std::env::current_exe().map_err(|error| Error::io("this program", error))?,
        };
        let (program, registry) = (digest::of_file(&program)?, Arc::new(registry));
        Ok(Self { path, registry, program, files: Arc::default(), temporary: None })
    }

    /// One that is removed after use, through which ensembles share the members they have in common.
    pub fn temporary(registry: Registry) -> Result<Self> {
        let folder = tempfile::tempdir().map_err(crate::store::temporary_fault)?;
        let opened = Self::open(folder.path(), registry)?;
        Ok(Self { temporary: Some(Arc::new(folder)), ..opened })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it is removed after use.
    pub fn is_temporary(&self) -> bool {
        self.temporary.is_some()
    }

    /// The name of a fit.
    pub(crate) fn key(
        &self,
        spec: &Spec,
        view: &View,
        folds: Option<usize>,
        context: &Context,
    ) -> Result<String> {
        let mut hasher = Hasher::default();
        hasher.add(self.program);
        hasher.add(format!(
            "{spec} {folds:?} {} {} {}",
            context.seed(),
            context.memory(),
            context.holds(view)
        ));
        hasher.add(view.digest(context)?);
        self.add_files(&serde_json::json!(spec), &mut hasher, context)?;
        Ok(hasher.hex())
    }

    fn add_files(&self, tree: &Value, hasher: &mut Hasher, context: &Context) -> Result<()> {
        for item in tree.as_array().into_iter().flatten() {
            self.add_files(item, hasher, context)?;
        }
        for (key, value) in tree.as_object().into_iter().flatten() {
            let Some((find, name)) = self.registry.finders.get(key).zip(value.as_str()) else {
                self.add_files(value, hasher, context)?;
                continue;
            };
            for path in find(name, context)? {
                let mut known = self.files.lock().unwrap_or_else(PoisonError::into_inner);
                let digest = known.get(&path).map_or_else(|| digest::of_file(&path), |&d| Ok(d))?;
                hasher.add(*known.entry(path).or_insert(digest));
            }
        }
        Ok(())
    }

    fn file(&self, name: &str) -> PathBuf {
        self.path.join(UNITS).join(name)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.file(name).exists()
    }

    pub(crate) fn read(&self, name: &str) -> Result<Part> {
        let part = Part::read_file(self.file(name))?;
        part.expect(KIND, 1).map(|()| part)
    }

    /// What is stored under `name`, or else what `work` gives, which is then stored with its warnings
    /// and records. A file that was damaged later is made again.
    pub(crate) fn recall_or(
        &self,
        name: &str,
        context: &Context,
        work: impl FnOnce(&Context, Part) -> Result<Part>,
    ) -> Result<Part> {
        match self.has(name).then(|| self.read(name)) {
            Some(Ok(part)) => {
                part.get::<Vec<String>>("warnings")?
                    .into_iter()
                    .for_each(|line| context.warn(line));
                part.get::<Vec<Spec>>("records")?.into_iter().for_each(|spec| context.record(spec));
                return Ok(part);
            }
            Some(Err(_)) => context.announce(format!(
                "{} is unreadable, and is made again",
                self.file(name).display()
            )),
            None => {}
        }
        let own = context.apart();
        let part = work(&own, Part::new(KIND, 1));
        context.absorb(&own);
        let part = part?.with("warnings", &own.warnings())?.with("records", &own.records())?;
        part.write_file(self.file(name)).map(|()| part)
    }

    /// A locked file, or `None` if another process has the claim and this one will not `wait`.
    pub(crate) fn claim(&self, name: &str, wait: bool) -> Result<Option<File>> {
        let path = self.file(&format!("{name}.lock"));
        let file = File::create(&path).map_err(|error| Error::io(&path, error))?;
        // Where a file system has no locks, two processes may do the same work, to the same end.
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if !wait => return Ok(None),
            Err(TryLockError::WouldBlock) => _ = file.lock(),
            _ => {}
        }
        Ok(Some(file))
    }
}
