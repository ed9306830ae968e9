//! Repositories in a sandbox.

use serde_json::Value;

use crate::{Sandbox, until};

impl Sandbox {
    /// Runs a shell script in `shop`, and returns what it prints.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let output = self.command("sh").args(["-ec", script]).output().unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    /// Makes `shop` a repository on the branch `trunk`, with `cart.rs` and `tax.rs` of 20 lines each.
    pub fn init_repository(&self) {
        self.write(".gitconfig", "[user]\nname = A\nemail = a@example.com\n");
        self.sh("git init -q -b trunk; seq 20 > cart.rs; seq 101 120 > tax.rs; git add .; git commit -qm first");
    }

    /// Waits until the agent's `git` has these fields, and returns its entry.
    #[track_caller]
    pub fn expect_git(&self, target: &str, fields: Value) -> Value {
        let has_them =
            |entry: &Value| fields.as_object().unwrap().iter().all(|(key, value)| entry["git"].get(key) == Some(value));
        until(&format!("{target} with {fields}"), || self.json(&["status", target])["agents"][0].clone(), has_them)
    }

    /// The files of `zentry review`, such as `modified cart.rs +1 -0`.
    #[track_caller]
    pub fn reviewed_files(&self, args: &[&str]) -> Vec<String> {
        let review = self.json(&[&["review"], args].concat());
        let line = |file: &Value| {
            let [status, path] = ["status", "path"].map(|key| file[key].as_str().unwrap());
            format!("{status} {path} +{} -{}", file["added"], file["removed"])
        };
        review["files"].as_array().unwrap_or_else(|| panic!("{review}")).iter().map(line).collect()
    }
}
