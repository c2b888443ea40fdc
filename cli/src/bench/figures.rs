//! The numbers that a workload measures for itself: lines of `NAME NUMBER`.

use std::collections::BTreeMap;

/// Names the file to which a workload may write them.
pub const VARIABLE: &str = "MOAT_BENCH_FIGURES";
pub const MOST: usize = 32;
const LONGEST_NAME: usize = 64;

/// Their squares and their ratios must be numbers too.
pub fn is_in_range(value: f64) -> bool {
    value == 0.0 || (1e-30..=1e30).contains(&value.abs())
}

pub fn parse(text: &str) -> Result<BTreeMap<String, f64>, String> {
    let mut figures = BTreeMap::new();
    for (index, line) in text.lines().enumerate() {
        let refuse = |problem: &str| Err(format!("line {}: {problem}", index + 1));
        let (name, number) = match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => continue,
            [name, number] if name.len() <= LONGEST_NAME => (name, number),
            _ => {
                return refuse(&format!(
                    "expected a name of up to {LONGEST_NAME} bytes and a number"
                ))
            }
        };
        let Some(value) = number.parse().ok().filter(|value| is_in_range(*value)) else {
            return refuse(&format!("the value of {name} is not a number in range"));
        };
        if figures.insert(name.to_owned(), value).is_some() {
            return refuse(&format!("{name} is given twice"));
        }
        if figures.len() > MOST {
            return refuse(&format!("there are more than {MOST} figures"));
        }
    }
    Ok(figures)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "p99.9_ns 210\r\n\n  misses\t1.5e3\n";

    #[test]
    fn figures_are_read_and_a_bad_line_is_named() {
        let figures = parse(SAMPLE).unwrap();
        assert_eq!((figures["p99.9_ns"], figures["misses"]), (210.0, 1500.0));
        for bad in ["b", "b NaN", "b inf", "b 1,5", "b 1 2", "a 2"] {
            assert!(parse(&format!("a 1\n{bad}"))
                .unwrap_err()
                .starts_with("line 2: "));
        }
    }

    #[test]
    fn mutated_figures_are_refused_or_finite() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..5000 {
            match parse(&super::super::mutate(SAMPLE, &mut random)) {
                Ok(figures) => assert!(figures.values().all(|value| value.is_finite())),
                Err(problem) => assert!(problem.starts_with("line ")),
            }
        }
    }
}
