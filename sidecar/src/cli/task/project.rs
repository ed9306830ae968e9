//! The project that the current folder is in: its settings, and where its tasks are.

use std::env;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use zentry_engine::text;
use zentry_tasks::{Store, Task};
use zentry_wire::{Code, Error};

use super::settings::Settings;
use crate::sources::tasks::index;
use crate::{files, paths};

const FILE: &str = ".zentry.toml";

pub struct Project {
    pub settings: Settings,
    pub store: Store,
    pub cwd: PathBuf,
}

impl Project {
    pub fn find() -> Result<Self> {
        let cwd = env::current_dir().context("the current folder has gone; change to another")?;
        let named = env::var_os("ZENTRY_CONFIG").filter(|path| !path.is_empty()).map(|path| cwd.join(path));
        let file = named.or_else(|| cwd.ancestors().map(|folder| folder.join(FILE)).find(|file| file.exists()));
        let settings = file.as_deref().map(load).transpose()?.unwrap_or_default();
        let folder = match file.as_deref().and_then(Path::parent) {
            Some(folder) => folder.canonicalize()?,
            None => paths::project_of(&cwd).to_owned(),
        };
        let root = match &settings.root {
            Some(root) => folder.join(paths::expand_home(root, &paths::home())),
            None => paths::state_dir().join("tasks").join(folder_name(&folder)),
        };
        Ok(Self { settings, store: Store { root, sockets: paths::runtime_dir().join("tasks"), index: index() }, cwd })
    }

    /// Those that cannot be read are told of, and left out.
    pub fn tasks(&self) -> impl Iterator<Item = Task> {
        let tasks = self.store.tasks().into_iter();
        tasks.filter_map(|task| task.inspect_err(|error| eprintln!("zentry: skipped a task: {error:#}")).ok())
    }
}

fn load(file: &Path) -> Result<Settings, Error> {
    let (refuse, shown) = (|message| Error::new(Code::BadConfig, message), paths::short(file));
    let bytes = files::read_if_present(file).map_err(|error| refuse(format!("{error:#}")))?;
    let bytes = bytes.ok_or_else(|| refuse(format!("there is no {shown}; create it, or unset ZENTRY_CONFIG")))?;
    let (settings, ignored) = Settings::parse(&bytes).map_err(|fault| refuse(fault.in_file(&shown)))?;
    ignored.iter().for_each(|fault| eprintln!("zentry: {}", fault.in_file(&shown)));
    Ok(settings)
}

/// The hash is FNV-1a, since the standard one may change between releases.
fn folder_name(project: &Path) -> String {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    let hash = project.as_os_str().as_bytes().iter().fold(0xcbf2_9ce4_8422_2325, step);
    format!("{}-{hash:016x}", text::one_line(&project.file_name().unwrap_or_default().to_string_lossy(), 32))
}
