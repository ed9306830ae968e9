//! The rule workbench in a browser. The cases are in `workbench/tests`.

use std::process::Command;

use zentry_test_support::checkout;

fn run(tests: &str) {
    let mut node = Command::new("node");
    node.args(["--test", tests]).current_dir(checkout());
    let output = node.env("ZENTRY_TEST_BINARY", env!("CARGO_BIN_EXE_zentry")).output();
    let output = output.expect("Node is missing; run scripts/test");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}

#[test]
fn the_workbench_passes_its_browser_tests() {
    run("workbench/tests/page.test.mjs");
}

#[test]
fn the_workbench_works_alike_in_chromium_firefox_and_webkit() {
    run("workbench/tests/browsers.test.mjs");
}
