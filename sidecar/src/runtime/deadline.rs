//! The lengths of time that callers give.

use std::time::Duration;

use tokio::time::Instant;
use zentry_engine::text;
use zentry_wire::{Code, Error};

const LONGEST_WAIT: f64 = 365.0 * 86_400.0;

pub fn duration(field: &str, seconds: f64, most: f64) -> Result<Duration, Error> {
    let refusal = || Error::new(Code::BadRequest, format!("`{field}` cannot be {seconds}; give 0 to {most} seconds"));
    (0.0..=most).contains(&seconds).then(|| Duration::from_secs_f64(seconds)).ok_or_else(refusal)
}

/// When a caller stops waiting, if ever.
#[derive(Debug, Clone, Copy)]
pub struct Deadline(Option<Instant>);

impl Deadline {
    pub fn after(timeout: Option<f64>) -> Result<Self, Error> {
        let length = timeout.map(|seconds| duration("timeout", seconds, LONGEST_WAIT)).transpose()?;
        Ok(Self(length.map(|length| Instant::now() + length)))
    }

    /// `otherwise` says how things stand if time runs out.
    pub async fn bound<T>(
        self,
        work: impl Future<Output = Result<T, Error>>,
        otherwise: impl FnOnce() -> String,
    ) -> Result<T, Error> {
        let Some(deadline) = self.0 else { return work.await };
        let timed_out = |_| Err(Error::new(Code::Timeout, text::title(&format!("timed out: {}", otherwise()))));
        tokio::time::timeout_at(deadline, work).await.unwrap_or_else(timed_out)
    }
}
