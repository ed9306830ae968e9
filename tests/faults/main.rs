//! Faults, really caused, against real Zellij. Each must pass with no state lost, no alert repeated and no stale row.

#[cfg(target_os = "linux")]
mod links;
#[cfg(target_os = "linux")]
mod machine;
mod scene;
mod sidecar;
#[cfg(target_os = "linux")]
mod stalls;
mod zellij;
