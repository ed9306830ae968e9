//! Instances take turns to ask for permissions.
//!
//! Each grant makes Zellij empty and rewrite its file of permissions, and an instance that reads it just then
//! prompts the user. A folder in the plugins' shared `/tmp` is the lock.

use std::fs;
use std::time::Duration;

const LOCK: &str = "/tmp/zentry-permission-turn";
/// Its holder may be waiting at a prompt, or gone.
const EXPIRY: Duration = Duration::from_secs(2);

pub fn take() -> bool {
    let age = fs::metadata(LOCK).and_then(|lock| lock.modified()).map(|taken| taken.elapsed().unwrap_or(EXPIRY));
    if age.is_ok_and(|age| age >= EXPIRY) {
        release();
    }
    // Where no lock can be made, asking out of turn beats never asking.
    !fs::create_dir(LOCK).is_err_and(|error| error.kind() == std::io::ErrorKind::AlreadyExists)
}

pub fn release() {
    fs::remove_dir(LOCK).ok();
}
