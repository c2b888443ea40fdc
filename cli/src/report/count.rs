//! How often a bug happened under one process id.
//!
//! A process writes its first record with a count of 1, and later ones with its count so far. So
//! only its last record counts, and a count that starts again is another process.

/// How many processes with one id, in different containers or on different machines, are told
/// apart while they run at the same time. It bounds the work for each record.
const MOST_OVERLAPPING: usize = 64;

/// Takes the counts in the order of time, and returns the last count of each process.
pub fn last_counts(counts: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut processes: Vec<u64> = Vec::new();
    for count in counts {
        let mut recent = processes.iter_mut().rev().take(MOST_OVERLAPPING);
        match recent.find(|so_far| count > 1 && **so_far <= count) {
            Some(so_far) => *so_far = count,
            None => processes.push(count),
        }
    }
    processes
}

#[cfg(test)]
mod tests {
    use super::last_counts;

    #[test]
    fn processes_that_follow_each_other_are_counted_exactly() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let (mut counts, mut expected) = (Vec::new(), Vec::new());
            for _ in 0..random.usize(1..6) {
                let mut count = 1;
                counts.push(count);
                for _ in 0..random.usize(..4) {
                    count += random.u64(1..50);
                    counts.push(count);
                }
                expected.push(count);
            }
            assert_eq!(last_counts(counts.into_iter()), expected);
        }
    }

    #[test]
    fn overlapping_processes_are_not_counted_twice() {
        assert_eq!(last_counts([1, 1, 7, 5, 9].into_iter()), [5, 9]);
    }

    #[test]
    fn a_process_whose_first_record_was_rotated_away_counts_in_full() {
        assert_eq!(last_counts([40, 90, 1, 3].into_iter()), [90, 3]);
    }
}
