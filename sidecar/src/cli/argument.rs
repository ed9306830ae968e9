//! A text that is given on the command line or, as `-`, on standard input.

use std::io::{self, Read};

use anyhow::{Result, bail};
use zentry_engine::user_file;
use zentry_wire::{Code, Error};

pub fn text_or_input(given: String, limit: usize) -> Result<String> {
    if given != "-" {
        return Ok(given);
    }
    let mut bytes = Vec::new();
    io::stdin().take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        bail!(Error::new(Code::RequestTooLarge, format!("standard input has more than {limit} bytes; give less")));
    }
    Ok(user_file::decode(&bytes).map_err(|fault| Error::new(Code::BadRequest, fault.in_file("standard input")))?)
}

/// The answer is trimmed and in lower case. `None` if the input has ended.
pub fn ask(question: &str) -> Result<Option<String>> {
    eprint!("{question}");
    Ok(io::stdin().lines().next().transpose()?.map(|answer| answer.trim().to_lowercase()))
}

pub fn confirm(question: &str) -> Result<bool> {
    Ok(matches!(ask(&format!("{question} [y/N] "))?.as_deref(), Some("y" | "yes")))
}
