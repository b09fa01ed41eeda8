//! Markers as TRC, in millimetres.

use std::io::{Result, Write};

use mimetic_core::{Clock, Vec3};

/// `frames` gives each marker's position, where it was seen.
pub fn write(
    out: &mut dyn Write,
    name: &str,
    Clock { rate, first, .. }: Clock,
    names: &[String],
    frames: impl ExactSizeIterator<Item = Result<Vec<Option<Vec3>>>>,
) -> Result<()> {
    let (fps, count, markers) = (crate::rounded(rate.fps()), frames.len(), names.len());
    let cell = |text: &str| crate::table::as_text(&text.replace(char::is_control, " "));
    writeln!(out, "PathFileType\t4\t(X/Y/Z)\t{}", cell(name))?;
    writeln!(
        out,
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\tOrigDataRate\tOrigDataStartFrame\tOrigNumFrames"
    )?;
    writeln!(out, "{fps}\t{fps}\t{count}\t{markers}\tmm\t{fps}\t{}\t{count}", first + 1)?;
    write!(out, "Frame#\tTime")?;
    names.iter().try_for_each(|name| write!(out, "\t{}\t\t", cell(name)))?;
    write!(out, "\n\t")?;
    (1..=markers).try_for_each(|marker| write!(out, "\tX{marker}\tY{marker}\tZ{marker}"))?;
    writeln!(out, "\n")?;
    for (frame, points) in (first..).zip(frames) {
        write!(out, "{}\t{:.6}", frame + 1, frame as f64 / rate.fps())?;
        for point in points? {
            match point {
                Some(point) => write!(out, "\t{:.3}\t{:.3}\t{:.3}", point.x, point.y, point.z)?,
                None => write!(out, "\t\t\t")?,
            }
        }
        writeln!(out)?;
    }
    Ok(())
}
