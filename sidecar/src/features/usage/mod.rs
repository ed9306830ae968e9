//! The day's total of tokens, as `zentry usage --since today` counts it.

use std::time::Duration;

use indicatif::ProgressBar;
use tokio::sync::Mutex;
use tokio::time::Instant;
use zentry_engine::manifest::Catalog;
use zentry_stores::tally::{By, Row, Tally};
use zentry_stores::totals::{Faults, Scan};
use zentry_stores::{Cache, Store};
use zentry_wire::Error;
use zentry_wire::conversation::{DayTotal, UsageToday};

use crate::runtime::{Call, Handle, Handler, blocking, failed};

const FRESH: Duration = Duration::from_secs(30);

/// Locked while it is counted, so that callers share one reading of the stores.
#[derive(Default)]
struct Latest(Mutex<Option<(Instant, DayTotal)>>);

impl Handler for UsageToday {
    async fn handle(self, handle: &Handle, _: &Call) -> Result<DayTotal, Error> {
        let (latest, catalog) = (handle.resource::<Latest>(), handle.catalog());
        let mut latest = latest.0.lock().await;
        if let Some((_, total)) = latest.filter(|(at, _)| at.elapsed() < FRESH) {
            return Ok(total);
        }
        let total = blocking(move || count(&catalog).map_err(failed)).await?;
        *latest = Some((Instant::now(), total));
        Ok(total)
    }
}

fn count(catalog: &Catalog) -> anyhow::Result<DayTotal> {
    let midnight = jiff::Zoned::now().start_of_day()?;
    let since = midnight.timestamp().as_millisecond().unsigned_abs();
    let (mut tally, progress) = (Tally::new(By::Agent, midnight.time_zone().clone(), since), ProgressBar::hidden());
    for store in Store::all(catalog, None)? {
        let scan = Scan::new(&store, store.transcripts(since, &mut Cache::default()).conversations, &progress);
        scan.run(&mut |conversation, call| tally.add(conversation, call), &mut Faults::default());
    }
    let (_, Row { total_tokens, cost, cost_is_partial, .. }) = tally.finish();
    Ok(DayTotal { total_tokens, cost, cost_is_partial })
}
