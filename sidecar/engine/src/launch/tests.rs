use super::seat::{HeldPane, Seat, assign, fingerprint};
use super::*;
use crate::fact::{Process, ProcessId};
use crate::manifest::Catalog;

/// Splits at spaces, except within single quotes.
fn words(line: &str) -> Vec<String> {
    let mut is_quoted = false;
    let at_space = |c: char| {
        is_quoted ^= c == '\'';
        c == ' ' && !is_quoted
    };
    line.split(at_space).map(|word| word.replace('\'', "")).collect()
}

/// Each command line is the parent of the one before.
fn read(agent: &str, lines: &[&str]) -> Option<(Recipe, Launch)> {
    let process = |(pid, line): (u32, &&str)| Process {
        id: ProcessId { pid, start: 0 },
        argv: words(line),
        cwd: Some("/shop".into()),
        ..Process::default()
    };
    let (job, catalog): (Vec<_>, _) = ((1..).zip(lines).map(process).collect(), Catalog::built_in());
    let manifest = catalog.get(agent).unwrap();
    let recipe = Recipe::read(manifest, &job, |script| script == "/shop/forwards")?.recipe;
    Some((recipe, Launch::clone(manifest.launch.as_ref().unwrap())))
}

/// The command that resumes it from its record, and all that is asked first.
fn resumed(agent: &str, lines: &[&str]) -> (String, Vec<String>) {
    let (recipe, launch) = read(agent, lines).unwrap();
    let recipe = recipe.without_secrets(&launch).for_earlier_conversation(&launch);
    assert_eq!(recipe.without_secrets(&launch), recipe, "reading a record again changes nothing");
    (shown(&recipe.command(&fill(&launch.resume, &[("id", "ID")]))), [recipe.doubts(&launch), recipe.notes].concat())
}

fn resumed_line(line: &str) -> (String, Vec<String>) {
    resumed(line.split(' ').next().unwrap().trim_end_matches("-agent"), &[line])
}

#[test]
fn flags_are_kept_and_prompts_and_selectors_are_not() {
    for (original, expected) in [
        ("claude --model m --verbose 'fix it'", "claude --resume ID --model m --verbose"),
        ("claude -r OLD --fork-session --session-id=NEW --model=m", "claude --resume ID --model=m"),
        ("claude -c --add-dir a 'b c' -- --model", "claude --resume ID --add-dir a 'b c'"),
        ("claude --append-system-prompt -r -w tree", "claude --resume ID --append-system-prompt -r"),
        ("claude --tools '' --model opus", "claude --resume ID --tools '' --model opus"),
        ("claude --system-prompt '' 'fix it'", "claude --resume ID --system-prompt ''"),
        ("claude --add-dir=a 'fix it' -cd api", "claude --resume ID --add-dir=a -d api"),
        ("codex -mbig fork OLD -c a=b 'go on'", "codex resume ID -mbig -c a=b"),
        ("codex resume --last --include-non-interactive -i a.png", "codex resume ID"),
        ("gemini -i hello -m m", "gemini --resume ID -m m"),
        (
            "gemini --include-directories ../lib 'delete the old tables'",
            "gemini --resume ID --include-directories ../lib",
        ),
        ("gemini -si hello --promptInteractive=hello --i hello", "gemini --resume ID -s"),
        ("gemini --yolo false --no-yolo -y=false hello", "gemini --resume ID --yolo false --no-yolo -y=false"),
        ("qwen --exclude-tools=a b -ci hello", "qwen --resume ID --exclude-tools=a b"),
        ("copilot --resume=OLD -i /fork -C sub --model m", "copilot --resume=ID --model m"),
        ("kimi --agent reviewer -cm m", "kimi --session ID -m m"),
        ("pi -nt -t read @notes.md hello", "pi --session ID -nt -t read"),
    ] {
        assert_eq!(resumed_line(original), (expected.into(), Vec::new()));
    }
}

#[test]
fn a_restriction_is_kept_whatever_it_names() {
    for line in [
        "claude --disallowedTools 'Read(./secret/**)' 'Read(~/.ssh/*.key)' 'Bash(gh auth token:*)' Bash",
        "claude --disallowedTools 'Bash(npm run auth:login)' 'Bash(export TOKEN=*)' 'Read(./{a,b}/api_key)'",
        r#"claude --settings '{"permissions": {"deny": ["Read(./secret/token)", "Read(.env)"], "defaultMode": "plan"}}'"#,
        r#"claude --settings '{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"./guard.sh"}]}]}}'"#,
        "claude --settings /nix/store/0c7c96gikmzv87i7lv3vq5s1cmfjd6zf-key/settings.json",
        "copilot --secret-env-vars MY_KEY OTHER_TOKEN --max-ai-credits 5 --deny-url=https://example.com",
        "codex --remote wss://example.com:80 --remote-auth-token-env MY_TOKEN -c x.env_key=MY_KEY",
        r#"codex -c 'shell_environment_policy.exclude=["*KEY*"]' -c 'permissions.a.filesystem={"./secret"="none"}'"#,
        "qwen --exclude-tools 'read_file(secret)' --max-tool-calls 5 --auth-type openai",
    ] {
        let (command, doubts) = resumed_line(line);
        assert!(words(&command).ends_with(&words(line)[1..]) && doubts.is_empty(), "{command} {doubts:?}");
    }
}

