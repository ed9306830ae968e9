//! A benchmark's results. Each row is printed as it comes, and `scripts/bench` ends with a table of them all.

use std::fs::OpenOptions;
use std::io::Write;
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
