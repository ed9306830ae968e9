//! A timer that slows down while the view stays the same. At rest, timers are all that the sidecar costs.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use zentry_platform::changes::backed_off;

use super::Handle;
use crate::state::View;

pub struct Backoff {
    views: watch::Receiver<Arc<View>>,
    changed: Instant,
    longest: Duration,
}

impl Backoff {
    pub fn new(handle: &Handle, longest: Duration) -> Self {
        Self { views: handle.views(), changed: Instant::now(), longest }
    }

    /// Waits for `shortest`, and then until the view has changed since the last wait. With no change it ends after
    /// `usual`, which grows to the longest.
    pub async fn wait(&mut self, shortest: Duration, usual: Duration) {
        let interval = backed_off(usual, self.changed.elapsed(), self.longest);
        sleep(shortest).await;
        if timeout(interval.saturating_sub(shortest), self.views.changed()).await.is_ok() {
            self.changed = Instant::now();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::fake::with_session;

    #[test]
    fn it_slows_down_at_rest_and_a_change_ends_the_wait() {
        with_session(async |handle, host| {
            let (usual, longest) = (Duration::from_secs(1), Duration::from_secs(15));
            let mut backoff = Backoff::new(handle, longest);
            let mut seconds_waited = async || {
                let began = Instant::now();
                backoff.wait(usual, usual).await;
                began.elapsed().as_secs()
            };
            assert_eq!(seconds_waited().await, 1);
            sleep(Duration::from_secs(60)).await;
            assert_eq!(seconds_waited().await, 15);
            let change = async {
                sleep(Duration::from_secs(3)).await;
                host.add_agent()
            };
            assert_eq!(tokio::join!(seconds_waited(), change).0, 3);
            assert_eq!(seconds_waited().await, 1);
        });
    }
}
