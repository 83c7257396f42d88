//! The report for a terminal.

use comfy_table::CellAlignment;
use comfy_table::presets::NOTHING;

use super::Report;
use super::columns::{self, GLOSSARY, Table};
use super::report::by_ray_set;

impl Report {
    /// The results as plain tables. [`Report::warnings`] are not among them.
    pub fn text(&self) -> String {
        let mut blocks = vec![columns::machine(self).join("\n")];
        for input in &self.inputs {
            blocks.push(format!("{}: {}", printable(&input.name), columns::tree(input)));
            for rows in by_ray_set(&self.results[input.rows.clone()]) {
                let caption = format!("{}: {}", rows[0].rays, columns::ray_set(&rows[0]));
                blocks.extend(table(&caption, columns::kernels(rows)));
            }
        }
        if !self.results.is_empty() {
            blocks
                .push(GLOSSARY.map(|(term, meaning)| format!("{term:>13}  {meaning}")).join("\n"));
        }
        blocks.extend(table("The intersection tests alone", columns::tests(self)));
        blocks.extend(table("Scaling of auto over threads", columns::threads(self)));
        blocks.extend(table("Scaling over mesh size, in Mrays/s", columns::sizes(self)));
        blocks.join("\n\n")
    }
}

fn table(caption: &str, Table { header, labels, rows }: Table) -> Option<String> {
    let mut table = comfy_table::Table::new();
    table.load_style(NOTHING).set_header(header);
    table.add_rows(rows.iter().map(|row| row.iter().map(|cell| printable(cell))));
    for column in table.column_iter_mut().skip(labels) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    (!rows.is_empty()).then(|| format!("{}\n{}", printable(caption), table.trim_fmt()))
}

/// A file name may hold characters that a terminal would obey.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
