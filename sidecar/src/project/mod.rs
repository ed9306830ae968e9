//! The project that a folder is in: its settings, and where its tasks are.
//!
//! A project's files may have come with a clone, so they can lead nowhere outside it.

pub mod expiry;
pub mod settings;

use std::env;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use zentry_engine::text;
use zentry_platform::{files, paths};
use zentry_tasks::{FolderId, Origin, Registry, Store, Task};
use zentry_wire::{Code, Error};

use self::settings::Settings;

const FILE: &str = ".zentry.toml";

pub struct Project {
    pub settings: Settings,
    /// About the keys that were ignored.
    pub warnings: Vec<String>,
    pub store: Store,
    pub cwd: PathBuf,
}

pub fn registry() -> Registry {
    Registry { state: paths::state_dir().join("tasks"), sockets: paths::runtime_dir().join("tasks") }
}

impl Project {
    pub fn find() -> Result<Self> {
        let cwd = env::current_dir().context("the current folder has gone; change to another")?;
        Self::at(cwd, env::var_os("ZENTRY_CONFIG").filter(|path| !path.is_empty()).map(PathBuf::from))
    }

    pub fn of(folder: &Path) -> Result<Self> {
        Self::at(folder.into(), None)
    }

    /// `named` is the settings file that the user has chosen, if any.
    fn at(cwd: PathBuf, named: Option<PathBuf>) -> Result<Self> {
        let found = || cwd.ancestors().map(|folder| folder.join(FILE)).find(|file| file.symlink_metadata().is_ok());
        let file = named.as_ref().map(|named| cwd.join(named)).or_else(found);
        let file = file.map(|path| SettingsFile::new(path, named.as_deref())).transpose()?;
        let (settings, warnings) = file.as_ref().map(SettingsFile::load).transpose()?.unwrap_or_default();
        let folder = file.as_ref().map_or_else(|| paths::project_of(&cwd).to_owned(), |file| file.folder.clone());
        let registry = registry();
        let root = match file.as_ref().zip(settings.root.as_ref()) {
            Some((file, root)) => file.root(root)?,
            None => registry.state.join(folder_name(&folder)),
        };
        let (folder_id, config) =
            (FolderId::of(&folder)?, named.and(file).filter(|file| file.is_trusted).map(|file| file.path));
        let origin = Origin { folder, folder_id, config, completed_ttl: settings.completed_ttl };
        Ok(Self { settings, warnings, store: Store { root, origin, registry }, cwd })
    }

    /// Tasks that cannot be read are skipped with a warning.
    pub fn tasks(&self) -> impl Iterator<Item = Task> {
        let tell = |error: &anyhow::Error| {
            eprintln!("zentry: skipped a task: {}", text::one_line(&format!("{error:#}"), 600));
        };
        self.store.tasks().into_iter().filter_map(move |task| task.inspect_err(tell).ok())
    }

    /// This project's settings have no say over another project's task.
    pub fn settings_for(&self, task: &Task) -> Settings {
        if self.store.has(task) { self.settings.clone() } else { Settings::default() }
    }
}

struct SettingsFile {
    path: PathBuf,
    /// The canonical path, with symbolic links resolved.
    folder: PathBuf,
    /// It is the user's own: in the home folder itself, or named by its whole path.
    is_trusted: bool,
}

impl SettingsFile {
    fn new(path: PathBuf, named: Option<&Path>) -> Result<Self, Error> {
        let folder = path.parent().and_then(|folder| folder.canonicalize().ok()).ok_or_else(|| missing(&path))?;
        let is_trusted =
            named.is_some_and(Path::is_absolute) || paths::home().canonicalize().is_ok_and(|home| home == folder);
        Ok(Self { path, folder, is_trusted })
    }

    fn load(&self) -> Result<(Settings, Vec<String>), Error> {
        let shown = shown(&self.path);
        let is_inside = |real: PathBuf| real.starts_with(&self.folder) && real.is_file();
        if !self.is_trusted && self.path.symlink_metadata().is_ok() && !self.path.canonicalize().is_ok_and(is_inside) {
            return Err(self.refuse("it is not a regular file inside the project; replace it with one"));
        }
        let bytes = files::read_if_present(&self.path).map_err(|error| bad_config(format!("{error:#}")))?;
        let parsed = Settings::parse(&bytes.ok_or_else(|| missing(&self.path))?);
        let (settings, ignored) = parsed.map_err(|fault| bad_config(fault.in_file(&shown)))?;
        Ok((settings, ignored.iter().map(|fault| fault.in_file(&shown)).collect()))
    }

    fn root(&self, spelled: &str) -> Result<PathBuf, Error> {
        let root = self.folder.join(paths::expand_home(spelled, &paths::home()));
        if self.is_trusted {
            return Ok(root);
        }
        let inside = resolve(&root).filter(|root| root.starts_with(&self.folder));
        inside.ok_or_else(|| self.refuse("`root` leads out of the project; name a folder inside it, or remove the key"))
    }

    fn refuse(&self, cause: &str) -> Error {
        let shown = shown(&self.path);
        bad_config(format!("{shown}: {cause}. If you trust the file, set ZENTRY_CONFIG to its absolute path"))
    }
}

fn shown(path: &Path) -> String {
    text::path(&paths::short(path))
}

fn bad_config(message: String) -> Error {
    Error::new(Code::BadConfig, message)
}

fn missing(file: &Path) -> Error {
    bad_config(format!("there is no {}; create it, or unset ZENTRY_CONFIG", shown(file)))
}

/// Where a path leads, even if its end does not exist yet. `None` if a link in it leads nowhere.
fn resolve(path: &Path) -> Option<PathBuf> {
    let mut real = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = real.pop(),
            _ => real.push(component),
        }
        if real.is_symlink() {
            real = real.canonicalize().ok()?;
        }
    }
    Some(real)
}

fn folder_name(project: &Path) -> String {
    let hash = paths::hash(project);
    format!("{}-{hash:016x}", text::one_line(&project.file_name().unwrap_or_default().to_string_lossy(), 32))
}
