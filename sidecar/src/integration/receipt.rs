//! What an install cannot leave in the settings, and an exact uninstall needs: which parts were absent, and which empty.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use zentry_platform::{files, paths};

const FORMAT: u32 = 1;

/// Holds none of the settings' values. Without it an uninstall still works, but may not restore an empty part.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    /// How many parts of the path were created, counting from the file.
    pub created: usize,
    /// The length of a file that had nothing in it but comments and white space.
    pub blank: Option<usize>,
    /// For each object or list that was empty, the white space before its closing bracket.
    pub empty: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
struct Stored<R> {
    /// The first release wrote format 1 without naming it.
    format: Option<u32>,
    #[serde(flatten)]
    receipt: R,
}

impl Receipt {
    pub fn load(settings: &Path) -> Self {
        let bytes = files::read_if_present(&place(settings)).ok().flatten();
        bytes.and_then(|bytes| Self::parse(&bytes)).unwrap_or_default()
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let Stored { format, receipt } = serde_json::from_slice(bytes).ok()?;
        format.is_none_or(|format| format == FORMAT).then_some(receipt)
    }

    pub fn save(&self, settings: &Path) -> Result<()> {
        let place = place(settings);
        if *self != Self::default() {
            paths::make_private(&paths::state_dir())?;
            files::write(&place, &serde_json::to_vec(&Stored { format: Some(FORMAT), receipt: self })?)?;
        } else if place.exists() {
            fs::remove_file(place)?;
        }
        Ok(())
    }
}

/// One for each settings file, as an agent may have several homes.
fn place(settings: &Path) -> PathBuf {
    paths::state_dir().join(format!("integrations/{:016x}.json", paths::hash(settings)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_receipt_of_a_later_format_is_not_acted_on() {
        let texts = [r#"{"created":2}"#, r#"{"format":1,"created":2}"#, r#"{"format":2,"created":2}"#];
        assert_eq!(texts.map(|text| Receipt::parse(text.as_bytes()).map(|it| it.created)), [Some(2), Some(2), None]);
    }
}
