//! The plugin through `App`: inputs in, frames and commands out.

mod bounds;
mod control;
mod history;
mod looks;
mod pages;
mod pane;
mod presence;
mod quota;
mod replies;
mod served;
mod sidebar;
mod switcher;
mod ticks;
