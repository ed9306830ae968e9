//! What it takes to bring a conversation back: the record of what ran where, and the way to run it again.

pub mod capture;
mod folder;
pub mod hidden;
pub mod history;
mod modes;
pub mod plan;
pub mod process;
pub mod roster;
pub mod screen;
