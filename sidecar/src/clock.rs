//! Wall-clock time, in the unit that the engine and the wire use.

use std::time::{SystemTime, UNIX_EPOCH};

use zentry_wire::Millis;

pub fn millis(time: SystemTime) -> Millis {
    time.duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as Millis)
}

pub fn now() -> Millis {
    millis(SystemTime::now())
}
