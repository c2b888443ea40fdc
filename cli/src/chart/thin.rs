//! A series of any length in bounded memory.

/// About one bucket for each pixel of a chart's width.
const MOST_BUCKETS: usize = 800;

type Point = (f64, f64);

/// Keeps the first and last points, and the lowest and highest of each stretch.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    buckets: Vec<[Point; 2]>,
    /// Each bucket but the last stands for two to this power of points.
    halvings: u32,
    count: u64,
    ends: Option<[Point; 2]>,
}

impl Trace {
    /// Times must not fall. A point that is not finite is left out.
    pub fn push(&mut self, seconds: f64, value: f64) {
        if !seconds.is_finite() || !value.is_finite() {
            return;
        }
        let point = (seconds, value);
        self.ends.get_or_insert([point; 2])[1] = point;
        if self.count >> self.halvings == MOST_BUCKETS as u64 {
            let pairs = self.buckets.chunks(2);
            self.buckets = pairs.map(|pair| merge(pair[0], pair[1])).collect();
            self.halvings += 1;
        }
        match self.buckets.get_mut((self.count >> self.halvings) as usize) {
            Some(bucket) => *bucket = merge(*bucket, [point; 2]),
            None => self.buckets.push([point; 2]),
        }
        self.count += 1;
    }

    pub fn points(&self) -> Vec<Point> {
        let Some([first, last]) = self.ends else {
            return Vec::new();
        };
        let mut points = vec![first];
        for &[low, high] in &self.buckets {
            points.extend(if low.0 <= high.0 {
                [low, high]
            } else {
                [high, low]
            });
        }
        points.push(last);
        points.dedup();
        points
    }
}

fn merge(earlier: [Point; 2], later: [Point; 2]) -> [Point; 2] {
    let low = if later[0].1 < earlier[0].1 {
        later
    } else {
        earlier
    };
    let high = if later[1].1 > earlier[1].1 {
        later
    } else {
        earlier
    };
    [low[0], high[1]]
}
