//! Keeps snapshots in a shadow, and removes what is no longer needed.

use std::collections::HashSet;
use std::fs::{self, File};
use std::hash::Hasher;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zentry_atomic::{Durability, PRIVATE};

use crate::snapshot::{Content, Stored};
use crate::{Shadow, Snapshot};

/// The first byte of each file.
const VERSION: u8 = 1;
/// Somebody may still be reading these, and then mark one as reviewed.
const KEEP_NEWEST: usize = 20;
const KEEP_UNUSED: Duration = Duration::from_secs(30 * 24 * 3600);

/// Equal snapshots have equal ids.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SnapshotId(pub String);

impl Shadow {
    pub fn save(&self, snapshot: &Snapshot) -> Result<SnapshotId> {
        let bytes = postcard::to_extend(snapshot, vec![VERSION])?;
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(&bytes);
        let id = SnapshotId(format!("{:016x}", hasher.finish()));
        write(&self.folder.join("snapshots").join(&id.0), &bytes)?;
        Ok(id)
    }

    pub fn load(&self, id: &SnapshotId) -> Result<Snapshot> {
        if !id.0.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            bail!("{:?} is not the id of a snapshot", id.0);
        }
        read(&self.folder.join("snapshots").join(&id.0))
            .with_context(|| format!("there is no snapshot {} of {}", id.0, self.checkout.root.display()))
    }

    /// Removes every snapshot but these and the newest few, and the objects that only the others needed.
    pub fn prune(&self, keep: &[SnapshotId]) -> Result<()> {
        let mut files: Vec<_> = fs::read_dir(self.folder.join("snapshots"))?.flatten().collect();
        files.sort_by_cached_key(|file| file.metadata().and_then(|file| file.modified()).ok());
        let mut needed: HashSet<_> = self.read_stored().values().map(|(_, blob)| self.object_path(&blob.id)).collect();
        for (age, file) in files.iter().rev().enumerate() {
            if age >= KEEP_NEWEST && !keep.iter().any(|id| file.file_name() == id.0.as_str()) {
                fs::remove_file(file.path())?;
                continue;
            }
            for dirty in read::<Snapshot>(&file.path()).unwrap_or_default().dirty.values() {
                needed.extend(dirty.committed.iter().map(|blob| self.object_path(&blob.id)));
                if let Content::Stored(blob) = &dirty.working {
                    needed.insert(self.object_path(&blob.id));
                }
            }
        }
        for object in self.objects()? {
            if !needed.contains(&object.path()) {
                fs::remove_file(object.path())?;
            }
        }
        Ok(())
    }

    /// Nothing here is synced, so a loss of power can leave objects empty. Git never writes one that exists.
    pub fn remove_empty_objects(&self) -> Result<()> {
        for object in self.objects()?.filter(|object| object.metadata().is_ok_and(|file| file.len() == 0)) {
            let _ = fs::remove_file(self.folder.join("stored"));
            fs::remove_file(object.path())?;
        }
        Ok(())
    }

    fn objects(&self) -> Result<impl Iterator<Item = fs::DirEntry>> {
        let folders = fs::read_dir(self.folder.join("objects"))?.flatten();
        Ok(folders.filter_map(|folder| fs::read_dir(folder.path()).ok()).flatten().flatten())
    }

    pub(crate) fn object_path(&self, id: &str) -> PathBuf {
        let (folder, name) = id.split_at_checked(2).unwrap_or_default();
        self.folder.join("objects").join(folder).join(name)
    }

    pub(crate) fn read_stored(&self) -> Stored {
        read(&self.folder.join("stored")).unwrap_or_default()
    }

    pub(crate) fn write_stored(&self, stored: &Stored) -> Result<()> {
        write(&self.folder.join("stored"), &postcard::to_extend(stored, vec![VERSION])?)
    }
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    zentry_atomic::write(path, bytes, PRIVATE, Durability::Volatile)
        .with_context(|| format!("cannot write {}", path.display()))
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    postcard::from_bytes(fs::read(path).ok()?.strip_prefix(&[VERSION])?).ok()
}

/// Removes the shadows that nothing has opened for a month.
pub fn prune_store(store: &Path) {
    for shadow in fs::read_dir(store).into_iter().flatten().flatten() {
        let Ok(lock) = File::open(shadow.path().join("lock")) else { continue };
        let opened = fs::metadata(shadow.path().join("config")).and_then(|file| file.modified());
        if opened.is_ok_and(|time| time + KEEP_UNUSED < SystemTime::now()) && lock.try_lock().is_ok() {
            let _ = fs::remove_dir_all(shadow.path());
        }
    }
}
