//! The sidebar and the switcher as pure logic: inputs come in, and commands and frames go out.
//!
//! It knows no agent's name and decides no state. Only the binary (`main.rs` and `zellij/`) talks to Zellij.

mod app;
mod board;
mod cached_frame;
mod gauge;
pub mod host;
mod key_hints;
mod line;
mod liveness;
mod look;
mod menu;
mod methods;
pub mod permission;
pub mod repaint;
mod sidebar;
mod switcher;
mod text;
pub mod theme;
mod timers;

pub use app::App;