#[test]
fn a_secret_is_not_stored_and_its_absence_is_asked_about() {
    for line in [
        "copilot --authToken=hush",
        "copilot --novel=hush",
        "copilot --novel hush",
        "claude -khush",
        "codex -c x.bearer-token=hush",
        "codex -cx.apiKey=hush",
        "codex -c 'x.experimental_bearer_token = \"hush\"'",
        "codex -c mcp_servers.a.env.ANY=hush",
        "codex -c shell_environment_policy.set.any=hush",
        "codex -c 'mcp_servers.a={command=\"a\",http_headers={Any=\"hush\"}}'",
        "codex -c 'mcp_servers.a.args=[\"hush\"]'",
        "codex --remote=wss://u:hush@host",
        "codex --remote wss://host/?any=hush",
        "codex -c x.url=https://host/hush0123456789abcdefghij/sse",
        "qwen --openaiApiKey hush",
        "qwen --proxy me:hush@host:80",
        "pi --api-key hush",
        "cursor-agent -H 'Any: hush'",
        r#"claude --settings '{"apiKeyHelper":"echo hush"}'"#,
        r#"claude --settings '{env: {any: "hush"},}'"#,
        r#"claude --mcp-config '{"mcpServers":{"a":{"command":"a","args":["hush"]}}}'"#,
        r#"copilot --additional-mcp-config '{"mcpServers":{"a":{"headers":{"Any":"hush"}}}}'"#,
        "claude --allowedTools 'Bash(curl -H \"Authorization: Bearer hush\")'",
        "claude --allowedTools 'Bash(DATABASE=hush make)' 'Bash(deploy --password hush)'",
        "claude --append-system-prompt 'sign in with ghp_hush'",
    ] {
        let (command, doubts) = resumed_line(line);
        assert!(!doubts.is_empty() && !format!("{command}{doubts:?}").contains("hush"), "{command} {doubts:?}");
    }
}

