//! The schema of a take's `[[constraint]]` tables.

use std::ops::RangeInclusive;

use mimetic_core::document::Node;
use mimetic_core::{Clock, Error, Result, Timecode};
use mimetic_solve::{Constraint, Rule, Subject};

const DEFAULT_BLEND_SECONDS: f64 = 0.1;

fn rule(table: &Node, subject: Subject) -> Result<Rule> {
    let kind = table.require("type")?.choice("constraint type", &["pin", "shut", "ignore"])?;
    table.allow(
        &[&["type", "range", "blend"][..], [&["muscles", "value"][..], &["part"], &["region"]][kind]].concat(),
    )?;
    table.require("range")?;
    Ok(match kind {
        0 => Rule::Pin {
            muscles: subject.muscles_named(table.require("muscles")?)?,
            value: table.require("value")?.number_within(0.0, 1.0)?,
        },
        1 => {
            let (part, names) = (table.require("part")?, ["lips", "lids", "left_lids", "right_lids"]);
            let name = names[part.choice("part", &names)?];
            let seams = subject.anatomy.seams.iter().filter(|seam| seam.name.ends_with(name));
            let gaps: Vec<_> = seams.flat_map(|seam| seam.gaps.clone()).collect();
            if gaps.is_empty() {
                return Err(part
                    .error(format!("no `{name}` were found on this rig"))
                    .remedy("it needs a jaw-opening or blink shape that the atlas knows; or pin muscles instead"));
            }
            Rule::Shut(gaps)
        }
        _ => {
            let regions = table.require("region")?;
            let points = subject.points_in(regions)?;
            if points.is_empty() {
                return Err(regions
                    .error("this rig has no skin in that region")
                    .remedy("`mimetic rig inspect` shows the regions"));
            }
            Rule::Ignore(points)
        }
    })
}

pub fn place(tables: &[Node], subject: Subject, clock: &Clock, frames: usize) -> Result<Vec<Constraint>> {
    let mut placed: Vec<Constraint> = Vec::new();
    for table in tables {
        let (range, blend) = (table.require("range")?, table.optional("blend", |node| node.whole_within(0, 1000))?);
        let constraint = Constraint {
            rule: rule(table, subject)?,
            frames: frame_range(range, clock, frames).map_err(|error| error.at(&range.place))?,
            blend: blend.unwrap_or((DEFAULT_BLEND_SECONDS * clock.rate.fps()).round() as usize),
        };
        if placed.iter().any(|other| contradict(other, &constraint)) {
            return Err(table
                .error("an earlier constraint pins the same muscle to another value in these frames")
                .remedy("change one's range"));
        }
        placed.push(constraint);
    }
    Ok(placed)
}

fn contradict(a: &Constraint, b: &Constraint) -> bool {
    let (Rule::Pin { muscles, value }, Rule::Pin { muscles: others, value: other }) = (&a.rule, &b.rule) else {
        return false;
    };
    let overlap = a.frames.start() <= b.frames.end() && b.frames.start() <= a.frames.end();
    overlap && value != other && muscles.iter().any(|muscle| others.contains(muscle))
}

fn frame_range(node: &Node, clock: &Clock, frames: usize) -> Result<RangeInclusive<usize>> {
    let text = node.number().map(|frame| frame.to_string()).or_else(|_| node.text().map(str::to_owned))?;
    let frame = |end: &str| {
        let number = match end.trim().parse::<i64>() {
            Ok(number) => number,
            Err(_) if end.contains(':') => clock.frame(end.parse::<Timecode>()?)?,
            Err(_) => {
                return Err(Error::new(format!("`{text}` is not a range"))
                    .remedy("write it like \"10..20\" or \"01:00:00:10..01:00:00:20\""));
            }
        };
        usize::try_from(number).ok().filter(|frame| *frame < frames).ok_or_else(|| {
            Error::new(format!("`{}` is outside the take", end.trim())).remedy(format!(
                "stay within 0..{} or {}..{}",
                frames - 1,
                clock.start,
                clock.timecode(frames - 1)
            ))
        })
    };
    let (first, last) = text.split_once("..").unwrap_or((&text, &text));
    let range = frame(first)?..=frame(last)?;
    if range.is_empty() {
        return Err(Error::new(format!("`{text}` ends before it starts")).remedy("put the earlier frame first"));
    }
    Ok(range)
}
