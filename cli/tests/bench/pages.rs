//! The Markdown, the HTML and the charts.

use std::path::Path;

use roxmltree::{Document, ParsingOptions};

use super::*;

fn draw(text: &str) -> (Site, String) {
    let site = Site::new();
    site.put("in.json", text);
    fs::create_dir(site.path("docs")).unwrap();
    let mut command = site.bench("--from in.json --html out.html --markdown docs/out.md --charts");
    let terminal = command.arg("my charts").outcome().quiet();
    (site, terminal)
}

fn parse(text: &str) -> Document<'_> {
    Document::parse_with_options(
        text,
        ParsingOptions {
            allow_dtd: true,
            ..ParsingOptions::default()
        },
    )
    .unwrap()
}

fn count(document: &Document, tag: &str) -> usize {
    document
        .descendants()
        .filter(|node| node.has_tag_name(tag))
        .count()
}

#[test]
fn the_markdown_begins_with_a_matrix_and_links_every_chart() {
    let (site, _) = draw(SAMPLE);
    let markdown = site.read("docs/out.md");
    let rows: Vec<&str> = markdown
        .lines()
        .filter(|line| line.starts_with("| "))
        .collect();
    assert_eq!(rows[0], "| workload | glibc | peer | moat | floor |");
    assert_eq!(
        rows[2],
        "| index | 40.0 ms | **crash** | 0.250 (0.250-0.250) | - |"
    );
    let statistics =
        "| glibc | 3 | 60.00 | 60.00 | 40.00 | 80.00 | 40.00 | 400.0 | 13.33 | 20.00 |";
    assert!(
        rows.iter().any(|row| row.starts_with(statistics)),
        "{markdown}"
    );

    let links: Vec<&str> = markdown
        .lines()
        .filter_map(|line| line.split_once("](../my%20charts/")?.1.strip_suffix(')'))
        .collect();
    assert_eq!(
        links.len(),
        fs::read_dir(site.path("my charts")).unwrap().count()
    );
    assert!(links
        .iter()
        .all(|file| Path::new(&site.path("my charts")).join(file).is_file()));
    assert_eq!(
        count(&parse(&site.read("my charts/sort-time.svg")), "circle"),
        4 * 3
    );
    let memory = site.read("my charts/sort-memory.svg");
    for name in ["glibc", "peer", "moat", "floor"] {
        assert!(parse(&memory)
            .descendants()
            .any(|node| node.text().is_some_and(|text| text.trim() == name)));
    }
}

#[test]
fn the_html_holds_every_chart_and_fetches_nothing() {
    let (site, _) = draw(SAMPLE);
    let html = site.read("out.html");
    let document = parse(&html);
    assert_eq!(
        count(&document, "svg"),
        fs::read_dir(site.path("my charts")).unwrap().count()
    );
    assert_eq!(count(&document, "script"), 0);
    for attribute in document.descendants().flat_map(|node| node.attributes()) {
        assert_ne!(attribute.name(), "src");
        assert!(attribute.name() != "href" || attribute.value().starts_with('#'));
    }
    assert!(!html.contains("url(") && !html.contains("@import"));
}

#[test]
fn users_text_stays_text() {
    let odd =
        r#"../<script>|[a](b)&\"\u001b[31m\n# \uffff漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字"#;
    let mut text = SAMPLE.to_owned();
    for plain in [
        "sort",
        "peer",
        "programs",
        "p99_ns",
        "SIGSEGV",
        "out of luck",
        "Example",
    ] {
        text = text.replace(plain, odd);
    }
    let (site, terminal) = draw(&text);
    assert!(terminal.contains("<script>") && !terminal.contains('\x1b'));
    let width = |line: &str| line.chars().count() + line.matches(['漢', '字']).count();
    assert!(
        terminal.lines().all(|line| width(line) <= 100),
        "{terminal}"
    );

    let html = site.read("out.html");
    assert_eq!(count(&parse(&html), "script"), 0);
    assert!(html.contains("&lt;script&gt;"));
    let markdown = site.read("docs/out.md");
    for line in markdown
        .lines()
        .skip(1)
        .filter(|line| !line.starts_with("    "))
    {
        assert!(
            !line.contains("<script>") && !line.contains("[a]") && !line.starts_with("# "),
            "{line}"
        );
    }
    assert!(markdown.contains(r"\<script\>\|\[a\](b)\&"));
    let charts = fs::read_dir(site.path("my charts")).unwrap();
    let charts: Vec<_> = charts
        .map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap())
        .collect();
    assert_eq!(charts.len(), count(&parse(&html), "svg"));
    assert!(charts
        .iter()
        .all(|chart| count(&parse(chart), "script") == 0));
}

#[test]
fn a_page_for_a_standard_stream_is_added_to_the_file_behind_it() {
    let site = Site::new();
    site.put("in.json", SAMPLE);
    let page = site.bench("--from in.json --markdown -").outcome().quiet();
    for redirection in [
        "/dev/stdout >>log",
        "/dev/stderr 2>>log",
        "/dev/fd/5 5>>log",
    ] {
        site.put("log", "earlier\n");
        let script = format!("bin/moat bench --from in.json --markdown {redirection}");
        site.tool("sh", &["-c", &script]);
        assert_eq!(
            site.read("log"),
            format!("earlier\n{page}"),
            "{redirection}"
        );
    }
}

#[test]
fn a_group_of_one_workload_is_named_in_the_matrix() {
    let (site, _) = draw(&SAMPLE.replacen("programs", "alone", 1));
    assert!(site.read("docs/out.md").contains("| **alone: sort** |"));
}

#[test]
fn the_group_chart_says_that_it_marks_medians() {
    let (site, _) = draw(SAMPLE);
    assert!(site
        .read("my charts/programs-ratios.svg")
        .contains("a bar at their median"));
}

#[test]
fn moat_is_orange_and_on_top_and_glibc_is_grey() {
    let (site, _) = draw(SAMPLE);
    let svg = site.read("my charts/sort-memory.svg");
    let document = parse(&svg);
    let colour_of = |name| {
        let mut nodes = document
            .descendants()
            .filter(|node| node.has_tag_name("text"));
        let label = nodes.find(|node| node.text().map(str::trim) == Some(name));
        label
            .unwrap()
            .prev_sibling_element()
            .unwrap()
            .attribute("class")
            .unwrap()
    };
    for (name, colour) in [("moat", "#d55e00"), ("glibc", "#555b63")] {
        assert!(
            svg.contains(&format!(".{}{{color:{colour}}}", colour_of(name))),
            "{name}"
        );
    }
    let top = document
        .descendants()
        .rfind(|node| node.has_tag_name("polyline"));
    assert_eq!(top.unwrap().attribute("class"), Some(colour_of("moat")));
}

#[test]
fn a_narrow_screen_wraps_names_and_scales_charts() {
    let html = draw(SAMPLE).0.read("out.html");
    let rule = |selector| {
        html.split_once(selector)
            .unwrap()
            .1
            .split_once('}')
            .unwrap()
            .0
    };
    let names = rule(".numbers td:first-child {");
    assert!(names.contains("vw") && names.contains("white-space: normal"));
    assert!(rule(".moat-chart{").contains("max-width:100%") && !html.contains("min-width"));
}
