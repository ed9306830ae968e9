//! A versioned JSON file in the state folder.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::{clock, files, paths};

const FORMAT: u32 = 1;
const MAX_SIZE: usize = 16 << 20;
const SET_ASIDE: &str = "unreadable-";

/// By file, why this process's last write of it failed.
static FAILURES: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

/// `None` if it is damaged, or of another version.
pub fn read<T: DeserializeOwned + Default>(name: &str) -> Option<T> {
    match files::read_limited(&paths::state_dir().join(name), MAX_SIZE) {
        Err(error) => (error.kind() == ErrorKind::NotFound).then(T::default),
        Ok(bytes) => {
            let file = serde_json::from_slice::<Versioned<T>>(&bytes).ok()?;
            (file.format == FORMAT).then_some(file.content)
        }
    }
}

/// For whoever will write it: one that cannot be read is set aside first. Also returns a warning of that.
pub fn take<T: DeserializeOwned + Default>(name: &str) -> Result<(T, Option<String>)> {
    if let Some(content) = read(name) {
        return Ok((content, None));
    }
    let path = paths::state_dir().join(name);
    let aside = path.with_extension(format!("{SET_ASIDE}{}", clock::now()));
    std::fs::rename(&path, &aside)
        .with_context(|| format!("cannot read or move {}; mend it or remove it", paths::short(&path)))?;
    Ok((T::default(), set_aside_warning(&aside)))
}

fn set_aside_warning(aside: &Path) -> Option<String> {
    let (name, _) = aside.file_name()?.to_str()?.split_once(SET_ASIDE)?;
    Some(format!("cannot read {name}json; it is set aside as {}; mend it or delete it", paths::short(aside)))
}

pub fn write(name: &str, content: &impl Serialize) -> Result<()> {
    let written = paths::make_private(&paths::state_dir()).and_then(|()| {
        files::write_private(
            &paths::state_dir().join(name),
            &serde_json::to_vec(&Versioned { format: FORMAT, content })?,
        )
    });
    let mut failures = FAILURES.lock().unwrap_or_else(PoisonError::into_inner);
    match &written {
        Ok(()) => failures.remove(name),
        // The error's causes are left out, because they name a temporary file that differs each time.
        Err(error) => failures.insert(name.into(), error.to_string()),
    };
    written
}

/// Whether this process's last write of the file has failed, or the file is not there.
pub fn is_unsaved(name: &str) -> bool {
    let has_failed = FAILURES.lock().unwrap_or_else(PoisonError::into_inner).contains_key(name);
    has_failed || !paths::state_dir().join(name).exists()
}

/// Writes the newest content that is sent, on another thread, so that a slow disk holds up nobody.
pub fn saver<T: Serialize + Clone + Default + Send + Sync + 'static>(name: String) -> watch::Sender<T> {
    let (sender, mut newest) = watch::channel(T::default());
    tokio::spawn(async move {
        while newest.changed().await.is_ok() {
            let (name, content) = (name.clone(), newest.borrow_and_update().clone());
            let save = move || write(&name, &content).unwrap_or_else(|error| log::warn!("{error:#}"));
            tokio::task::spawn_blocking(save).await.ok();
        }
    });
    sender
}

/// What is not being saved, and what has been set aside.
pub fn warnings() -> Vec<String> {
    let folder = paths::state_dir();
    let nearest = folder.ancestors().find(|folder| folder.exists()).unwrap_or(&folder);
    let mut warnings = match rustix::fs::access(nearest, rustix::fs::Access::WRITE_OK) {
        Err(error) => {
            let (folder, remedy) = (paths::short(&folder), "make it writable, or set XDG_STATE_HOME");
            vec![format!("nothing is saved, so no agent can be restored: {folder}: {}; {remedy}", error.kind())]
        }
        Ok(()) => {
            let failures = FAILURES.lock().unwrap_or_else(PoisonError::into_inner);
            failures.values().map(|cause| format!("{cause}; check its permissions and the disk's free space")).collect()
        }
    };
    let files = folder.read_dir().into_iter().flatten().flatten();
    warnings.extend(files.filter_map(|file| set_aside_warning(&file.path())).take(3));
    warnings
}
