//! Searches of what was said: for a caller who waits, and for a history page as it is typed in.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};
use zentry_engine::text;
use zentry_host::Instance;
use zentry_stores::Listing;
use zentry_wire::conversation::{SearchResult, SearchText};
use zentry_wire::{Code, Error};

use crate::resume::history;
use crate::runtime::{Call, Handle, Handler, blocking, failed};

const DEFAULT_LIMIT: usize = 200;
/// A search starts only once the typing has paused this long.
const TYPING_PAUSE: Duration = Duration::from_millis(80);
/// A page waits this long for a new search, and then shows what it has.
const FIRST_WAIT: Duration = Duration::from_millis(400);
const LATER_WAIT: Duration = Duration::from_secs(5);
/// A page that has not asked for this long has been closed.
const ABANDONED: Duration = Duration::from_secs(10);

/// Ends the reading on the other thread when nobody waits for it any more.
#[derive(Default)]
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Handler for SearchText {
    async fn handle(self, handle: &Handle, _: &Call) -> Result<SearchResult, Error> {
        if let Some(host) = self.target.as_deref().filter(|target| !target.is_empty()) {
            let message = format!("`{}` is no remote; see `zentry remote ls`", text::title(host.trim_end_matches('/')));
            return Err(Error::new(Code::RemoteNotFound, message));
        }
        let (catalog, agent) = (handle.catalog(), self.agent.clone());
        let list = move || history::list(&catalog, agent.as_deref()).map_err(|it| it.downcast().unwrap_or_else(failed));
        run(handle, Self { limit: self.limit.or(Some(DEFAULT_LIMIT)), ..self }, blocking(list).await?.into()).await
    }
}

async fn run(handle: &Handle, search: SearchText, listing: Arc<Listing>) -> Result<SearchResult, Error> {
    let (catalog, guard) = (handle.catalog(), CancelOnDrop::default());
    let cancelled = guard.0.clone();
    blocking(move || history::search(&catalog, &listing, &search, &cancelled)).await
}

pub type Outcome = Rc<Result<SearchResult, Error>>;

/// The latest search of each instance of the plugin.
#[derive(Default)]
struct PageSearches(RefCell<HashMap<Option<(u32, Instance)>, PageSearch>>);

struct PageSearch {
    search: SearchText,
    outcome: watch::Receiver<Option<Outcome>>,
    asked: Rc<Cell<Instant>>,
    /// Dropping it cancels the search.
    _task: JoinSet<()>,
}

/// `None` while it is still running. Another search from the same page, or none, cancels the one before.
pub async fn for_page(
    handle: &Handle,
    call: &Call,
    search: Option<SearchText>,
    listing: Arc<Listing>,
) -> Option<Outcome> {
    let (searches, page) = (handle.resource::<PageSearches>(), call.person.as_ref().map(|it| (it.server, it.instance)));
    let earlier = searches.0.borrow_mut().remove(&page);
    let search = search?;
    let (current, wait) = match earlier.filter(|it| it.search == search && it.outcome.has_changed().is_ok()) {
        Some(current) => (current, LATER_WAIT),
        None => (start(handle.clone(), page, search, listing), FIRST_WAIT),
    };
    let mut outcome = current.outcome.clone();
    current.asked.set(Instant::now());
    searches.0.borrow_mut().insert(page, current);
    timeout(wait, outcome.wait_for(Option::is_some)).await.ok()?.ok()?.clone()
}

fn start(handle: Handle, page: Option<(u32, Instance)>, search: SearchText, listing: Arc<Listing>) -> PageSearch {
    let ((sender, outcome), asked) = (watch::channel(None), Rc::new(Cell::new(Instant::now())));
    let (mut task, wanted, last_asked) = (JoinSet::new(), search.clone(), asked.clone());
    task.spawn_local(async move {
        let work = async {
            sleep(TYPING_PAUSE).await;
            sender.send_replace(Some(Rc::new(run(&handle, wanted, listing).await)));
            std::future::pending().await
        };
        let abandoned = async {
            while let Some(left) = ABANDONED.checked_sub(last_asked.get().elapsed()).filter(|left| !left.is_zero()) {
                sleep(left).await;
            }
        };
        tokio::select! {
            () = work => {}
            () = abandoned => drop(handle.resource::<PageSearches>().0.borrow_mut().remove(&page)),
        }
    });
    PageSearch { search, outcome, asked, _task: task }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::fake::{caller, with_session};

    #[test]
    fn a_new_search_ends_the_one_before_and_so_does_closing_the_page() {
        with_session(async |handle, _| {
            let searches = handle.resource::<PageSearches>();
            let begin = async |text: &str| {
                let search = SearchText { text: text.into(), ..SearchText::default() };
                assert!(
                    timeout(TYPING_PAUSE / 2, for_page(handle, &caller("a"), Some(search), Arc::default()))
                        .await
                        .is_err()
                );
                searches.0.borrow()[&None].outcome.clone()
            };
            let (mut stale, mut latest) = (begin("ca").await, begin("cart").await);
            assert!(stale.changed().await.is_err(), "it never ran");
            assert!(latest.changed().await.is_ok());
            assert!(latest.changed().await.is_err() && searches.0.borrow().is_empty());
        });
    }
}
