//! The methods by which a program or a person drives panes, tasks and agents. None of them moves anybody's focus.

mod answer;
mod output;
mod prompt;
mod start;
#[cfg(test)]
mod tests;
mod transcript;
mod turns;
mod typing;
mod waits;
