//! What the chimes sound like, as a private PulseAudio server's null sink hears them.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::process::{Child, Stdio};

use zentry_test_support::{sandbox, until};

const RATE: usize = 44_100;
const AUDIBLE: u16 = 100;

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// Hertz and milliseconds, from the lengths of whole cycles.
fn notes(samples: &[i16]) -> Vec<(usize, usize)> {
    let loud: Vec<_> = samples.iter().enumerate().filter(|(_, sample)| sample.unsigned_abs() > AUDIBLE).collect();
    let rises: Vec<usize> = loud.windows(2).filter(|two| *two[0].1 < 0 && *two[1].1 > 0).map(|two| two[1].0).collect();
    let cycles: Vec<usize> = rises.windows(2).map(|two| two[1] - two[0]).collect();
    let note = |run: &[usize]| {
        let length: usize = run.iter().sum();
        (run.len() * RATE / length, length * 1000 / RATE)
    };
    cycles.chunk_by(|a, b| a.abs_diff(*b) <= 1).filter(|run| run.len() > 5).map(note).collect()
}

#[test]
fn both_chimes_have_their_pitch_and_length() {
    let sandbox = sandbox!();
    sandbox.script("pw-play", "exit 1");
    let socket = sandbox.path("run/pulse.sock");
    let server = format!("unix:{}", socket.display());
    let mut pulse = sandbox.command("pulseaudio");
    pulse.args(["-n", "--daemonize=no", "--exit-idle-time=60", "--use-pid-file=no", "--disable-shm=yes"]);
    pulse.args(["-L", "module-null-sink sink_name=ear rate=44100 channels=1 format=s16le norewinds=1", "-L"]);
    pulse.arg(format!("module-native-protocol-unix socket={}", socket.display()));
    let _pulse = Running(pulse.stderr(Stdio::null()).spawn().expect("pulseaudio is missing; run scripts/test"));
    until("PulseAudio listen", || socket.exists(), |exists| *exists);

    for (chime, intended) in [("done", [(988, 100), (1319, 200)]), ("blocked", [(880, 150), (587, 250)])] {
        let mut parec = sandbox.command("parec");
        parec.args(["-s", &server, "-d", "ear.monitor", "--format=s16le", "--rate=44100", "--channels=1"]);
        parec.arg("--latency-msec=50").stdout(File::create(sandbox.path(chime)).unwrap());
        let _parec = Running(parec.spawn().unwrap());
        let samples = || -> Vec<i16> {
            fs::read(sandbox.path(chime)).unwrap().as_chunks().0.iter().map(|two| i16::from_le_bytes(*two)).collect()
        };
        until("the recording begin", || samples().len(), |count| *count > 0);
        let mut play = sandbox.command("zentry");
        let output = play.env("PULSE_SERVER", &server).args(["sound", "test", chime]).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("played through paplay"), "{output:?}");
        let silence = || samples().iter().rev().position(|sample| sample.unsigned_abs() > AUDIBLE);
        until("the chime end", silence, |count| *count > Some(RATE / 4));

        let heard = notes(&samples());
        let is_close = |(a, b): (&(usize, usize), (usize, usize))| a.0.abs_diff(b.0) <= 5 && a.1.abs_diff(b.1) <= 10;
        assert!(heard.len() == 2 && heard.iter().zip(intended).all(is_close), "{chime}: {heard:?}");
    }
}
