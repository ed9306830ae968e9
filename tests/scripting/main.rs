//! Programs that drive panes and agents, in real Zellij.

mod answers;
mod callers;
mod detached;
mod fleet;
mod locks;
mod parking;
mod prompts;
mod puppet;
mod questions;
mod queue;
mod qwen;
mod races;
mod real_agents;
mod socket;
mod stopping;
mod switcher;
mod waits;
