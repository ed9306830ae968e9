//! A task's output: from its holder while that lives, and from its files afterwards.

use crate::protocol::Request;
use crate::record::{HISTORY, HISTORY_BYTES, SNAPSHOT, Snapshot, TRANSCRIPT};
use crate::terminal::Terminal;
use crate::{State, Task, Text, files, log};

/// How much of a transcript is replayed at once. A few bytes of it can make many lines.
const REPLAY_CHUNK: usize = 4096;

struct Playback {
    snapshot: Snapshot,
    /// The history, if it was made anew from the transcript.
    replayed: Option<Vec<u8>>,
    /// The task printed more than this shows.
    is_behind: bool,
}

impl Task {
    fn playback(&self) -> Playback {
        if let Ok(snapshot) = self.ask(&Request::Snapshot) {
            return Playback { snapshot, replayed: None, is_behind: false };
        }
        let saved: Snapshot = files::read_json(&self.folder.join(SNAPSHOT)).unwrap_or_default();
        // A holder that is killed has not saved its last screen, but has written all output to the transcript.
        let lost = self.look().ok().filter(|(state, _)| *state == State::Lost).map(|(_, progress)| progress);
        let is_behind = lost.is_some() && saved.transcript != Some(log::end(&self.folder.join(TRANSCRIPT)));
        if is_behind
            && lost.is_some_and(|progress| progress.fault.is_none())
            && let Some(replayed) = self.replay(&saved)
        {
            return replayed;
        }
        let end = log::end(&self.folder.join(HISTORY));
        let covered = saved.history.bytes..=saved.history.bytes.saturating_add(saved.rest.len() as u64);
        let snapshot = match end.segment == saved.history.segment && covered.contains(&end.bytes) {
            true => saved,
            // All the rows of that screen have since scrolled into the history.
            false => Snapshot { history: end, rest: String::new(), ..saved },
        };
        Playback { snapshot, replayed: None, is_behind }
    }

    /// `None` unless the transcript is whole.
    fn replay(&self, saved: &Snapshot) -> Option<Playback> {
        let stem = self.folder.join(TRANSCRIPT);
        let output = Some(log::read(&stem, log::end(&stem), HISTORY_BYTES)).filter(|output| !output.truncated)?;
        let (mut terminal, mut scrolled) = (Terminal::new(saved.size.unwrap_or(self.record.limits.size)), Vec::new());
        for chunk in output.bytes.chunks(REPLAY_CHUNK) {
            terminal.process(chunk);
            let effects = terminal.take_effects();
            if effects.history_erased {
                scrolled.clear();
            }
            scrolled.extend(effects.scrolled);
            if scrolled.len() as u64 > HISTORY_BYTES {
                return None;
            }
        }
        let snapshot = Snapshot { screen: terminal.rows(), rest: terminal.rest(), ..Snapshot::default() };
        Some(Playback { snapshot, replayed: Some(scrolled), is_behind: false })
    }

    pub fn screen(&self) -> Text {
        let Playback { snapshot, is_behind, .. } = self.playback();
        Text::tidied(&snapshot.screen, is_behind)
    }

    /// The screen, with each wrapped line in one piece unless a full-screen program shows.
    pub fn screen_lines(&self) -> Text {
        let Playback { snapshot: Snapshot { screen, rest, .. }, is_behind, .. } = self.playback();
        let letters = |text: &str| text.split_whitespace().collect::<String>();
        Text::tidied(if letters(&rest) == letters(&screen) { &rest } else { &screen }, is_behind)
    }

    /// The lines that have scrolled away, then those on the screen.
    pub fn history(&self) -> Text {
        let Playback { snapshot, replayed, is_behind } = self.playback();
        let log::RawOutput { mut bytes, truncated } = match replayed {
            Some(bytes) => log::RawOutput { bytes, truncated: false },
            None => log::read(&self.folder.join(HISTORY), snapshot.history, HISTORY_BYTES),
        };
        bytes.extend(snapshot.rest.as_bytes());
        // The limit may have fallen inside a character.
        let start = bytes.iter().take(3).take_while(|byte| (0x80..0xc0).contains(*byte)).count();
        Text::tidied(&String::from_utf8_lossy(&bytes[start..]), truncated || is_behind)
            .limited(self.record.limits.history_lines as usize)
            .limited_to_bytes(HISTORY_BYTES as usize)
    }

    /// The bytes as the command wrote them.
    pub fn transcript(&self) -> log::RawOutput {
        let stem = self.folder.join(TRANSCRIPT);
        log::read(&stem, log::end(&stem), self.record.limits.transcript_bytes)
    }
}
