//! Reads a crate's modules as tokens, so that comments, strings and tests are not taken for its code.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

#[derive(Debug, Clone, Default)]
pub struct Module {
    /// Such as `crate::features::launch`.
    pub name: String,
    pub file: PathBuf,
    /// Each path that it imports or spells out. Groups are expanded, and those in its own crate begin with `crate`.
    pub paths: BTreeSet<String>,
    pub identifiers: BTreeSet<String>,
    /// As written, with their quotes.
    pub literals: BTreeSet<String>,
    children: Vec<String>,
}

/// Whether `path` is `prefix`, or something in it.
pub fn is_under(path: &str, prefix: &str) -> bool {
    path.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

/// Every module of the crate with this root file, but for those under `#[cfg(test)]`.
pub fn modules(root: &Path) -> Vec<Module> {
    let mut found = Vec::new();
    read_module("crate".into(), root, root.parent().unwrap(), tokens_of(root), &mut found);
    found
}

fn tokens_of(file: &Path) -> TokenStream {
    fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display())).parse().unwrap()
}

/// Its children's files are in `folder`.
fn read_module(name: String, file: &Path, folder: &Path, tokens: TokenStream, found: &mut Vec<Module>) {
    let mut module = Module { name, file: file.into(), ..Module::default() };
    module.scan(tokens, folder, found);
    module.paths = module.paths.iter().map(|path| module.resolve(path)).collect();
    found.push(module);
}

impl Module {
    fn scan(&mut self, tokens: TokenStream, folder: &Path, found: &mut Vec<Module>) {
        use TokenTree::{Group, Ident, Literal};
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let mut rest = &tokens[..];
        while !rest.is_empty() {
            rest = match rest {
                [hash, Group(it), item @ ..]
                    if is(hash, '#') && it.stream().to_string().replace(' ', "") == "cfg(test)" =>
                {
                    let is_end = |token: &TokenTree| is(token, ';') || is(token, ',') || braces(token).is_some();
                    item.iter().position(is_end).map_or(&[], |end| &item[end + 1..])
                }
                [Group(it), rest @ ..] if it.delimiter() == Delimiter::Bracket && begins_with(it, "doc") => rest,
                [Ident(keyword), Ident(child), body, rest @ ..] if keyword == "mod" => {
                    let (name, folder) = (format!("{}::{child}", self.name), folder.join(child.to_string()));
                    self.children.push(child.to_string());
                    if let Some(inline) = braces(body) {
                        read_module(name, &self.file, &folder, inline, found);
                    } else {
                        let flat = Some(folder.with_extension("rs")).filter(|file| file.exists());
                        let file = flat.unwrap_or_else(|| folder.join("mod.rs"));
                        read_module(name, &file, &folder, tokens_of(&file), found);
                    }
                    rest
                }
                // A visibility such as `pub(in crate::a)` imports nothing.
                [Ident(word), Group(it), rest @ ..] if word == "pub" && begins_with(it, "in") => rest,
                [Ident(_), a, b, ..] if is(a, ':') && is(b, ':') => self.scan_path("", rest),
                [Ident(word), rest @ ..] => {
                    self.identifiers.insert(word.to_string());
                    rest
                }
                [Literal(literal), rest @ ..] => {
                    self.literals.insert(literal.to_string());
                    rest
                }
                [Group(group), rest @ ..] => {
                    self.scan(group.stream(), folder, found);
                    rest
                }
                _ => &rest[1..],
            };
        }
    }

    /// Returns what follows the path.
    fn scan_path<'a>(&mut self, prefix: &str, tokens: &'a [TokenTree]) -> &'a [TokenTree] {
        if let Some(group) = tokens.first().and_then(braces) {
            let members: Vec<TokenTree> = group.into_iter().collect();
            for member in members.split(|token| is(token, ',')).filter(|member| !member.is_empty()) {
                self.scan_path(prefix, member);
            }
            return &tokens[1..];
        }
        let [TokenTree::Ident(word), rest @ ..] = tokens else {
            self.paths.insert(prefix.trim_end_matches(':').into());
            return tokens;
        };
        self.identifiers.insert(word.to_string());
        match rest {
            [a, b, rest @ ..] if is(a, ':') && is(b, ':') => self.scan_path(&format!("{prefix}{word}::"), rest),
            _ => {
                self.paths.insert(format!("{prefix}{word}").trim_end_matches("::self").into());
                rest
            }
        }
    }

    fn resolve(&self, path: &str) -> String {
        let first = path.split("::").next().unwrap();
        if !["self", "super"].contains(&first) && !self.children.iter().any(|child| child == first) {
            return path.into();
        }
        let mut segments: Vec<&str> = self.name.split("::").collect();
        for segment in path.split("::") {
            match segment {
                "self" => {}
                "super" => drop(segments.pop()),
                _ => segments.push(segment),
            }
        }
        segments.join("::")
    }
}

fn is(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

fn begins_with(group: &proc_macro2::Group, word: &str) -> bool {
    matches!(group.stream().into_iter().next(), Some(TokenTree::Ident(first)) if first == word)
}

fn braces(token: &TokenTree) -> Option<TokenStream> {
    let TokenTree::Group(group) = token else { return None };
    (group.delimiter() == Delimiter::Brace).then(|| group.stream())
}
