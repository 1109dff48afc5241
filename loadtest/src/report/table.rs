//! Tables, for a terminal and for a page.

use crate::sample::Sample;

pub struct Table {
    pub title: &'static str,
    pub note: String,
    pub header: &'static [&'static str],
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn of_samples(title: &'static str, note: String, samples: &[(&str, Sample)]) -> Self {
        let row = |(label, sample): &(&str, Sample)| {
            let Sample { answered, refused, unsent, seconds, .. } = *sample;
            let (refusals, unsent) = (refused.calls as f64 / seconds, unsent as f64 / seconds);
            let figures =
                [sample.per_second(), answered.p50, answered.p99, answered.max, refusals, refused.p99, unsent];
            [(*label).to_owned()].into_iter().chain(figures.map(number)).collect()
        };
        let header =
            &["Load", "Answers/s", "p50, ms", "p99, ms", "Slowest, ms", "Refusals/s", "Their p99, ms", "Unsent/s"];
        Self { title, note, header, rows: samples.iter().map(row).collect() }
    }

    /// With its columns lined up, so that it reads well as plain text.
    pub fn markdown(&self) -> String {
        let mut lines = vec![String::from("|"); self.rows.len() + 2];
        for (column, heading) in self.header.iter().enumerate() {
            let width = self.column(column).chain([*heading]).map(|cell| cell.chars().count()).max().unwrap_or(0);
            let is_numeric = self.is_numeric(column);
            let rule = if is_numeric { format!("{:->width$}", ":") } else { "-".repeat(width) };
            for (line, cell) in lines.iter_mut().zip([*heading, &rule].into_iter().chain(self.column(column))) {
                let padded = if is_numeric { format!("{cell:>width$}") } else { format!("{cell:width$}") };
                line.extend([" ", &padded, " |"]);
            }
        }
        format!("## {}\n\n{}\n\n{}", self.title, self.note, lines.join("\n"))
    }

    pub fn html(&self) -> String {
        let row = |tag: &str, cells: Vec<&str>| {
            let class = |column| if self.is_numeric(column) { " class=number" } else { "" };
            let cell = |(column, cell)| format!("<{tag}{}>{}</{tag}>", class(column), escape(cell));
            format!("<tr>{}</tr>\n", cells.into_iter().enumerate().map(cell).collect::<Vec<_>>().concat())
        };
        let rows: String =
            self.rows.iter().map(|cells| row("td", cells.iter().map(String::as_str).collect())).collect();
        let header = row("th", self.header.to_vec());
        format!("<h2>{}</h2>\n<p>{}</p>\n<table>\n{header}{rows}</table>\n", self.title, escape(&self.note))
    }

    fn column(&self, column: usize) -> impl Iterator<Item = &str> {
        self.rows.iter().map(move |row| row.get(column).map_or("", String::as_str))
    }

    fn is_numeric(&self, column: usize) -> bool {
        self.column(column).all(|cell| cell.chars().all(|c| c.is_ascii_digit() || ",.".contains(c)))
    }
}

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// With no more decimals than a measurement deserves.
pub fn number(value: f64) -> String {
    match value {
        0.0 => "0".into(),
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        _ => {
            let mut digits = format!("{value:.0}");
            for comma in (1..digits.len()).rev().skip(2).step_by(3) {
                digits.insert(comma, ',');
            }
            digits
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_rounded_and_grouped() {
        let numbers = [0.0, 0.456, 12.34, 999.4, 1000.0, 123_456.0, 1_234_567.0].map(number);
        assert_eq!(numbers, ["0", "0.46", "12.3", "999", "1,000", "123,456", "1,234,567"]);
    }

    #[test]
    fn numbers_line_up_on_the_right_and_text_stays_text() {
        let rows = vec![vec!["<b>".into(), "1,000".into()], vec!["other".into(), "7".into()]];
        let table = Table { title: "T", note: "a & b".into(), header: &["Name", "µs"], rows };
        let lines = ["| Name  |    µs |", "| ----- | ----: |", "| <b>   | 1,000 |", "| other |     7 |"];
        assert_eq!(table.markdown(), format!("## T\n\na & b\n\n{}", lines.join("\n")));
        assert!(table.html().contains("<tr><td>&lt;b&gt;</td><td class=number>1,000</td></tr>"));
        assert!(table.html().contains("<p>a &amp; b</p>"));
    }
}
