//! Faults, really caused, against real Zellij. Each must pass with no state lost, no alert repeated and no stale row.

mod checkouts;
#[cfg(target_os = "linux")]
mod links;
#[cfg(target_os = "linux")]
mod machine;
#[cfg(target_os = "linux")]
mod queue;
mod scene;
mod sidecar;
#[cfg(target_os = "linux")]
mod stalls;
mod state_folder;
mod zellij;
