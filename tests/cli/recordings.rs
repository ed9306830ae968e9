use zentry_test_support::{checkout, sandbox};

#[test]
fn every_labelled_stretch_is_read_right() {
    let sandbox = sandbox!();
    let mut score = sandbox.command(checkout().join("tests/tools/score-recordings"));
    let output = score.args(["--at-least", "100", "zentry"]).arg(checkout().join("tests/recordings")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}
