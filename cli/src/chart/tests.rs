use super::*;

fn texts(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    assert!(document.root_element().has_attribute("viewBox"));
    let nodes = document
        .descendants()
        .filter(|node| node.has_tag_name("text"));
    nodes
        .map(|node| node.text().unwrap_or("").trim().to_owned())
        .collect()
}

fn both(name: &str, values: &[f64]) -> [String; 2] {
    let points: Vec<_> = values
        .iter()
        .enumerate()
        .map(|(at, &value)| (at as f64, value))
        .collect();
    let series = Series {
        name,
        index: 7,
        points: &points,
    };
    let row = Row {
        name,
        index: 7,
        values,
    };
    [
        over_time(name, Unit::Bytes, &[series], Marks::default()),
        dots(name, Unit::Seconds, &[row]),
    ]
}

#[test]
fn names_stay_text() {
    for (name, shown) in [
        ("</text><script>&amp;]]>'", "</text><script>&amp;]]>'"),
        ("a\0\x1b\u{ffff}", "a\\u{0}\\u{1b}\u{fffd}"),
        ("fill=\"#010000\"", "fill=\"#010000\""),
    ] {
        for svg in both(name, &[1.0, 2.0]) {
            assert_eq!(
                texts(&svg).iter().filter(|text| *text == shown).count(),
                2,
                "{svg}"
            );
        }
    }
}

#[test]
fn colours_come_from_the_style_sheet() {
    for svg in both("name", &[1.0, 2.0]) {
        assert!(svg.contains("class=\"series7\"") && svg.contains("prefers-color-scheme:dark"));
        assert!(!svg.contains("=\"#"), "{svg}");
    }
}

#[test]
fn any_values_give_a_chart() {
    let mut random = fastrand::Rng::with_seed(3);
    let choices = [
        0.0,
        1.0,
        -1.0,
        1e-300,
        1e18,
        f64::MAX,
        f64::MIN,
        f64::NAN,
        f64::INFINITY,
    ];
    for _ in 0..100 {
        let count = random.usize(..4);
        let values: Vec<f64> = (0..count)
            .map(|_| random.choice(choices).unwrap())
            .collect();
        for svg in both("name", &values) {
            assert!(
                texts(&svg).contains(&"name".into()) && !svg.contains("NaN"),
                "{values:?}"
            );
        }
    }
}

#[test]
fn thinning_keeps_the_ends_and_the_extremes_in_order() {
    let mut random = fastrand::Rng::with_seed(4);
    for count in [1, 2, 799, 800, 801, 1601, 200_000] {
        let all: Vec<_> = (0..count).map(|at| (at as f64, random.f64())).collect();
        let mut trace = Trace::default();
        all.iter().for_each(|&(at, value)| trace.push(at, value));
        let kept = trace.points();
        let by_value = |a: &&(f64, f64), b: &&(f64, f64)| a.1.total_cmp(&b.1);
        for point in [
            all.first(),
            all.last(),
            all.iter().min_by(by_value),
            all.iter().max_by(by_value),
        ] {
            assert!(kept.contains(point.unwrap()));
        }
        assert!(kept.len() <= 1602 && kept.windows(2).all(|pair| pair[0].0 < pair[1].0));
    }
}

#[test]
fn every_value_is_a_dot_and_the_median_is_named() {
    let [_, svg] = both("name", &[4.0, 1.0, 2.0, 2.0, 3.0, 90.0]);
    assert_eq!(svg.matches("<circle").count(), 6);
    assert!(texts(&svg).contains(&"2.50 s".into()));
}
