//! Calibrations in TOML: Mimetic's own, and Caliscope's.

use std::path::Path;

use mimetic_core::document::Node;
use mimetic_core::{Camera, Optics, Result, text};

use super::{Entry, lens_of, pose_of, unit_of};

const FORMAT_VERSION: usize = 1;

/// A list of numbers, or of rows of them.
fn numbers(table: &Node, key: &str) -> Result<Vec<f64>> {
    table.require(key)?.items().iter().flat_map(Node::items).map(Node::number).collect()
}

fn entry(table: &Node, name: String, terms: &str, is_fisheye: bool) -> Result<Entry> {
    let read = || {
        Ok(Entry {
            names: vec![name],
            lens: lens_of(&numbers(table, "matrix")?, &numbers(table, terms)?, is_fisheye)?,
            size: Some(table.require("size")?.numbers::<2>()?.map(|length| length as usize)),
            pose: pose_of(&numbers(table, "rotation")?, &numbers(table, "translation")?)?,
        })
    };
    read().map_err(|error: mimetic_core::Error| error.at(&table.place))
}

fn own(root: &Node) -> Result<(Vec<Entry>, Option<f64>)> {
    root.check_format_version(FORMAT_VERSION)?;
    root.allow(&["format_version", "units", "camera"])?;
    let camera = |table: &Node| {
        table.allow(&["name", "size", "lens", "matrix", "distortion", "rotation", "translation"])?;
        let is_fisheye = table.optional("lens", |lens| lens.choice("lens", &["pinhole", "fisheye"]))? == Some(1);
        entry(table, table.require("name")?.text()?.to_owned(), "distortion", is_fisheye)
    };
    Ok((root.tables("camera")?.iter().map(camera).collect::<Result<_>>()?, root.optional("units", unit_of)?))
}

/// The cameras, and the millimetres in a unit if the format says.
pub fn read(path: &Path) -> Result<(Vec<Entry>, Option<f64>)> {
    let root = Node::read(path)?;
    if root.get("camera").or(root.get("format_version")).is_some() {
        return own(&root);
    }
    // Earlier releases of Caliscope have `[cam_0]`, as do other programs that state no unit.
    let listed = root.optional("cameras", Node::entries)?;
    let is_placed = |table: &&Node| table.get("translation").is_some_and(|shift| shift.items().len() == 3);
    let camera = |table: &Node| {
        let name = table
            .optional("name", Node::text)?
            .map_or_else(|| format!("cam_{}", table.key.trim_start_matches("cam_")), str::to_owned);
        entry(table, name, "distortions", table.optional("fisheye", Node::flag)?.unwrap_or(false))
    };
    let entries = listed.unwrap_or(root.entries()?).iter().filter(is_placed).map(camera).collect::<Result<_>>()?;
    Ok((entries, listed.map(|_| 1000.0)))
}

/// `about` becomes a comment at the top.
pub fn to_toml(cameras: &[Camera], names: &[String], about: &str) -> String {
    let mut source: String = about.lines().map(|line| format!("# {}\n", line.replace(char::is_control, " "))).collect();
    source += &format!("format_version = {FORMAT_VERSION}\nunits = \"mm\"\n");
    for (Camera { lens, size, pose }, name) in cameras.iter().zip(names) {
        let ([fx, fy], [cx, cy]) = (lens.focal, lens.centre);
        source += &format!(
            "\n[[camera]]\nname = {}\nsize = {size:?}\nlens = \"{}\"\nmatrix = {:?}\ndistortion = {:?}\nrotation = {:?}\ntranslation = {:?}\n",
            text::toml_string(name),
            if lens.optics == Optics::Fisheye { "fisheye" } else { "pinhole" },
            [[fx, 0.0, cx], [0.0, fy, cy], [0.0, 0.0, 1.0]],
            lens.terms(),
            pose.rotation.scaled_axis().as_slice(),
            pose.translation.vector.as_slice(),
        );
    }
    source
}
