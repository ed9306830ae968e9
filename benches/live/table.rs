//! The results, printed as they come.

use std::time::Duration;

pub fn row(measure: &str, result: &str, target: &str) {
    println!("{measure:40} {result:42} {target}");
}

pub fn times(measure: &str, mut times: Vec<Duration>, target: &str) {
    times.sort();
    let [p50, p95] = [50, 95].map(|percent| times[(times.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1000.0);
    row(measure, &format!("p50 {p50:.1} ms, p95 {p95:.1} ms, n {}", times.len()), target);
}
