//! Series over time.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{self, Area, Drawn, CHARACTER_WIDTH, GRID, INK, MARGIN, TITLE_HEIGHT, WIDTH};
use super::unit::tick;
use super::{Trace, Unit};

const PLOT_HEIGHT: i32 = 290;
const LEGEND_LINE: i32 = 22;
const SWATCH_WIDTH: i32 = 30;
/// Room above the highest point, for its label.
const HEADROOM: f64 = 1.15;
/// The axes start at zero, and their arithmetic must not overflow.
const LARGEST: f64 = 1e100;

pub struct Series<'a> {
    pub name: &'a str,
    /// Chooses the colour and the dashes, so that they can be the same on every chart.
    pub index: usize,
    /// Seconds and values, in order of time. There may be any number.
    pub points: &'a [(f64, f64)],
}

/// Points to mark and label, as seconds and values.
#[derive(Clone, Copy, Default)]
pub struct Marks {
    pub peak: Option<(f64, f64)>,
    pub last: Option<(f64, f64)>,
}

pub fn over_time(title: &str, unit: Unit, series: &[Series], marks: Marks) -> String {
    let legend = lay_out_legend(series);
    let legend_end = legend.last().map_or(0, |(_, (_, y))| y + LEGEND_LINE);
    let height = legend_end.max(TITLE_HEIGHT + PLOT_HEIGHT);
    canvas::render(title, height, |area| {
        for (series, (name, (x, y))) in series.iter().zip(legend) {
            let stroke = canvas::colour(series.index).stroke_width(3);
            area.draw(&PathElement::new([(x, y), (x + SWATCH_WIDTH, y)], stroke))?;
            area.draw_text(&name, &canvas::font(HPos::Left), (x + SWATCH_WIDTH + 6, y))?;
        }
        let below = height - TITLE_HEIGHT - PLOT_HEIGHT;
        let plot_area = area.margin(TITLE_HEIGHT, below, MARGIN, 2 * MARGIN);
        plot(area, &plot_area, unit, series, marks)
    })
}

fn lay_out_legend(series: &[Series]) -> Vec<(String, (i32, i32))> {
    let (mut x, mut y) = (MARGIN, TITLE_HEIGHT + PLOT_HEIGHT + LEGEND_LINE / 2);
    let place = |series: &Series| {
        let name = canvas::label(series.name, 60);
        let width = SWATCH_WIDTH + name.chars().count() as i32 * CHARACTER_WIDTH + MARGIN;
        if x + width > WIDTH {
            (x, y) = (MARGIN, y + LEGEND_LINE);
        }
        x += width;
        (name, (x - width, y))
    };
    series.iter().map(place).collect()
}

fn thinned(series: &Series) -> Vec<(f64, f64)> {
    let mut trace = Trace::default();
    for &(seconds, value) in series.points {
        trace.push(seconds.clamp(0.0, LARGEST), value.clamp(0.0, LARGEST));
    }
    trace.points()
}

fn plot(whole: &Area, area: &Area, unit: Unit, series: &[Series], marks: Marks) -> Drawn {
    let lines: Vec<_> = series.iter().map(thinned).collect();
    let all = || lines.iter().flatten().chain(&marks.peak).chain(&marks.last);
    let end = all().map(|point| point.0).fold(1e-6, f64::max);
    let top = all().map(|point| point.1).fold(1.0, f64::max);
    let (x_divisor, x_suffix) = Unit::Seconds.scale(end);
    let (y_divisor, y_suffix) = unit.scale(top);
    let scaled = |&(x, y): &(f64, f64)| (x / x_divisor, y / y_divisor);
    let (right, top) = scaled(&(end, top));

    let mut chart = ChartBuilder::on(area)
        .x_label_area_size(30)
        .y_label_area_size(80)
        .build_cartesian_2d(0.0..right, 0.0..top * HEADROOM)?;
    // Threads do not come in halves.
    let y_labels = if unit == Unit::Count {
        top as usize + 1
    } else {
        7
    };
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .light_line_style(TRANSPARENT)
        .axis_style(GRID)
        .label_style(canvas::font(HPos::Left))
        .y_labels(y_labels.clamp(2, 7))
        .x_label_formatter(&|&x| tick(x, &x_suffix))
        .y_label_formatter(&|&y| tick(y, &y_suffix))
        .draw()?;
    // The first series matters most, so it goes on top.
    for (series, line) in series.iter().zip(&lines).rev() {
        let colour = canvas::colour(series.index);
        chart.draw_series(LineSeries::new(
            line.iter().map(scaled),
            colour.stroke_width(2),
        ))?;
        if let [only] = &line[..] {
            chart.draw_series([Circle::new(scaled(only), 3, colour.filled())])?;
        }
    }

    let floor = chart.backend_coord(&(0.0, 0.0)).1;
    // The peak's label is above and the other below where there is room, as they may coincide.
    for (name, point, offset) in [("peak", marks.peak, -14), ("final", marks.last, 16)] {
        let Some(point) = point else { continue };
        let (x, y) = chart.backend_coord(&scaled(&point));
        let offset = if y + 2 * offset > floor {
            -offset
        } else {
            offset
        };
        let side = if x > WIDTH / 2 {
            HPos::Right
        } else {
            HPos::Left
        };
        let text = format!("{name} {}", unit.show(point.1));
        whole.draw(&Circle::new((x, y), 4, INK.filled()))?;
        whole.draw_text(&text, &canvas::font(side), (x, y + offset))?;
    }
    Ok(())
}
