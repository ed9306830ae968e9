//! What every feature is given: the state, the sessions' hosts, and a way to call any method.
//!
//! The sidecar has one thread, so nothing can come between a read and an event unless there is an `await` between them.

mod backoff;
mod call;
mod counter;
pub mod deadline;
#[cfg(test)]
pub mod fake;
pub mod footprint;
pub mod hold;
pub mod own_command;
pub mod remote;
mod router;
mod store;
pub mod subject;

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::time::Duration;

pub use backoff::Backoff;
pub use call::{Call, Person, pane_of_process};
pub use counter::{Counted, Counter};
pub use router::{Answer, Handler, Route, route};
pub use store::{Store, World};
use tokio::sync::{Notify, watch};
use tokio::time::timeout;
use zentry_host::Host;
use zentry_wire::{Code, Error};

#[derive(Clone)]
pub struct Handle(Rc<Shared>);

pub struct Shared {
    store: Store,
    hosts: RefCell<BTreeMap<u32, Rc<dyn Host>>>,
    resources: RefCell<HashMap<TypeId, Rc<dyn Any>>>,
    /// Open connections to the socket.
    pub connections: Counter,
    /// Sessions that have been found and not yet read. It starts at 1, for the search itself.
    pub unread_sessions: watch::Sender<usize>,
    pub stop: Notify,
}

impl std::ops::Deref for Handle {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl std::ops::Deref for Shared {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}

impl Handle {
    pub fn new(store: Store) -> Self {
        Self(Rc::new(Shared {
            store,
            hosts: RefCell::default(),
            resources: RefCell::default(),
            connections: Counter::default(),
            unread_sessions: watch::Sender::new(1),
            stop: Notify::new(),
        }))
    }

    pub fn host(&self, server: Option<u32>) -> Result<Rc<dyn Host>, Error> {
        let missing =
            || Error::new(Code::TargetNotFound, "the sidecar does not see that Zellij session; run `zentry doctor`");
        server.and_then(|server| self.hosts.borrow().get(&server).cloned()).ok_or_else(missing)
    }

    pub fn add_host(&self, server: u32, host: Rc<dyn Host>) {
        self.hosts.borrow_mut().insert(server, host);
    }

    pub fn remove_host(&self, server: u32) {
        self.hosts.borrow_mut().remove(&server);
    }

    /// Whether any session or caller is connected.
    pub fn is_in_use(&self) -> bool {
        !self.hosts.borrow().is_empty() || self.connections.count() > 0
    }

    /// The one value of a feature's private type: its queues, caches and tasks. Whatever is shown belongs in the state.
    pub fn resource<T: Default + 'static>(&self) -> Rc<T> {
        let mut resources = self.resources.borrow_mut();
        let resource = resources.entry(TypeId::of::<T>()).or_insert_with(|| Rc::new(T::default()));
        resource.clone().downcast().expect("a resource is stored under its own type")
    }

    /// Runs work in a task of its own.
    pub fn spawn<T: 'static>(&self, work: impl AsyncFnOnce(&Self) -> T + 'static) -> tokio::task::JoinHandle<T> {
        let handle = self.clone();
        tokio::task::spawn_local(async move { work(&handle).await })
    }

    /// For work that must not be left half done if its caller goes.
    pub async fn to_the_end<T: 'static>(
        &self,
        work: impl AsyncFnOnce(&Self) -> Result<T, Error> + 'static,
    ) -> Result<T, Error> {
        self.spawn(work).await.map_err(failed)?
    }

    /// Waits, briefly, until every running session has been read once.
    pub async fn sessions_read(&self) {
        timeout(Duration::from_secs(5), self.unread_sessions.subscribe().wait_for(|count| *count == 0)).await.ok();
    }

    /// Waits, briefly, until the tasks have been read once too.
    pub async fn tasks_read(&self) {
        timeout(Duration::from_secs(1), self.views().wait_for(|view| view.tasks.is_some())).await.ok();
    }
}

/// For whatever touches a disk or runs a program.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T, Error> + Send + 'static) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(failed)?
}

pub fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::Failed, format!("{cause:#}"))
}

/// The link to the binary, since this process's own file may have been replaced.
pub fn own_binary() -> String {
    zentry_zellij::assets::binary_link().to_string_lossy().into_owned()
}