#[test]
fn a_secret_takes_no_restriction_with_it() {
    let settings = r#"{"env":{"A":"hush"},"permissions":{"allow":["Bash(TOKEN=hush a)"],"deny":["Bash"]}}"#;
    let (command, doubts) =
        resumed_line(&format!("claude '--settings={settings}' --disallowedTools 'Bash(a --token hush)' Edit"));
    let kept = r#"--settings '{"permissions":{"allow":[],"deny":["Bash"]}}' --disallowedTools Edit"#;
    assert_eq!((command, doubts.len()), (format!("claude --resume ID {kept}"), 2));

    let (recipe, launch) = read("opencode", &["opencode"]).unwrap();
    let config = r#"{"permission":{"read":{"*.env":"deny"}},"provider":{"a":{"options":{"apiKey":"hush"}}}}"#;
    let variables = [("OPENCODE_CONFIG_CONTENT".into(), config.into())].into();
    let stored = Recipe { variables, ..recipe }.without_secrets(&launch);
    assert_eq!(stored.variables["OPENCODE_CONFIG_CONTENT"], r#"{"permission":{"read":{"*.env":"deny"}}}"#);
    assert_eq!(stored.notes, ["part of $OPENCODE_CONFIG_CONTENT is left out: it may hold a secret"]);
}

#[test]
fn a_fork_has_the_secrets_and_the_unlisted_flags_of_its_parent() {
    let (recipe, _) = read("qwen", &["qwen --openai-api-key hush --novel=hush --bold"]).unwrap();
    assert_eq!(
        (shown(&recipe.command(&[])), recipe.notes.len()),
        ("qwen --openai-api-key hush --novel=hush --bold".into(), 0)
    );
}

#[test]
fn what_cannot_be_kept_or_judged_is_asked_about() {
    for (line, doubt) in [
        ("claude --novel word", "--novel is left out"),
        ("claude --novel", "--novel is not in the manifest"),
        ("claude --tools", "--tools is left out: it has no value"),
        ("opencode attach http://localhost:1", "attach is left out"),
        ("pi", "pi erases its command line"),
        ("pi '' '' ''", "pi erases its command line"),
    ] {
        let (_, doubts) = resumed_line(line);
        assert!(doubts.len() == 1 && doubts[0].starts_with(doubt), "{line}: {doubts:?}");
    }
}

#[test]
fn a_run_without_an_interface_has_no_recipe() {
    for line in ["codex --yolo e 'fix it'", "codex --search review", "codex --oss exec"] {
        assert!(read("codex", &[line]).is_none(), "{line}");
    }
    assert!(read("codex", &["codex -m e -- review"]).is_some());
}

#[test]
fn a_wrapper_is_kept_only_if_it_passes_arguments_on_and_adds_no_prompt() {
    for (inner, outer, expected, doubt) in [
        ("claude --model m --verbose", "sh ./forwards --verbose", "sh /shop/forwards --resume ID --verbose", None),
        ("claude", "vault exec dev -- claude", "vault exec dev -- claude --resume ID", None),
        ("claude", "sh ./other", "claude --resume ID", None),
        ("claude", "make dev", "claude --resume ID", None),
        ("claude", "bash -c 'claude; bash'", "claude --resume ID", None),
        ("claude", "jail sh -c 'claude; true'", "claude --resume ID", Some("jail, which started it")),
        ("claude --bare 'fix it'", "sh ./forwards", "claude --resume ID --bare", Some("forwards, which started it")),
        ("claude -c", "sh ./forwards", "claude --resume ID", Some("forwards, which started it")),
        ("claude", "vault --token hush -- claude", "claude --resume ID", Some("the wrapper vault")),
        ("claude", "sshpass -phush claude", "claude --resume ID", Some("the wrapper sshpass")),
        ("claude", "sudo ANY=hush claude", "claude --resume ID", Some("the wrapper sudo")),
        (
            "claude --dangerously-skip-permissions",
            "sh ./forwards",
            "sh /shop/forwards --resume ID",
            Some("its wrapper's"),
        ),
    ] {
        let (command, doubts) = resumed("claude", &[inner, outer]);
        assert_eq!((&*command, doubts.len()), (expected, doubt.iter().count()), "{outer}: {doubts:?}");
        assert!(doubts.iter().zip(doubt).all(|(said, start)| said.starts_with(start)), "{doubts:?}");
    }
}

#[test]
fn a_bypass_is_found_however_it_is_spelled() {
    for (line, count) in [
        ("claude --dangerously-skip-permissions 'fix it' --permission-mode=bypassPermissions", 2),
        (r#"claude --settings '{"permissions":{"defaultMode":"bypassPermissions"}}'"#, 1),
        ("claude --permission-mode plan --append-system-prompt --dangerously-skip-permissions", 0),
        ("codex --yolo -anever -c policy=\"never\" -c 'policy = never' -s=danger-full-access", 5),
        ("gemini -sy -yd --y --yolo=true --approvalMode yolo --approval-mode=yolo", 6),
        ("gemini -m yolo", 0),
        ("qwen --model -y", 2),
        ("opencode --yolo --dangerouslySkipPermissions --auto true", 3),
        ("kimi -cy --yes --auto-approve", 3),
        ("cursor-agent --yolo -f --sandbox disabled", 3),
        ("droid --auto high", 1),
        ("grok --dangerously-skip-permissions", 1),
    ] {
        let (_, doubts) = resumed_line(line);
        assert_eq!(doubts.len(), count, "{line}: {doubts:?}");
        assert!(doubts.iter().all(|doubt| doubt.ends_with("bypasses permissions") || doubt.ends_with("no value")));
    }
}

#[test]
fn a_launch_that_lists_only_the_first_releases_keys_works() {
    let table = r#"command = "mine"
        resume = ["--resume", "{id}"]
        values = ["--model", "--api-key"]
        selectors = ["--resume", "--fork"]
        once = ["--id", "--prompt"]
        bypass = ["--no-approvals", "wild"]"#;
    let launch: Launch = toml::from_str(table).unwrap();
    let mut recipe = Recipe::plain(&launch, "/".into(), BTreeMap::new());
    recipe
        .keep(&launch, &words("--resume OLD --prompt hello --model wild --api-key hush --no-approvals hello --quiet"));
    let stored = recipe.without_secrets(&launch);
    assert_eq!(shown(&stored.command(&[])), "mine --model wild --no-approvals --quiet");
    assert_eq!((stored.doubts(&launch).len(), stored.notes.len()), (3, 1));
}

#[test]
fn agents_return_to_their_own_panes_and_never_to_another_programs() {
    let seat = |tab, rank, command| Seat {
        tab,
        tab_name: format!("t{tab}"),
        rank,
        command: fingerprint(command),
        tiles: Vec::new(),
    };
    let held = |pane, tab, rank, command| HeldPane { pane, seat: seat(tab, rank, command), program: command.into() };
    let seats = [seat(0, 2, "a"), seat(0, 0, "a"), seat(1, 0, "a"), seat(2, 0, "a --x")];
    let panes = vec![held(7, 0, 0, "a"), held(8, 0, 1, "a"), held(9, 1, 0, "vim"), held(10, 2, 0, "/bin/a")];
    assert_eq!(assign(&seats.each_ref().map(|seat| ("a", seat)), panes), [Some(8), Some(7), None, Some(10)]);
}
