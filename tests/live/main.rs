//! The product in real Zellij, with real attached clients.

mod alerts;
mod app_server;
mod comeback;
mod conversations;
mod cut_off;
mod flags;
mod forks;
mod keys;
mod panes;
mod plain_commands;
mod processes;
mod quota;
mod real_agents;
mod reports;
mod restore;
mod resume;
mod review;
mod scripted;
mod sidebar;
mod sidecar;
mod splits;
mod starting;
mod switcher;
mod switching;
mod tasks;
mod worktrees;
