//! A background load. It is threads of this process, so it cannot outlive it, however that ends.

use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::Arc;
use std::{io, thread};

use super::machine;

/// 32 MiB for each core, which is more than its share of any cache.
const WORDS: usize = 4 << 20;
const WORDS_IN_LINE: usize = 8;

pub struct Load {
    /// Stands alone, so it needs no ordering.
    is_over: Arc<AtomicBool>,
}

impl Load {
    pub fn start() -> io::Result<Self> {
        let load = Self {
            is_over: Arc::default(),
        };
        for _ in 0..machine::cores() {
            let is_over = Arc::clone(&load.is_over);
            thread::Builder::new()
                .name("moat-load".to_owned())
                .spawn(move || churn(&is_over))?;
        }
        Ok(load)
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::Relaxed);
    }
}

fn churn(is_over: &AtomicBool) {
    let mut words = vec![0_u64; WORDS];
    let mut random = fastrand::Rng::with_seed(0);
    while !is_over.load(Ordering::Relaxed) {
        for word in words.iter_mut().step_by(WORDS_IN_LINE) {
            *word ^= random.u64(..);
        }
        black_box(&mut words);
    }
}
