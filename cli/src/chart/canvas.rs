//! What all charts share: the frame, the colours, and users' text.
//!
//! plotters writes fixed colours, so charts are drawn in stand-ins that then become CSS classes.

use std::error::Error;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::message::escape_controls;

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Drawn = Result<(), Box<dyn Error>>;

pub const WIDTH: i32 = 880;
pub const MARGIN: i32 = 16;
pub const TITLE_HEIGHT: i32 = 44;
/// A generous guess, as the viewer chooses the font.
pub const CHARACTER_WIDTH: i32 = 8;
pub const INK: RGBColor = RGBColor(1, 0, 0);
pub const GRID: RGBColor = RGBColor(2, 0, 0);

/// Light and dark shades after Okabe and Ito's palette, which colour-blind readers can tell apart.
const COLOURS: [[&str; 2]; 6] = [
    ["#0072b2", "#56b4e9"],
    ["#d55e00", "#ff8a3d"],
    ["#009e73", "#2fd0a2"],
    ["#b8559a", "#e79cc8"],
    ["#a88400", "#f0e442"],
    ["#555b63", "#b8c0ca"],
];
/// Tell apart the series that share a colour.
const DASHES: [&str; 3] = ["none", "7 4", "2 3"];
const STYLES: usize = COLOURS.len() * DASHES.len();

/// The indices of the colour that stands out most, and of the grey.
pub const PROMINENT: usize = 1;
pub const MUTED: usize = 5;

/// The index of the `nth` series that has neither of those colours.
pub fn ordinary(nth: usize) -> usize {
    let is_ordinary = |index: &usize| ![PROMINENT, MUTED].contains(&(index % COLOURS.len()));
    (0..).filter(is_ordinary).nth(nth).unwrap_or(0)
}

/// The index of a series with the colour of `index`, in dashes.
pub const fn dashed(index: usize) -> usize {
    index % COLOURS.len() + COLOURS.len()
}

pub fn colour(index: usize) -> RGBColor {
    RGBColor(3, 0, (index % STYLES) as u8)
}

pub fn font(side: HPos) -> TextStyle<'static> {
    let style = ("sans-serif", 16).into_font().color(&INK);
    style.pos(Pos::new(side, VPos::Center))
}

/// Text that XML can hold, cut to `most` characters. plotters escapes the markup.
pub fn label(text: &str, most: usize) -> String {
    let text = escape_controls(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    if text.chars().count() <= most {
        return text;
    }
    text.chars().take(most - 1).chain(['…']).collect()
}

pub fn render(title: &str, height: i32, draw: impl FnOnce(&Area) -> Drawn) -> String {
    let mut svg = String::new();
    {
        let size = (WIDTH as u32, height as u32);
        let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        let heading = ("sans-serif", 19, FontStyle::Bold).into_font().color(&INK);
        let drawn = area.draw_text(&label(title, 90), &heading, (MARGIN, MARGIN));
        let drawn = drawn.map_err(Box::from).and_then(|()| draw(&area));
        drawn.expect("drawing into a string cannot fail");
    }
    let (_, body) = svg.split_once('>').expect("an SVG begins with a tag");
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"moat-chart\" \
         viewBox=\"0 0 {WIDTH} {height}\" width=\"{WIDTH}\" height=\"{height}\">\n\
         <style>{}</style>\n<rect class=\"paper\" width=\"100%\" height=\"100%\" rx=\"6\"/>{}",
        style_sheet(),
        with_classes(body)
    )
}

/// Users' text cannot match, as its quotes have been escaped.
fn with_classes(body: &str) -> String {
    let named = [(INK, "ink".to_owned()), (GRID, "grid".to_owned())];
    let series = (0..STYLES).map(|index| (colour(index), format!("series{index}")));
    let mut body = body.to_owned();
    for (RGBColor(red, green, blue), class) in named.into_iter().chain(series) {
        for paint in ["fill", "stroke"] {
            body = body.replace(
                &format!("{paint}=\"#{red:02X}{green:02X}{blue:02X}\""),
                &format!("{paint}=\"currentColor\" class=\"{class}\""),
            );
        }
    }
    body
}

fn style_sheet() -> String {
    let scheme = |shade: usize, [paper, ink, grid]: [&str; 3]| {
        let mut rules = format!(
            ".moat-chart{{color:{ink}}}.moat-chart .paper{{fill:{paper}}}\
             .moat-chart text{{stroke:{paper}}}.moat-chart .grid{{color:{grid}}}"
        );
        for index in 0..STYLES {
            let colour = COLOURS[index % COLOURS.len()][shade];
            rules += &format!(".moat-chart .series{index}{{color:{colour}}}");
        }
        rules
    };
    let mut sheet = String::from(
        ".moat-chart{max-width:100%;height:auto;color-scheme:light dark;stroke-linejoin:round}\
         .moat-chart text{paint-order:stroke;stroke-width:4px}",
    );
    for index in COLOURS.len()..STYLES {
        let dashes = DASHES[index / COLOURS.len()];
        sheet += &format!(".moat-chart polyline.series{index}{{stroke-dasharray:{dashes}}}");
    }
    let light = scheme(0, ["#ffffff", "#1f2328", "#e1e4e8"]);
    let dark = scheme(1, ["#14181d", "#e6edf3", "#30363d"]);
    format!("{sheet}{light}@media (prefers-color-scheme:dark){{{dark}}}")
}
