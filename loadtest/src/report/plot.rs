//! Line plots, as SVG.

use anyhow::Result;
use plotters::prelude::*;

use super::number;

/// Distinct to the colour-blind too.
const COLOURS: [RGBColor; 3] = [RGBColor(0, 114, 178), RGBColor(110, 110, 110), RGBColor(213, 94, 0)];
const FONT: (&str, u32) = ("sans-serif", 16);

pub struct Plot {
    /// Of its file.
    pub name: &'static str,
    pub title: &'static str,
    pub axes: (&'static str, &'static str),
    pub logarithmic: bool,
    pub lines: Vec<Line>,
    /// Each has the colour of the line in the same place.
    pub faint_lines: Vec<Line>,
}

pub struct Line {
    pub label: String,
    pub points: Vec<(f64, f64)>,
}

impl Plot {
    pub fn is_empty(&self) -> bool {
        self.points().next().is_none()
    }

    pub fn svg(&self) -> Result<String> {
        let mut svg = String::new();
        self.draw(&SVGBackend::with_string(&mut svg, (860, 420)).into_drawing_area())?;
        Ok(svg)
    }

    fn draw(&self, area: &DrawingArea<SVGBackend<'_>, plotters::coord::Shift>) -> Result<()> {
        let right = self.points().map(|(x, _)| x).fold(0.0, f64::max) * 1.05;
        let (low, high) = self.points().fold((f64::MAX, f64::MIN), |(low, high), (_, y)| (low.min(y), high.max(y)));
        let (heights, ticks) = if self.logarithmic {
            (low.floor()..high.ceil().max(low.floor() + 1.0), high.ceil() - low.floor() + 1.0)
        } else {
            (0.0..high * 1.2, 6.0)
        };
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(area)
            .caption(self.title, ("sans-serif", 22))
            .margin(12)
            .margin_right(190)
            .x_label_area_size(50)
            .y_label_area_size(64)
            .build_cartesian_2d(0.0..right, heights)?;
        let label = |value: f64| number(value).trim_end_matches(".00").trim_end_matches(".0").to_owned();
        #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "a small whole number")]
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1))
            .label_style(FONT)
            .x_desc(self.axes.0)
            .y_desc(self.axes.1)
            .x_labels(8)
            .y_labels(ticks as usize)
            .x_label_formatter(&|x| label(*x))
            .y_label_formatter(&|y| label(if self.logarithmic { 10_f64.powf(*y) } else { *y }))
            .draw()?;

        let strong = self.lines.iter().zip(COLOURS.map(|colour| colour.stroke_width(3)));
        let faint = self.faint_lines.iter().zip(COLOURS.map(|colour| colour.mix(0.45).stroke_width(2)));
        for (row, (line, style)) in (0..).zip(strong.chain(faint).filter(|(line, _)| !line.points.is_empty())) {
            chart.draw_series(LineSeries::new(self.scaled(line), style.filled()).point_size(3))?;
            let top = 56 + 24 * row;
            area.draw(&PathElement::new([(684, top + 6), (704, top + 6)], style))?;
            area.draw(&Text::new(line.label.as_str(), (712, top), FONT))?;
        }
        Ok(area.present()?)
    }

    fn points(&self) -> impl Iterator<Item = (f64, f64)> {
        self.lines.iter().chain(&self.faint_lines).flat_map(|line| self.scaled(line))
    }

    fn scaled(&self, line: &Line) -> impl Iterator<Item = (f64, f64)> {
        let points = line.points.iter().map(|&(x, y)| (x, if self.logarithmic { y.log10() } else { y }));
        points.filter(|(_, y)| y.is_finite())
    }
}
