//! What an axis measures.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Bytes,
    BytesPerSecond,
    Percent,
    Count,
    PerSecond,
    Seconds,
}

const BYTES: [&str; 5] = ["B", "KiB", "MiB", "GiB", "TiB"];
const TIMES: [(f64, f64, &str); 5] = [
    // From this value, divide by this.
    (7200.0, 3600.0, " h"),
    (600.0, 60.0, " min"),
    (1.0, 1.0, " s"),
    (1e-3, 1e-3, " ms"),
    (0.0, 1e-6, " µs"),
];

impl Unit {
    /// With three significant digits or more, such as "12.3 MiB".
    pub fn show(self, value: f64) -> String {
        let (divisor, suffix) = self.scale(value);
        let scaled = value / divisor;
        let decimals = match scaled.abs() {
            size if size >= 100.0 => 0,
            size if size >= 10.0 => 1,
            _ => 2,
        };
        format!("{scaled:.decimals$}{suffix}")
    }

    /// The divisor and the suffix that suit values up to `largest`.
    pub(super) fn scale(self, largest: f64) -> (f64, String) {
        let rate = match self {
            Self::BytesPerSecond | Self::PerSecond => "/s",
            _ => "",
        };
        let (divisor, suffix) = match self {
            Self::Bytes | Self::BytesPerSecond => {
                let power = ((largest.max(1.0).log2() / 10.0) as usize).min(BYTES.len() - 1);
                (1024f64.powi(power as i32), format!(" {}", BYTES[power]))
            }
            Self::Percent => (1.0, "%".into()),
            Self::Count | Self::PerSecond if largest >= 1e7 => (1e6, "M".into()),
            Self::Count | Self::PerSecond if largest >= 1e4 => (1e3, "k".into()),
            Self::Count | Self::PerSecond => (1.0, String::new()),
            Self::Seconds => {
                let fitting = TIMES.iter().find(|(from, ..)| largest >= *from);
                let (_, divisor, suffix) = fitting.unwrap_or(&TIMES[2]);
                (*divisor, (*suffix).into())
            }
        };
        (divisor, suffix + rate)
    }
}

/// An axis's label, without trailing zeros.
pub(super) fn tick(value: f64, suffix: &str) -> String {
    let digits = format!("{value:.6}");
    format!(
        "{}{suffix}",
        digits.trim_end_matches('0').trim_end_matches('.')
    )
}
