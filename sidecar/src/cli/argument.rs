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
