use super::*;

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not {expected}"
    );
}

fn from_logarithms(logarithms: &[f64]) -> Estimate {
    let values: Vec<f64> = logarithms.iter().map(|value| value.exp()).collect();
    Estimate::of(&values).unwrap()
}

#[test]
fn a_sample_is_described() {
    let found = describe(&[9.0, 2.0, 4.0, 4.0, 5.0, 4.0, 5.0, 7.0]).unwrap();
    assert_eq!((found.count, found.mean, found.median), (8, 5.0, 4.5));
    assert_eq!((found.minimum, found.maximum, found.range), (2.0, 9.0, 7.0));
    assert_eq!(found.variance, Some(32.0 / 7.0));
    assert_eq!(found.mean_absolute_deviation, Some(1.5));
    assert_near(found.standard_deviation.unwrap(), 2.138_09, 1e-5);
    assert_eq!(describe(&[3.0, 1.0, 8.0]).unwrap().median, 3.0);
}

#[test]
fn one_value_has_no_spread_and_none_has_no_description() {
    assert_eq!(describe(&[3.0]).unwrap().standard_deviation, None);
    assert!(describe(&[]).is_none());
}

#[test]
fn students_t_has_its_known_values() {
    let known = [
        (2.0, 4.3027),
        (3.0, 3.1824),
        (4.0, 2.7764),
        (9.0, 2.2622),
        (30.0, 2.0423),
    ];
    for (degrees_of_freedom, expected) in known {
        assert_near(student(degrees_of_freedom), expected, 0.001);
    }
    assert_near(student(f64::INFINITY), 1.96, 0.001);
}

#[test]
fn an_interval_is_students_on_logarithms() {
    // The mean is ln 2 and the standard error ln 2 / sqrt 3.
    let found = Estimate::of(&[1.0, 2.0, 4.0]).unwrap().ratio();
    assert_near(found.ratio, 2.0, 1e-12);
    let [low, high] = found.interval.unwrap();
    assert_near(low, 0.3575, 0.001);
    assert_near(high, 11.190, 0.01);
}

#[test]
fn too_few_values_give_no_interval_nor_does_a_mean_that_holds_them() {
    let few = Estimate::of(&[1.0, 4.0]).unwrap();
    let many = Estimate::of(&[8.0; 5]).unwrap();
    assert!(few.ratio().interval.is_none());
    let both = Estimate::geometric_mean(&[few, many]).unwrap().ratio();
    assert_near(both.ratio, 4.0, 1e-12);
    assert!(both.interval.is_none());
}

#[test]
fn values_that_are_not_above_zero_give_no_ratio() {
    for value in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(Estimate::of(&[1.0, value]).is_none());
    }
}

#[test]
fn an_unpaired_ratio_is_welchs() {
    // Each has a variance of 1 in three values: an error of sqrt(2/3), four degrees of freedom.
    let found = from_logarithms(&[2.0, 3.0, 4.0]).over(from_logarithms(&[0.0, 1.0, 2.0]));
    let [low, high] = found.ratio().interval.unwrap();
    assert_near(low.ln(), 2.0 - 2.267, 0.001);
    assert_near(high.ln(), 2.0 + 2.267, 0.001);
}

#[test]
fn intervals_of_geometric_means_hold_the_truth_95_times_in_100() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut sample = |centre: f64, spread: f64, count: usize| {
        let mut normal = || (0..12).map(|_| random.f64()).sum::<f64>() - 6.0;
        let values: Vec<f64> = (0..count).map(|_| centre + spread * normal()).collect();
        from_logarithms(&values)
    };
    let hits = (0..2000).filter(|_| {
        let parts = [
            sample(0.5, 0.1, 5),
            sample(-0.2, 0.3, 8),
            sample(-0.3, 0.02, 3),
        ];
        let mean = Estimate::geometric_mean(&parts).unwrap();
        let [low, high] = mean.ratio().interval.unwrap();
        (low..high).contains(&1.0)
    });
    assert_near(hits.count() as f64 / 2000.0, 0.95, 0.015);
}

#[test]
fn the_score_follows_its_formula() {
    assert_eq!(score(600.0, 50.0, 6.0, 12.0), 50.0);
    // The slowest run scores its own memory, if that never changes.
    assert_eq!(score(1200.0, 100.0, 12.0, 12.0), 100.0);
}
