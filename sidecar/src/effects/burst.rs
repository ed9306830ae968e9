//! Many agents finishing together give one chime.

use zentry_wire::Millis;

/// Alerts this close together belong to one burst.
const GAP: Millis = 2000;
/// A burst that goes on for longer chimes again.
const LONGEST: Millis = 10_000;

#[derive(Debug, Default)]
pub struct Burst {
    /// The entry that the last chime was for.
    chimed: Option<String>,
    began: Millis,
    latest: Millis,
}

impl Burst {
    /// An alert inside a burst is silent, unless it is for the entry that last chimed.
    pub fn admits(&mut self, now: Millis, entry: &str) -> bool {
        let within = (self.latest..self.latest + GAP).contains(&now) && now < self.began + LONGEST;
        self.latest = now;
        if within && self.chimed.as_deref().is_some_and(|chimed| chimed != entry) {
            return false;
        }
        (self.chimed, self.began) = (Some(entry.to_owned()), now);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admitted(alerts: &[(Millis, &str)]) -> Vec<Millis> {
        let mut burst = Burst::default();
        alerts.iter().filter(|(at, entry)| burst.admits(*at, entry)).map(|(at, _)| *at).collect()
    }

    #[test]
    fn a_burst_of_agents_chimes_once() {
        assert_eq!(admitted(&[(0, "a"), (100, "b"), (1900, "c"), (3500, "d"), (6000, "e")]), [0, 6000]);
    }

    #[test]
    fn one_agent_chimes_for_each_need() {
        assert_eq!(admitted(&[(0, "a"), (900, "a")]), [0, 900]);
    }

    #[test]
    fn a_steady_stream_is_not_silenced_for_good() {
        let stream: Vec<(Millis, &str)> = (0..8).map(|step| (step * 1500, if step == 0 { "a" } else { "b" })).collect();
        assert_eq!(admitted(&stream), [0, 10_500]);
    }
}
