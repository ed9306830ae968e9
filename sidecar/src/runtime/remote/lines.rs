//! Reads a far end's output at a bounded size and pace.

use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{ChildStderr, ChildStdout};
use tokio::time::{Instant, sleep, sleep_until};
use zentry_wire::remote::MAX_LINE;

/// Together these allow 2000 lines or 1 MB a second, after a first burst.
const LINE_COST: Duration = Duration::from_micros(500);
const BYTE_COST: Duration = Duration::from_micros(1);
const BURST: Duration = Duration::from_millis(500);
const COMPLAINT: usize = 2048;

pub enum Break {
    Closed,
    TooLong,
}

pub struct Lines {
    reader: BufReader<ChildStdout>,
    partial: Vec<u8>,
    /// When what was read so far is paid for.
    paid: Instant,
}

impl Lines {
    pub fn new(output: ChildStdout) -> Self {
        Self { reader: BufReader::new(output), partial: Vec::new(), paid: Instant::now() }
    }

    pub fn charge(&mut self, cost: Duration) {
        self.paid = self.paid.max(Instant::now()) + cost;
    }

    /// Loses nothing if it is cancelled.
    pub async fn next(&mut self) -> Result<Vec<u8>, Break> {
        if self.paid > Instant::now() + BURST {
            // For longer than it must, so that a flood is read in few turns.
            sleep_until(self.paid - BURST / 2).await;
        }
        let room = (MAX_LINE - self.partial.len()) as u64;
        (&mut self.reader).take(room).read_until(b'\n', &mut self.partial).await.ok();
        if !self.partial.ends_with(b"\n") {
            return Err(if self.partial.len() < MAX_LINE { Break::Closed } else { Break::TooLong });
        }
        self.charge(LINE_COST + BYTE_COST * self.partial.len() as u32);
        Ok(std::mem::take(&mut self.partial))
    }
}

/// Keeps the end of ssh's standard error in `kept`, until that closes.
pub async fn keep_end(errors: &mut ChildStderr, kept: &mut Vec<u8>) {
    let mut chunk = vec![0; 2 * COMPLAINT];
    while let Ok(count @ 1..) = errors.read(&mut chunk).await {
        kept.extend(&chunk[..count]);
        kept.drain(..kept.len().saturating_sub(COMPLAINT));
        sleep(Duration::from_millis(5)).await;
    }
}
