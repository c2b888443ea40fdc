//! A row for each name, with every value as a dot.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{self, CHARACTER_WIDTH, GRID, INK, MARGIN, TITLE_HEIGHT, WIDTH};
use super::unit::tick;
use super::Unit;

const ROW_HEIGHT: i32 = 28;
const AXIS_HEIGHT: i32 = 34;
const MEDIAN_WIDTH: i32 = 110;
/// Successive dots step up and down by these pixels, so that equal values stay visible.
const OFFSETS: [i32; 7] = [0, -4, 4, -2, 6, -6, 2];

pub struct Row<'a> {
    pub name: &'a str,
    /// Chooses the colour, as for a series over time.
    pub index: usize,
    pub values: &'a [f64],
}

/// The axis spans the values, and need not start at zero. A bar marks each median.
pub fn dots(title: &str, unit: Unit, rows: &[Row]) -> String {
    let names: Vec<String> = rows.iter().map(|row| canvas::label(row.name, 32)).collect();
    let longest = names.iter().map(|name| name.chars().count()).max();
    let left = 2 * MARGIN + longest.unwrap_or(0) as i32 * CHARACTER_WIDTH;
    let height = TITLE_HEIGHT + rows.len().max(1) as i32 * ROW_HEIGHT + AXIS_HEIGHT;
    let (lowest, highest) = span(rows);
    let (divisor, suffix) = unit.scale(highest);

    canvas::render(title, height, |area| {
        let mut chart = ChartBuilder::on(&area.margin(TITLE_HEIGHT, 0, left, MEDIAN_WIDTH))
            .x_label_area_size(AXIS_HEIGHT)
            .build_cartesian_2d(lowest / divisor..highest / divisor, 0.0..1.0)?;
        chart
            .configure_mesh()
            .disable_y_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
            .light_line_style(TRANSPARENT)
            .axis_style(GRID)
            .label_style(canvas::font(HPos::Left))
            .x_labels(7)
            .x_label_formatter(&|&x| tick(x, &suffix))
            .draw()?;
        let x_of = |value: f64| chart.backend_coord(&(value / divisor, 0.0)).0;
        let right_aligned = canvas::font(HPos::Right);
        area.draw_text("median", &right_aligned, (WIDTH - MARGIN, TITLE_HEIGHT - 6))?;

        for (position, (row, name)) in rows.iter().zip(&names).enumerate() {
            let y = TITLE_HEIGHT + position as i32 * ROW_HEIGHT + ROW_HEIGHT / 2;
            area.draw_text(name, &right_aligned, (left - MARGIN, y))?;
            area.draw(&PathElement::new(
                [(left, y), (WIDTH - MEDIAN_WIDTH, y)],
                GRID,
            ))?;
            let fill = canvas::colour(row.index).mix(0.7).filled();
            for (value, offset) in finite(row).zip(OFFSETS.iter().cycle()) {
                area.draw(&Circle::new((x_of(value), y + offset), 4, fill))?;
            }
            let median = median(finite(row).collect());
            if let Some(x) = median.map(x_of) {
                area.draw(&PathElement::new(
                    [(x, y - 11), (x, y + 11)],
                    INK.stroke_width(2),
                ))?;
            }
            let text = median.map_or("none".into(), |median| unit.show(median));
            area.draw_text(&text, &right_aligned, (WIDTH - MARGIN, y))?;
        }
        Ok(())
    })
}

/// Without values so large that the axis's own arithmetic would overflow.
fn finite<'a>(row: &'a Row) -> impl Iterator<Item = f64> + 'a {
    row.values
        .iter()
        .copied()
        .filter(|value| value.abs() < 1e100)
}

fn span(rows: &[Row]) -> (f64, f64) {
    let values = || rows.iter().flat_map(finite);
    let lowest = values().reduce(f64::min).unwrap_or(0.0);
    let highest = values().reduce(f64::max).unwrap_or(1.0);
    let padding = ((highest - lowest) * 0.05)
        .max(highest.abs() * 0.005)
        .max(1e-9);
    ((lowest - padding).max(lowest.min(0.0)), highest + padding)
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let upper = values.get(values.len() / 2)?;
    Some((values[(values.len() - 1) / 2] + upper) / 2.0)
}
