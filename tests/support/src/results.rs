//! A benchmark's results. Each row is printed as it comes, and `scripts/bench` ends with a table of them all.

use std::fs::OpenOptions;
use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

/// `met` is `None` for a figure that has no target, or that could not be measured.
pub fn row(case: &str, target: &str, result: &str, met: impl Into<Option<bool>>) {
    let met = met.into().map_or("-", |met| if met { "yes" } else { "NO" });
    println!("{case:56} {target:24} {result:44} {met}");
    if let Some(table) = std::env::var_os("ZENTRY_BENCH_RESULTS") {
        let mut table = OpenOptions::new().create(true).append(true).open(table).unwrap();
        writeln!(table, "{case}\t{target}\t{result}\t{met}").unwrap();
    }
}

/// `unit` follows both numbers as it is: `"%"`, `" MiB"`.
pub fn at_most(case: &str, limit: f64, value: impl Into<Option<f64>>, unit: &str) {
    let value = value.into();
    let result = value.map_or("not measured".into(), |value| format!("{value:.2}{unit}"));
    row(case, &format!("at most {limit}{unit}"), &result, value.map(|value| value <= limit));
}

/// The target is that this percentile of the times is within `limit_ms`.
pub fn times(case: &str, percent: usize, limit_ms: u32, times: &[Duration]) {
    let [p50, p95, most] = [50, 95, 100].map(|percent| percentile_ms(times, percent));
    let result = format!("p50 {p50:.1}, p95 {p95:.1}, max {most:.1} ms, n {}", times.len());
    let target = if percent == 100 { format!("max {limit_ms} ms") } else { format!("p{percent} {limit_ms} ms") };
    row(case, &target, &result, percentile_ms(times, percent) <= limit_ms.into());
}

pub fn percentile_ms(times: &[Duration], percent: usize) -> f64 {
    let mut times = times.to_vec();
    times.sort();
    times[(times.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1000.0
}

/// Runs the cases that the arguments name, or with none all.
pub fn run_cases(cases: &[(&str, fn())]) -> ExitCode {
    // Cargo adds `--bench`.
    let chosen: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let names: Vec<&str> = cases.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = chosen.iter().find(|arg| !names.contains(&arg.as_str())) {
        eprintln!("there is no case `{unknown}`; use {}", names.join(", "));
        return ExitCode::from(2);
    }
    let mut status = ExitCode::SUCCESS;
    for (name, run) in cases.iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|arg| arg == name)) {
        if std::panic::catch_unwind(run).is_err() {
            row(name, "runs to its end", "it failed; see above", false);
            status = ExitCode::FAILURE;
        }
    }
    status
}
