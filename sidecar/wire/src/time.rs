//! Times and ages.

/// A duration, or a time since the Unix epoch.
pub type Millis = u64;

/// How long ago `since` was, in its largest whole unit.
pub fn age(since: Option<Millis>, now: Millis) -> String {
    let Some(since) = since else { return crate::UNKNOWN.into() };
    match now.saturating_sub(since) / 1000 {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..86_400 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}
