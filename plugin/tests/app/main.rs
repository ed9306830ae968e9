//! The plugin through `App`: inputs in, frames and commands out.

mod bounds;
mod control;
mod history;
mod looks;
mod pane;
mod presence;
mod sidebar;
mod switcher;
mod ticks;
