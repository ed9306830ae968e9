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

/// How long it is until `end`, in its two largest units. Seconds show only in the last minute.
pub fn countdown(end: Millis, now: Millis) -> String {
    let seconds = end.saturating_sub(now).div_ceil(1000);
    match seconds.div_ceil(60) {
        _ if seconds < 60 => format!("{seconds}s"),
        minutes @ ..60 => format!("{minutes}m"),
        minutes @ ..1440 => format!("{}h{:02}m", minutes / 60, minutes % 60),
        minutes => format!("{}d{}h", minutes / 1440, minutes % 1440 / 60),
    }
}
