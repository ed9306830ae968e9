//! Stands in for the review page's module of this name, whose grammars are slow to build and to load.

pub type Spans = Vec<(std::ops::Range<usize>, ratatui::style::Style)>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct LineAt {
    pub file: usize,
    pub line: usize,
}
