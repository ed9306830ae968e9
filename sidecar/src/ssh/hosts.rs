//! The stored list of remotes, `remotes.toml`.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use toml_edit::{Array, DocumentMut};
use zentry_engine::text;
use zentry_engine::user_file::{self, Fault};
use zentry_platform::files::FileState;
use zentry_platform::{files, paths};
use zentry_wire::{Code, Error};

const FORMAT: u32 = 1;
const MOST_HOSTS: usize = 64;
const LONGEST_HOST: usize = 100;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    format: Option<u32>,
    #[serde(default, deserialize_with = "user_file::list")]
    hosts: Vec<String>,
}

pub fn file() -> PathBuf {
    paths::config_dir().join("remotes.toml")
}

/// A host must read neither as one of ssh's flags nor as shell, and must leave `/` to end it in a target.
pub fn check(host: &str) -> Result<(), Error> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-@:+".contains(c);
    if host.len() <= LONGEST_HOST && host.starts_with(char::is_alphanumeric) && host.chars().all(is_plain) {
        return Ok(());
    }
    let host = text::one_line(host, LONGEST_HOST);
    let remedy = "use HOST, USER@HOST or an alias, and put ports and options in ssh's configuration";
    Err(Error::new(Code::Usage, format!("`{host}` cannot name a remote; {remedy}")))
}

pub fn unknown(host: &str) -> Error {
    let host = text::one_line(host, LONGEST_HOST);
    Error::new(Code::RemoteNotFound, format!("there is no remote `{host}`; `zentry remote ls` lists them"))
}

fn parse(bytes: &[u8]) -> Result<Vec<String>, Fault> {
    let source = user_file::decode(bytes)?;
    let Stored { format, hosts } = user_file::deserialize(&source, user_file::parse(&source)?)?;
    if let Some(other) = format.filter(|format| *format != FORMAT) {
        return Err(Fault::new(format!("it has format {other}, not {FORMAT}; use the release that wrote it")));
    }
    if hosts.len() > MOST_HOSTS {
        return Err(Fault::new(format!("there can be at most {MOST_HOSTS} remotes; remove some")));
    }
    match hosts.iter().find_map(|host| Some((host, check(host).err()?))) {
        Some((host, error)) => Err(Fault::at(&source, source.find(host).unwrap_or(0), error.message)),
        None => Ok(hosts),
    }
}

fn refusal(fault: Fault) -> Error {
    Error::new(Code::BadConfig, fault.in_file(paths::short(&file())))
}

fn read() -> Result<Vec<u8>, Error> {
    let bytes = files::read_if_present(&file()).map_err(|error| Error::new(Code::BadConfig, format!("{error:#}")))?;
    Ok(bytes.unwrap_or_else(|| format!("format = {FORMAT}\n").into_bytes()))
}

pub fn load() -> Result<Vec<String>, Error> {
    parse(&read()?).map_err(refusal)
}

pub fn add(host: &str) -> Result<FileState> {
    set(host, true)
}

pub fn remove(host: &str) -> Result<FileState> {
    set(host, false)
}

fn set(host: &str, listed: bool) -> Result<FileState> {
    paths::make_private(&paths::runtime_dir())?;
    let lock = File::create(paths::runtime_dir().join("remotes.lock"))?;
    lock.lock().context("cannot lock the list of remotes")?;
    let old = read()?;
    if parse(&old).map_err(refusal)?.iter().any(|other| other == host) == listed {
        return Ok(FileState::Unchanged);
    }
    let new = edited(&old, host, listed)?;
    parse(new.as_bytes()).map_err(refusal)?;
    files::write(&file(), new.as_bytes()).map(|()| FileState::Changed)
}

/// Comments and spellings stay.
fn edited(old: &[u8], host: &str, listed: bool) -> Result<String> {
    let mut document: DocumentMut = user_file::decode(old).map_err(refusal)?.parse()?;
    let spelled = document.iter().map(|(key, _)| key).find(|key| user_file::plain_key(key) == "hosts");
    let key = spelled.unwrap_or("hosts").to_owned();
    let item = &mut document[&key];
    if !item.is_array() {
        *item = toml_edit::value(Array::from_iter(item.as_str()));
    }
    let hosts = item.as_array_mut().context("`hosts` is not a list")?;
    match listed {
        true => hosts.push(host),
        false => hosts.retain(|other| other.as_str() != Some(host)),
    }
    Ok(document.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_as_people_save_it_is_read_and_keeps_its_comments() {
        let old = "\u{feff}# mine\r\nFormat = 1\r\nHOSTS = ['a', \"me@b\"] # two\r\n".as_bytes();
        assert_eq!(parse(old).unwrap(), ["a", "me@b"]);
        assert_eq!(edited(old, "c", true).unwrap(), "# mine\nFormat = 1\nHOSTS = ['a', \"me@b\", \"c\"] # two\n");
        assert_eq!(parse(edited(old, "a", false).unwrap().as_bytes()).unwrap(), ["me@b"]);
        assert_eq!(parse(edited(b"hosts = 'a'", "b", true).unwrap().as_bytes()).unwrap(), ["a", "b"]);
    }

    #[test]
    fn what_ssh_or_a_shell_would_misread_is_no_host() {
        for host in ["", "-v", "a b", "a/b", "a;b", "$a", "%h", "é", &"a".repeat(101)] {
            assert!(check(host).is_err(), "{host}");
        }
        assert_eq!(parse(b"format = 1\nhosts = ['-v']").unwrap_err().line, Some(2));
        assert!(parse(b"format = 2").unwrap_err().cause.contains("format 2"));
    }
}
