//! `zentry man`

use std::io;

use anyhow::Result;
use clap::Command;
use clap_mangen::Man;
use serde_json::json;

use super::output::Output;

type Section = fn(&Man, &mut dyn io::Write) -> io::Result<()>;

const ENDING: &str = r#".SH "EXIT STATUS"
0 on success, 1 for an error, 2 for a wrong command line and 124 for a time\-out. A task passes on its command's status.
.SH FILES
.TP
.I ~/.config/zentry/
config.toml and manifests/
.TP
.I ~/.local/share/zentry/
The plugin and the generated layout
.TP
.I ~/.local/state/zentry/
The log, tasks, and the agents to restore
.SH "SEE ALSO"
.BR zellij (1),
and the manual in share/doc/zentry/ beside the program's folder.
"#;

/// One page for all verbs, where the library would make one for each.
pub fn run(root: Command, output: Output) -> Result<()> {
    let man = Man::new(root.clone().disable_help_subcommand(true));
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    let mut page = String::from_utf8(page)?;
    let opening: [(&str, Section); 5] = [
        ("NAME", Man::render_name_section),
        ("SYNOPSIS", Man::render_synopsis_section),
        ("DESCRIPTION", Man::render_description_section),
        ("OPTIONS", Man::render_options_section),
        ("TARGETS", Man::render_extra_section),
    ];
    for (heading, section) in opening {
        page += &format!(".SH {heading}\n{}", body(&man, section)?);
    }
    page += &format!(".SH COMMANDS\n{}{ENDING}", verbs(&root, root.get_name())?);
    output.print(&json!({"page": page}), || page.trim_end())
}

fn verbs(parent: &Command, words: &str) -> Result<String> {
    let mut text = String::new();
    for verb in parent.get_subcommands().filter(|verb| !verb.is_hide_set()) {
        let words = format!("{words} {}", verb.get_name());
        let man = Man::new(verb.clone().bin_name(&words).disable_help_flag(true).disable_help_subcommand(true));
        text += &format!(".SS \"{words}\"\n{}", body(&man, Man::render_description_section)?);
        if verb.get_arguments().any(|argument| !argument.is_hide_set()) {
            text += &format!(".PP\n{}", body(&man, Man::render_synopsis_section)?);
            text += &body(&man, Man::render_options_section)?;
        }
        text += &verbs(verb, &words)?;
    }
    Ok(text)
}

/// A section without its headings, and without the definitions that the title has made already.
fn body(man: &Man, section: Section) -> Result<String> {
    let mut rendered = Vec::new();
    section(man, &mut rendered)?;
    let is_body = |line: &&str| ![".SH", ".ie ", ".el "].iter().any(|request| line.starts_with(request));
    Ok(String::from_utf8(rendered)?.split_inclusive('\n').filter(is_body).collect())
}
