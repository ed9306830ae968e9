//! Tells what may be a secret by its form. A rule that only names one, as `Read(./secret/**)` does, holds none.

use std::sync::LazyLock;

use serde_json::Value;

use crate::manifest::Pattern;

/// A name refers to a secret if one of its words has one of these endings.
const SECRET_ENDINGS: [&str; 11] = [
    "key",
    "keys",
    "token",
    "secret",
    "secrets",
    "password",
    "passwd",
    "passphrase",
    "credential",
    "credentials",
    "cookie",
];
const SECRET_WORDS: [&str; 10] = ["auth", "authorization", "bearer", "dsn", "jwt", "pass", "pat", "pin", "pw", "pwd"];
/// A name with one of these last words gives a secret's location, or is about something else.
const REFERENCES: [&str; 10] = ["dir", "env", "file", "limit", "mode", "path", "store", "type", "var", "vars"];
/// These hold values of any name.
const CONTAINERS: [&str; 8] = ["args", "env", "environment", "header", "headers", "params", "set", "setenv"];
const KEYWORDS: [&str; 11] = ["allow", "ask", "deny", "false", "none", "null", "off", "on", "read", "true", "write"];
/// Wrappers such as `sshpass` and `curl` take a secret after one of these.
const SHORT_FLAGS: [&str; 5] = ["-H", "-k", "-p", "-t", "-u"];

/// Credentials or a query in an address, an HTTP credential, and keys that announce their issuer.
static CREDENTIAL: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::from(String::from(concat!(
        r"://[^/ ]*@|://[^ ]*[?#][^ =]+=[^ *]|:[^/ ]+@[^/ ]+:[0-9]|(?i:bearer) +[^ $*]|Basic +[A-Za-z0-9+/]{15}",
        r"|(?-u:\b)(?:sk-|xai-|xox[a-z]-|glpat-|gh[opsur]_|github_pat_|hf_|AKIA|AIza|eyJ)[A-Za-z0-9_-]{4}|PRIVATE KEY-",
    )))
});

fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, c) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && c.is_uppercase()).then_some(' ').into_iter().chain(c.to_lowercase()));
    }
    spaced.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(String::from).collect()
}

/// Whether a flag, key or variable of this name has a secret for its value.
fn names_secret(name: &str) -> bool {
    let words = words_of(name.rsplit('.').next().unwrap_or(name));
    let is_secret = |word: &String| {
        SECRET_WORDS.contains(&word.as_str()) || SECRET_ENDINGS.iter().any(|ending| word.ends_with(ending))
    };
    let is_reference = words.last().is_some_and(|last| REFERENCES.contains(&last.as_str())) || words == ["env", "key"];
    let is_container = |part: &str| {
        let words = words_of(part);
        let names_variable = part.ends_with("-env") && words.len() > 1 || words.iter().any(is_secret);
        words.last().is_some_and(|last| CONTAINERS.contains(&last.as_str())) && !names_variable
    };
    !name.contains(['/', '*']) && (words.iter().any(is_secret) && !is_reference || name.split('.').any(is_container))
}

fn is_keyword(value: &str) -> bool {
    value.is_empty() || KEYWORDS.contains(&value)
}

/// A long run of letters and digits. In a file's path that is a hash.
fn looks_random(word: &str) -> bool {
    let is_random = |run: &str| {
        run.len() >= 20 && run.contains(|c: char| c.is_ascii_digit()) && run.contains(|c: char| c.is_alphabetic())
    };
    !word.starts_with(['/', '.', '~']) && word.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random)
}

/// Whether the `=` or `:` at this place gives a secret's name a value.
fn assigns_secret(text: &str, at: usize) -> bool {
    let is_padding = |c: char| " \\\"'".contains(c);
    let in_name = |c: char| c.is_alphanumeric() || "_-./*\"".contains(c);
    let (before, after) = (text[..at].trim_end_matches(is_padding), &text[at + 1..]);
    let name = before.rsplit(|c| !in_name(c)).next().unwrap_or_default().trim_start_matches('"');
    let value = after.trim_start_matches(is_padding).split(|c| is_padding(c) || ",)}".contains(c)).next().unwrap_or("");
    let is_equals = text[at..].starts_with('=');
    // Tools and scripts have names such as `auth:login`.
    let is_name = !is_equals && !after.starts_with(is_padding) && value.len() < 8;
    let last = name.rsplit('.').next().unwrap_or(name);
    let is_variable = is_equals && last.contains(char::is_uppercase) && !last.contains(char::is_lowercase);
    !is_keyword(value) && !value.starts_with(['*', '$']) && !is_name && (is_variable || names_secret(name))
}

pub(super) fn is_in_text(text: &str) -> bool {
    let words: Vec<&str> = text.split(|c: char| c.is_whitespace() || "\"'(),=".contains(c)).collect();
    let passes_secret = |pair: &[&str]| match pair {
        ["-u" | "--user", value] => value.contains(':') && !value.contains('*'),
        [flag, value] => flag.starts_with('-') && !value.starts_with(['-', '*', '$']) && is_value_of(flag, value),
        _ => false,
    };
    CREDENTIAL.is_match(text)
        || words.iter().any(|word| looks_random(word))
        || words.windows(2).any(passes_secret)
        || text.match_indices(['=', ':']).any(|(at, _)| assigns_secret(text, at))
}

/// Whether the flag's name makes this value a secret.
pub(super) fn is_value_of(flag: &str, value: &str) -> bool {
    names_secret(flag) && !is_keyword(value)
}

/// In the arguments of a wrapper, whose flags are not known.
pub(super) fn is_in_command(args: &[String]) -> bool {
    let is_short = |arg: &String| SHORT_FLAGS.iter().any(|flag| arg.starts_with(flag));
    args.iter().any(is_short) || is_in_text(&args.join(" "))
}

/// What may be stored of a flag's value. Of a JSON object that is the entries without a secret.
pub(super) fn remove_from(value: &str) -> Option<String> {
    let Ok(Value::Object(mut entries)) = serde_json::from_str(value) else {
        return (!is_in_text(value)).then(|| value.into());
    };
    let before = entries.clone();
    entries.retain(|name, entry| {
        remove_from_rules(name, entry);
        !is_in_json(name, entry)
    });
    match entries == before {
        true => Some(value.into()),
        false => (!entries.is_empty()).then(|| Value::Object(entries).to_string()),
    }
}

/// A rule that allows something can go by itself, so that the rules which deny stay.
fn remove_from_rules(name: &str, value: &mut Value) {
    match value {
        Value::Object(entries) => entries.iter_mut().for_each(|(name, entry)| remove_from_rules(name, entry)),
        Value::Array(rules) if KEYWORDS.contains(&name) => rules.retain(|rule| !is_in_json(name, rule)),
        _ => {}
    }
}

fn is_in_json(name: &str, value: &Value) -> bool {
    is_in_text(name)
        || match value {
            _ if names_secret(name) => !is_blank(value),
            Value::String(text) => is_in_text(text),
            Value::Array(items) if name == "command" => !items.is_empty(),
            Value::Array(items) => items.iter().any(|item| is_in_json(name, item)),
            Value::Object(entries) => entries.iter().any(|(name, entry)| is_in_json(name, entry)),
            _ => false,
        }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(_) => true,
        Value::Number(_) => false,
        Value::String(text) => is_keyword(text),
        Value::Array(items) => items.iter().all(is_blank),
        Value::Object(entries) => entries.values().all(is_blank),
    }
}
