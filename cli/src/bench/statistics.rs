//! Descriptions of a sample, and ratios with 95% confidence intervals.
//!
//! Ratios are worked out on logarithms, so that a doubling and a halving cancel.

use serde::Serialize;

/// Two values always look as if they lay on a bell curve, however they came about.
pub const FEWEST_FOR_INTERVAL: usize = 3;

#[derive(Clone, Debug, Serialize)]
pub struct Description {
    pub count: usize,
    pub mean: f64,
    pub median: f64,
    pub minimum: f64,
    pub maximum: f64,
    pub range: f64,
    /// One value has no spread to speak of, which is not the same as a spread of zero.
    pub variance: Option<f64>,
    pub mean_absolute_deviation: Option<f64>,
    pub standard_deviation: Option<f64>,
}

pub fn describe(values: &[f64]) -> Option<Description> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let (minimum, maximum) = (*sorted.first()?, *sorted.last()?);
    let count = values.len();
    let centre = mean(values);
    let distances: Vec<f64> = values.iter().map(|value| (value - centre).abs()).collect();
    let spread = (count > 1).then(|| variance(values));
    Some(Description {
        count,
        mean: centre,
        median: (sorted[(count - 1) / 2] + sorted[count / 2]) / 2.0,
        minimum,
        maximum,
        range: maximum - minimum,
        variance: spread,
        mean_absolute_deviation: spread.map(|_| mean(&distances)),
        standard_deviation: spread.map(f64::sqrt),
    })
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn variance(values: &[f64]) -> f64 {
    let centre = mean(values);
    let squares = values.iter().map(|value| (value - centre).powi(2));
    squares.sum::<f64>() / (values.len() - 1) as f64
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Ratio {
    pub ratio: f64,
    pub interval: Option<[f64; 2]>,
}

/// The logarithm of a ratio, and how well it is known.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    logarithm: f64,
    error: Option<Error>,
}

#[derive(Clone, Copy, Debug)]
struct Error {
    /// The square of the standard error.
    variance: f64,
    degrees_of_freedom: f64,
}

impl Estimate {
    /// The geometric mean. `None` unless there are values and all are above zero.
    pub fn of(values: &[f64]) -> Option<Self> {
        let is_usable = |value: &f64| *value > 0.0 && value.is_finite();
        if values.is_empty() || !values.iter().all(is_usable) {
            return None;
        }
        let logarithms: Vec<f64> = values.iter().map(|value| value.ln()).collect();
        let count = values.len() as f64;
        Some(Self {
            logarithm: mean(&logarithms),
            error: (values.len() >= FEWEST_FOR_INTERVAL).then(|| Error {
                variance: variance(&logarithms) / count,
                degrees_of_freedom: count - 1.0,
            }),
        })
    }

    /// The ratio of two independent estimates.
    pub fn over(self, other: Self) -> Self {
        Self::weighted_sum(&[(1.0, self), (-1.0, other)])
    }

    pub fn geometric_mean(parts: &[Self]) -> Option<Self> {
        let weight = 1.0 / parts.len() as f64;
        let terms: Vec<_> = parts.iter().map(|part| (weight, *part)).collect();
        (!terms.is_empty()).then(|| Self::weighted_sum(&terms))
    }

    /// The degrees of freedom are Welch and Satterthwaite's.
    fn weighted_sum(terms: &[(f64, Self)]) -> Self {
        let (mut logarithm, mut variance, mut doubt) = (0.0, 0.0, 0.0);
        for (weight, term) in terms {
            logarithm += weight * term.logarithm;
            if let Some(error) = term.error {
                let share = weight * weight * error.variance;
                variance += share;
                doubt += share * share / error.degrees_of_freedom;
            }
        }
        let all_known = terms.iter().all(|(_, term)| term.error.is_some());
        let error = all_known.then(|| Error {
            variance,
            degrees_of_freedom: match doubt > 0.0 {
                true => variance * variance / doubt,
                false => f64::INFINITY,
            },
        });
        Self { logarithm, error }
    }

    pub fn ratio(self) -> Ratio {
        let interval = self.error.map(|error| {
            let margin = student(error.degrees_of_freedom) * error.variance.sqrt();
            [-margin, margin].map(|offset| (self.logarithm + offset).exp())
        });
        let ratio = self.logarithm.exp();
        Ratio { ratio, interval }
    }
}

/// The 97.5th percentile of Student's t, for two or more degrees of freedom. This is Fisher's
/// series about the normal distribution, which falls short below three: by 0.8% at two.
fn student(degrees_of_freedom: f64) -> f64 {
    const SERIES: [f64; 5] = [1.959_964, 2.372_271, 2.822_499, 2.555_850, 1.589_534];
    /// Fitted, to make up what the series lacks at two.
    const REMAINDER: f64 = 1.016;
    let terms = SERIES.iter().chain([&REMAINDER]).rev();
    terms.fold(0.0, |sum, term| sum / degrees_of_freedom + term)
}

/// The combined score for speed and memory, in the unit of `sum` and `last`. A run has `count`
/// memory samples with that sum and ends at `last`; the slowest run has `most` samples.
pub fn score(sum: f64, last: f64, count: f64, most: f64) -> f64 {
    (sum + last * count / 3.0) / (most + count / 3.0)
}

#[cfg(test)]
mod tests;
