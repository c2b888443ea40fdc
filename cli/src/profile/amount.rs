//! What is added up. Samples stand for fractions of blocks, and no recording can overflow a float.

use std::ops::{AddAssign, Neg};

use crate::recording::UNIT_WEIGHT;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Amount {
    pub bytes: f64,
    pub blocks: f64,
    /// Of `bytes`, as if each sample had been drawn by itself.
    variance: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Amounts {
    pub peak: Amount,
    pub exit: Amount,
    pub total: Amount,
    pub short_lived: Amount,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Measure {
    Peak,
    Exit,
    Total,
    Calls,
    ShortLived,
}

impl Amount {
    pub fn of_sample(size: u64, weight: u64) -> Self {
        let (size, blocks) = (size as f64, weight as f64 / UNIT_WEIGHT as f64);
        Self {
            bytes: size * blocks,
            blocks,
            variance: size * size * blocks * (blocks - 1.0).max(0.0),
        }
    }

    /// Two standard errors of `bytes`.
    pub fn margin(self) -> f64 {
        2.0 * self.variance.max(0.0).sqrt()
    }
}

/// What JSON, pprof and inferno are given.
pub fn whole(value: f64) -> u64 {
    (value.round() as u64).min(i64::MAX as u64)
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        self.bytes += other.bytes;
        self.blocks += other.blocks;
        self.variance += other.variance;
    }
}

impl Neg for Amount {
    type Output = Self;

    fn neg(self) -> Self {
        Self {
            bytes: -self.bytes,
            blocks: -self.blocks,
            variance: -self.variance,
        }
    }
}

impl AddAssign for Amounts {
    fn add_assign(&mut self, other: Self) {
        self.peak += other.peak;
        self.exit += other.exit;
        self.total += other.total;
        self.short_lived += other.short_lived;
    }
}

impl Measure {
    pub const ALL: [Self; 5] = [
        Self::Peak,
        Self::Exit,
        Self::Total,
        Self::Calls,
        Self::ShortLived,
    ];

    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Peak => "Memory at the peak",
            Self::Exit => "Memory at exit",
            Self::Total => "Memory allocated in total",
            Self::Calls => "Calls that allocate",
            Self::ShortLived => "Short-lived blocks",
        }
    }

    pub(super) fn is_in_bytes(self) -> bool {
        !matches!(self, Self::Calls | Self::ShortLived)
    }

    pub(super) fn amount(self, amounts: &Amounts) -> Amount {
        match self {
            Self::Peak => amounts.peak,
            Self::Exit => amounts.exit,
            Self::Total | Self::Calls => amounts.total,
            Self::ShortLived => amounts.short_lived,
        }
    }

    /// What it ranks by.
    pub(super) fn value(self, amounts: &Amounts) -> f64 {
        match self.is_in_bytes() {
            true => self.amount(amounts).bytes,
            false => self.amount(amounts).blocks,
        }
    }
}
