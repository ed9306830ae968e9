//! The methods by which a program or a person drives panes, tasks and agents. None of them moves anybody's focus.

mod answer;
mod interrupt;
mod output;
mod prompt;
mod queue;
mod start;
mod takeover;
#[cfg(test)]
mod tests;
mod transcript;
mod turns;
mod typing;
mod waits;

use crate::runtime::Handle;

pub fn start(handle: &Handle) {
    queue::start(handle);
    handle.spawn(takeover::watch);
}
