//! Shows a change to a file before it is made.

use std::path::Path;

use similar::TextDiff;
use zentry_platform::paths;

/// A unified diff, empty if nothing changes. `None` stands for a file that is not there.
pub fn unified(path: &Path, before: Option<&str>, after: Option<&str>) -> String {
    let name = |text: Option<&str>| text.map_or_else(|| "/dev/null".into(), |_| paths::short(path));
    let diff = TextDiff::from_lines(before.unwrap_or_default(), after.unwrap_or_default());
    diff.unified_diff().header(&name(before), &name(after)).to_string()
}
