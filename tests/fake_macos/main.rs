//! The live tests of the sidebar, fork and restore again, with Zentry seeing no more of Linux than it would of macOS.
#![cfg(target_os = "linux")]

#[path = "../live/comeback.rs"]
mod comeback;
#[path = "../live/conversations.rs"]
mod conversations;
#[path = "../live/forks.rs"]
mod forks;
mod plain_zellij;
#[path = "../live/processes.rs"]
mod processes;
#[path = "../live/reports.rs"]
mod reports;
#[path = "../live/restore.rs"]
mod restore;
#[path = "../live/resume.rs"]
mod resume;
#[path = "../live/scripted.rs"]
mod scripted;
#[path = "../live/sidebar.rs"]
mod sidebar;
