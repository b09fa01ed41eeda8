//! Poses in which both the muscles and the character's controls are known.

use std::path::Path;

use mimetic_core::{Control, Curve, Error, Result, joint_channel};
use mimetic_formats::table::Table;

use crate::map::target;

const LABELS: [&str; 6] = ["frame", "take", "timecode", "time", "pose", "name"];

/// Each curve has a value for each pose.
#[derive(Debug, Clone, Default)]
pub struct Examples {
    pub muscles: Vec<Curve>,
    pub controls: Vec<Curve>,
}

fn is_label(heading: &str) -> bool {
    LABELS.iter().any(|label| label.eq_ignore_ascii_case(heading))
}

/// Each column of numbers. `plain` is the kind of one whose heading states none.
fn columns(table: &Table, path: &Path, plain: Option<&str>) -> Result<Examples> {
    let mut examples = Examples::default();
    for (column, heading) in table.numeric_columns().filter(|(_, heading)| !is_label(heading)) {
        table.column(heading)?;
        let stated = heading.split_once(':').map(|(kind, name)| (kind.trim().to_lowercase(), name.trim()));
        let stated = stated.filter(|(kind, _)| ["muscle", "shape", "joint", "attribute"].contains(&kind.as_str()));
        let plain = match joint_channel(heading) {
            // A translation may as well be a control's attribute, whose unit differs.
            Some((_, channel)) if plain == Some("shape") => (channel < 3).then_some("joint"),
            _ => plain,
        };
        let Some((kind, name)) = stated.or(plain.map(|kind| (kind.to_owned(), heading))) else {
            return Err(Error::in_file(
                path,
                format!("it is not clear whether `{heading}` is a muscle, a shape, a joint or an attribute"),
            )
            .remedy("start each heading with muscle:, shape:, joint: or attribute:"));
        };
        let values = (0..table.row_count()).map(|row| table.number(row, column)).collect::<Result<_>>()?;
        if kind == "muscle" {
            examples.muscles.push(Curve::new(name, Control::Shape, values));
        } else {
            let (name, control) = target(&kind, name).map_err(|error| error.at(path.display()))?;
            examples.controls.push(Curve::new(&name, control, values));
        }
    }
    Ok(examples)
}

impl Examples {
    /// One table with a row for each pose.
    pub fn read(path: &Path) -> Result<Self> {
        columns(&Table::read(path, &[])?, path, None)
    }

    /// Two tables, whose rows are paired by `frame` where both have one, and otherwise in order.
    pub fn read_pair(muscles: &Path, controls: &Path) -> Result<Self> {
        let tables = [Table::read(muscles, &[])?, Table::read(controls, &[])?];
        let mut examples = Self {
            muscles: columns(&tables[0], muscles, Some("muscle"))?.muscles,
            controls: columns(&tables[1], controls, Some("shape"))?.controls,
        };
        let frames = |table: &Table, column: usize| {
            (0..table.row_count()).map(|row| table.number(row, column)).collect::<Result<Vec<f64>>>()
        };
        if let [Ok(first), Ok(second)] = tables.each_ref().map(|table| table.column("frame")) {
            let solved = frames(&tables[0], first)?;
            let row_of = |(row, frame): (usize, f64)| match solved
                .iter()
                .enumerate()
                .filter(|(_, other)| **other == frame)
                .collect::<Vec<_>>()[..]
            {
                [(only, _)] => Ok(only),
                _ => Err(tables[1]
                    .error(row, format!("{} has no single row for frame {frame}", muscles.display()))
                    .remedy("number the frames as it does")),
            };
            let rows: Vec<usize> =
                frames(&tables[1], second)?.into_iter().enumerate().map(row_of).collect::<Result<_>>()?;
            if let [Ok(solved), Ok(keyed)] = tables.each_ref().map(|table| table.column("timecode")) {
                let label = |table: &Table, row: usize, column: usize| table.text(row, column).replace(';', ":");
                if let Some(row) =
                    (0..rows.len()).find(|&row| label(&tables[0], rows[row], solved) != label(&tables[1], row, keyed))
                {
                    let cause = format!("this frame has another timecode in {}", muscles.display());
                    return Err(tables[1].error(row, cause).remedy("export the muscles at the same rate, with --fps"));
                }
            }
            examples
                .muscles
                .iter_mut()
                .for_each(|curve| curve.values = rows.iter().map(|&row| curve.values[row]).collect());
        } else if tables[0].row_count() != tables[1].row_count() {
            let cause = format!(
                "it has {} rows, and {} has {}",
                tables[1].row_count(),
                muscles.display(),
                tables[0].row_count()
            );
            return Err(Error::in_file(controls, cause).remedy("give both a `frame` column, or the same rows"));
        }
        Ok(examples)
    }

    pub fn poses(&self) -> usize {
        self.muscles.first().map_or(0, |curve| curve.values.len())
    }
}
