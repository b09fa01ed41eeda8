//! A row of teeth with its gum, as one strip along the arch.

use mimetic_core::Vec3;

use super::loose::{Loose, grid};

/// In millimetres, from where the lips meet.
pub struct Arch {
    /// The middle of the incisors' biting edge.
    edge: Vec3,
    /// 1 if the gum is above the teeth, and -1 if it is below.
    way: f32,
    /// Half its width, level with the last molars.
    half_width: f32,
    /// Each tooth's width, height and thickness, from the middle outwards.
    teeth: [[f32; 3]; 6],
}

#[rustfmt::skip]
pub const UPPER: Arch = Arch {
    edge: Vec3::new(0.0, -1.8, -8.0),
    way: 1.0,
    half_width: 30.0,
    teeth: [[8.6, 10.2, 1.5], [6.6, 8.8, 1.5], [7.6, 9.8, 3.0], [7.0, 8.0, 7.0], [6.8, 7.2, 8.0], [10.4, 6.5, 10.0]],
};
#[rustfmt::skip]
pub const LOWER: Arch = Arch {
    edge: Vec3::new(0.0, -0.3, -10.6),
    way: -1.0,
    half_width: 27.5,
    teeth: [[5.4, 8.6, 1.5], [5.9, 8.8, 1.5], [6.9, 9.8, 3.0], [7.0, 8.0, 6.0], [7.1, 7.4, 7.0], [11.0, 6.8, 9.0]],
};

/// From the front teeth back to the last molars.
const DEPTH: f32 = 45.0;
/// Across a tooth, with how far each place is in the gap to the next.
const COLUMNS: [(f32, f32); 4] = [(0.0, 1.0), (0.1, 0.3), (0.5, 0.0), (0.9, 0.3)];
const ROWS: usize = 8;

/// Gum, enamel, and the shadow between two teeth.
pub fn colours() -> Vec<Vec3> {
    vec![Vec3::new(0.45, 0.13, 0.13), Vec3::new(0.76, 0.7, 0.56), Vec3::new(0.4, 0.32, 0.22)]
}

impl Arch {
    /// The place this far round from the middle, and the way out there.
    fn at(&self, along: f32) -> [Vec3; 2] {
        const STEP: f32 = 0.1;
        let slope = |x: f32| 2.6 * DEPTH / self.half_width * (x / self.half_width).powf(1.6);
        let heading = |point: Vec3| Vec3::new(1.0, 0.0, -slope(point.x)).normalize();
        let point = (0..(along.abs() / STEP).round() as usize).fold(Vec3::zeros(), |at, _| at + heading(at) * STEP);
        [point, heading(point).cross(&Vec3::y())].map(|way| Vec3::new(way.x * along.signum(), 0.0, way.z))
    }

    pub fn mesh(&self) -> Loose {
        let (mut half, mut passed) = (Vec::new(), 0.0);
        for tooth @ [width, ..] in self.teeth {
            half.extend(COLUMNS.map(|(across, gap)| (passed + across * width, gap, tooth)));
            passed += width;
        }
        let other = half[1..].iter().rev().map(|&(along, gap, tooth)| (-along, gap, tooth));
        let columns: Vec<_> = other.chain(half.iter().copied()).collect();
        let (mut vertices, mut rows) = (Vec::new(), Vec::new());
        for &(along, gap, [_, height, thickness]) in &columns {
            let ([place, out], neck, enamel) =
                (self.at(along), height * (1.0 - 0.3 * gap), 1 + usize::from(gap == 1.0));
            // Down the front and up the back: the distance from the edge, how far it stands out, and its colour.
            let profile: [_; ROWS] = [
                (height + 6.0, -2.0, 0),
                (neck + 0.5, 0.2 - 0.3 * gap, 0),
                (neck, 0.1 - 0.9 * gap, enamel),
                (0.45 * height, 0.6 - 0.9 * gap, enamel),
                (0.8 * gap, -0.7 * gap, enamel),
                (0.8 * gap, -0.7 * gap - thickness, enamel),
                (neck, -4.0 - 0.7 * thickness, enamel),
                (height + 4.0, -8.0 - 0.5 * thickness, 0),
            ];
            // The bite rises towards the back of the mouth.
            let base = self.edge + place - Vec3::y() * 0.1 * place.z;
            vertices.extend(profile.map(|(up, stands, _)| base + Vec3::y() * self.way * up + out * stands));
            rows.extend(profile.map(|(.., colour)| colour));
        }
        let column = |at: usize| if self.way > 0.0 { at } else { columns.len() - 1 - at };
        Loose { vertices, triangles: grid([ROWS, columns.len()], |row, at| column(at) * ROWS + row), rows }
    }
}
