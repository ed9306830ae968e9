//! The functions that Zellij calls. A `true` asks it to call `render`.
#![expect(unsafe_code, reason = "Zellij finds them by name")]

use std::cell::RefCell;

use prost::Message;

use super::notices::Notice;
use super::{Pair, stream};
use crate::zellij::Plugin;

thread_local! {
    static PLUGIN: RefCell<Plugin> = RefCell::default();
}

#[derive(Clone, PartialEq, Message)]
struct Configuration {
    #[prost(message, repeated, tag = "1")]
    entries: Vec<Pair>,
}

#[derive(Clone, PartialEq, Message)]
struct Piped {
    #[prost(string, tag = "4")]
    name: String,
    #[prost(string, tag = "5")]
    payload: String,
}

#[unsafe(no_mangle)]
extern "C" fn load() {
    let Configuration { entries } = stream::receive().unwrap_or_default();
    PLUGIN.with_borrow_mut(|plugin| plugin.load(&entries));
}

#[unsafe(no_mangle)]
extern "C" fn update() -> bool {
    let event = stream::receive().and_then(Notice::event);
    event.is_some_and(|event| PLUGIN.with_borrow_mut(|plugin| plugin.update(event)))
}

#[unsafe(no_mangle)]
extern "C" fn pipe() -> bool {
    stream::receive()
        .is_some_and(|Piped { name, payload }| PLUGIN.with_borrow_mut(|plugin| plugin.pipe(&name, &payload)))
}

#[unsafe(no_mangle)]
extern "C" fn render(rows: usize, columns: usize) {
    PLUGIN.with_borrow_mut(|plugin| stream::write(plugin.render(rows, columns).as_bytes()));
}
