//! `zentry worktree`, on worktrees that plain git made, with no sidecar.

mod finishing;
mod kills;
mod removing;

use serde_json::Value;
use zentry_test_support::Sandbox;

/// The repository `shop` on `main`, and its worktree `work` on the branch `topic`.
struct Repository(Sandbox);

impl Repository {
    fn new() -> Self {
        let repository = Self(Sandbox::new(env!("CARGO_BIN_EXE_zentry")));
        repository
            .0
            .write(".gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n[protocol.file]\nallow = always\n");
        repository.sh("git init -qb main; printf '.env\\nnode_modules\\n' >.gitignore; seq 20 >list; git add .
                       git commit -qm first; git worktree add -qb topic ../work");
        repository
    }

    /// Runs in `shop`. `commit FOLDER FILE TEXT` writes a file and commits it.
    #[track_caller]
    fn sh(&self, script: &str) -> String {
        let commit = r#"commit() { echo "$3" >"$1/$2"; git -C "$1" add "$2"; git -C "$1" commit -qm "$3"; }"#;
        let output = self.0.command("sh").args(["-ec", &format!("{commit}\n{script}")]).output().unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim_end().into()
    }

    fn hook(&self, name: &str, body: &str) {
        self.0.write(&format!("shop/.git/hooks/{name}"), format!("#!/bin/sh\n{body}\n"));
        self.sh(&format!("chmod +x .git/hooks/{name}"));
    }

    fn run(&self, words: &str) -> Value {
        self.0.json(&["worktree"].into_iter().chain(words.split(' ')).collect::<Vec<_>>())
    }

    #[track_caller]
    fn succeeds(&self, words: &str) -> Value {
        let result = self.run(words);
        assert!(result.get("error").is_none(), "{words}: {result}");
        result
    }

    /// Every file and ref but git's objects, which a refused finish may add to.
    fn everything(&self) -> String {
        self.sh("cd ..; find shop work* -name objects -prune -o -type f -exec cksum {} + 2>/dev/null | sort")
    }

    #[track_caller]
    fn refuses(&self, words: &str, reason: &str) {
        let before = self.everything();
        let error = self.run(words)["error"].clone();
        assert_eq!(error["code"], "worktree_refused", "{words}: {error}");
        assert!(error["message"].as_str().unwrap().contains(reason), "{words}: {error}");
        assert_eq!(self.everything(), before, "{words}");
    }

    fn listed(&self, folder: &str) -> Value {
        let listing = self.succeeds("ls");
        let found = listing["worktrees"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["path"].as_str() == self.0.path(folder).to_str());
        found.cloned().unwrap_or_default()
    }
}
