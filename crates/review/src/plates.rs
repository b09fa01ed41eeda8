//! Pictures of a rig by itself: its muscles, its landmarks, its regions and its shapes.

use mimetic_core::{MorphMesh, Vec3};
use mimetic_rig::Anatomy;
use rayon::prelude::*;

use crate::canvas::{BACKDROP, Canvas, colour, halved, side_by_side, stacked, stroke, write, write_label};
use crate::portrait::Portrait;

const PLATE: [usize; 2] = [760, 900];
const CELL: [usize; 2] = [280, 330];
const COLUMNS: usize = 8;
/// In radians.
const VIEWS: [f64; 2] = [0.0, 0.8];

/// Lines on the skin, such as one muscle's fibres.
pub struct Tracing {
    pub colour: [u8; 3],
    pub lines: Vec<Vec<Vec3>>,
}

/// A head from the front and from its left, with what is drawn on it.
#[derive(Default)]
pub struct Plate {
    pub tracings: Vec<Tracing>,
    /// Numbered from 0.
    pub marks: Vec<Vec3>,
    /// For each vertex, if any has one.
    pub tints: Vec<Vec3>,
    pub legend: Vec<(String, [u8; 3])>,
}

impl Plate {
    pub fn draw(&self, mesh: &MorphMesh, anatomy: &Anatomy) -> Canvas {
        let view = |yaw: f64| {
            let portrait = Portrait::turned(mesh, anatomy, PLATE.map(|side| 2 * side), yaw);
            let (mut canvas, pixel) = (portrait.tinted(&mesh.vertices, &self.tints), portrait.pixels());
            for Tracing { colour, lines } in &self.tracings {
                let ends = lines
                    .iter()
                    .flat_map(|line| line.windows(2))
                    .filter_map(|ends| pixel(&ends[0]).zip(pixel(&ends[1])));
                ends.for_each(|(from, to)| stroke(&mut canvas, from, to, 2.2, *colour));
            }
            self.marks.iter().filter_map(&pixel).for_each(|at| stroke(&mut canvas, at, at, 6.0, colour(0)));
            let mut canvas = halved(&canvas);
            for (number, at) in self.marks.iter().enumerate().filter_map(|(number, mark)| Some((number, pixel(mark)?)))
            {
                // The inner lips' marks lie on each other, so the lower ones are numbered below.
                let drop = if matches!(number, 40 | 41 | 46 | 47 | 55..=59 | 60 | 64..) { 3.0 } else { -19.0 };
                write(
                    &mut canvas,
                    &number.to_string(),
                    [at[0] / 2.0 - 8.0, at[1] / 2.0 + drop].map(|at| at as usize),
                    1,
                    [20, 40, 160],
                );
            }
            canvas
        };
        let mut panels = VIEWS.map(view).to_vec();
        for column in self.legend.chunks(PLATE[1] / 20 - 1) {
            let mut panel = Canvas::filled(400, PLATE[1], BACKDROP);
            for (row, (name, colour)) in column.iter().enumerate() {
                let middle = 20.0 * row as f32 + 20.0;
                stroke(&mut panel, [16.0, middle], [34.0, middle], 4.0, *colour);
                write(&mut panel, name, [48, 20 * row + 12], 1, [232, 236, 242]);
            }
            panels.push(panel);
        }
        side_by_side(&panels)
    }
}

/// The neutral and then each pose, a little redder where it moves the skin most. Each has a name and a caption.
pub fn contact_sheet(
    mesh: &MorphMesh,
    anatomy: &Anatomy,
    labels: &[[String; 2]],
    pose: impl Fn(usize) -> Vec<Vec3> + Sync,
) -> Canvas {
    let portrait = Portrait::turned(mesh, anatomy, CELL.map(|side| 2 * side), 0.25);
    let cell = |at: Option<usize>| {
        let vertices = at.map_or_else(|| mesh.vertices.clone(), &pose);
        let moves: Vec<f32> = vertices.iter().zip(&mesh.vertices).map(|(posed, rest)| (posed - rest).norm()).collect();
        let peak = moves.iter().copied().fold(0.0, f32::max);
        let tint = |moved: &f32| Vec3::repeat(1.0).lerp(&Vec3::new(1.05, 0.78, 0.74), moved / peak.max(1e-3));
        let mut panel = halved(&portrait.tinted(&vertices, &moves.iter().map(tint).collect::<Vec<_>>()));
        let [name, caption] = at.map_or(["neutral", ""], |at| labels[at].each_ref().map(String::as_str));
        write_label(&mut panel, &shortened(name));
        panel.pixels[(CELL[1] - 42) * CELL[0]..].fill(BACKDROP);
        write(&mut panel, &shortened(caption), [8, CELL[1] - 38], 1, [150, 220, 255]);
        write(&mut panel, &format!("{peak:.1} mm"), [8, CELL[1] - 20], 1, [255, 184, 84]);
        panel
    };
    sheet([None].into_par_iter().chain((0..labels.len()).into_par_iter().map(Some)).map(cell).collect())
}

/// A long name loses its middle, since its end gives the side.
fn shortened(name: &str) -> String {
    let mut letters: Vec<char> = name.chars().collect();
    if letters.len() > 33 {
        letters.splice(14..letters.len() - 18, ['~']);
    }
    letters.into_iter().collect()
}

/// Each signed weight of the vertices, red above zero and blue below.
pub fn weight_sheet(mesh: &MorphMesh, anatomy: &Anatomy, weights: &[Vec<f32>]) -> Canvas {
    let portrait = Portrait::turned(mesh, anatomy, CELL.map(|side| 2 * side), 0.0);
    let cell = |(index, values): (usize, &Vec<f32>)| {
        let peak = values.iter().fold(1e-6, |peak, value| value.abs().max(peak));
        let tint = |value: &f32| {
            let hue = if *value > 0.0 { Vec3::new(1.15, 0.25, 0.2) } else { Vec3::new(0.2, 0.5, 1.4) };
            Vec3::repeat(1.0).lerp(&hue, value.abs() / peak)
        };
        let mut panel = halved(&portrait.tinted(&mesh.vertices, &values.iter().map(tint).collect::<Vec<_>>()));
        write_label(&mut panel, &format!("weight {}", index + 1));
        panel
    };
    sheet(weights.par_iter().enumerate().map(cell).collect())
}

fn sheet(mut cells: Vec<Canvas>) -> Canvas {
    cells.resize(cells.len().next_multiple_of(COLUMNS), Canvas::filled(CELL[0], CELL[1], BACKDROP));
    stacked(&cells.chunks(COLUMNS).map(side_by_side).collect::<Vec<_>>())
}
