//! The engine through its public interface, with time as a number.

mod attention;
mod carryover;
mod casts;
mod dialogs;
mod identity;
mod input;
mod launch_lines;
mod manifests;
mod modes;
mod random;
mod recordings;
mod states;
mod targets;
mod turns;
mod user_files;
mod world;
