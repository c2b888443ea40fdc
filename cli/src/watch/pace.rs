//! When to sample, and what.

use std::time::Duration;

const USUAL_INTERVAL: Duration = Duration::from_millis(100);
/// Samples begin this close and spread out, so that a short command gets some too.
const FIRST_INTERVAL: Duration = Duration::from_millis(10);
/// Pauses, as multiples of the work before them: 0.5% of a core for samples, and 0.3% for
/// proportional memory, for which the kernel walks the page tables under the program's lock.
const SAMPLE_PAUSE: u32 = 200;
const PROPORTIONAL_PAUSE: u32 = 333;

#[derive(Clone, Copy, Debug)]
pub enum Pace {
    /// Resident memory alone, at every multiple of an interval.
    Memory(Duration),
    /// Every figure, at the start and at every multiple of an interval.
    Fixed(Duration),
    /// Every figure, less often when samples are dear.
    Frugal,
}

/// Times are since the start of the watch.
pub(super) struct Schedule {
    pace: Pace,
    pub next_sample: Duration,
    next_proportional: Duration,
    /// The longest pause, if the cost of samples has ever more than doubled the usual one.
    pub slowed_to: Option<Duration>,
}

impl Schedule {
    pub fn new(pace: Pace) -> Self {
        let next_sample = match pace {
            Pace::Memory(interval) => interval,
            Pace::Fixed(interval) => interval.min(FIRST_INTERVAL),
            Pace::Frugal => FIRST_INTERVAL,
        };
        Self {
            pace,
            next_sample,
            next_proportional: Duration::ZERO,
            slowed_to: None,
        }
    }

    pub fn wants_counters(&self) -> bool {
        !matches!(self.pace, Pace::Memory(_))
    }

    pub fn wants_proportional(&self, now: Duration) -> bool {
        self.wants_counters() && now >= self.next_proportional
    }

    pub fn sampled(&mut self, now: Duration, cost: Duration) {
        self.next_sample = match self.pace {
            // A sample that was missed is not made up for.
            Pace::Memory(interval) | Pace::Fixed(interval) => {
                let late = now.as_nanos() % interval.as_nanos().max(1);
                now - Duration::from_nanos(late as u64) + interval
            }
            Pace::Frugal if now < USUAL_INTERVAL => now * 2,
            Pace::Frugal => {
                let pause = USUAL_INTERVAL.max(cost * SAMPLE_PAUSE);
                if pause > 2 * USUAL_INTERVAL {
                    self.slowed_to = self.slowed_to.max(Some(pause));
                }
                now + pause
            }
        };
    }

    pub fn measured_proportional(&mut self, now: Duration, cost: Duration) {
        self.next_proportional = now + cost * PROPORTIONAL_PAUSE;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_dear_samples_slow_the_pace() {
        let slowed_to = |pace, costs: &[u64]| {
            let mut schedule = Schedule::new(pace);
            for &cost in costs {
                schedule.sampled(Duration::from_secs(1), Duration::from_micros(cost));
            }
            schedule.slowed_to
        };
        assert_eq!(slowed_to(Pace::Frugal, &[100, 900]), None);
        assert_eq!(
            slowed_to(Pace::Frugal, &[10_000, 5000, 100]),
            Some(Duration::from_secs(2))
        );
        assert_eq!(slowed_to(Pace::Fixed(USUAL_INTERVAL), &[10_000]), None);
    }
}
