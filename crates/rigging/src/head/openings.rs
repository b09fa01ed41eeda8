//! The edges of the lids and of the lips.

use mimetic_core::{Anchor, Vec3};

use super::view::{Hit, View};
use crate::graph::{Graph, best_by, corner};

/// Places along each edge, corners included.
pub const STATIONS: usize = 19;

/// Two edges, which run from the head's right to its left and meet at both ends.
#[derive(Debug, Clone)]
pub struct Opening {
    pub upper: Vec<Anchor>,
    pub lower: Vec<Anchor>,
}

impl Opening {
    fn of_columns(columns: &[[Hit; 2]], corners: [Hit; 2]) -> Self {
        // Past an opening's end, the view may see through to something far behind.
        let checked = |corner: Hit, beside: Hit| if (corner.at - beside.at).norm() < 4.0 { corner } else { beside };
        let corners = [checked(corners[0], columns[0][0]), checked(corners[1], columns[columns.len() - 1][0])];
        let edge = |side: usize| {
            let inner = (1..STATIONS - 1).map(|station| columns[station * columns.len() / (STATIONS - 1)][side]);
            [corners[0]].into_iter().chain(inner).chain([corners[1]]).map(|hit| hit.anchor).collect()
        };
        Self { upper: edge(0), lower: edge(1) }
    }

    /// Along the mesh's own edges, through landmarks.
    pub fn through(graph: &Graph, upper: &[Anchor], lower: &[Anchor]) -> Option<Self> {
        let edge = |marks: &[Anchor]| {
            let legs = marks.windows(2).map(|ends| graph.path(corner(&ends[0]), corner(&ends[1])));
            let way = legs.collect::<Option<Vec<_>>>()?.concat();
            let lengths = way.windows(2).map(|ends| (graph.points[ends[0]] - graph.points[ends[1]]).norm());
            let along: Vec<f32> = [0.0]
                .into_iter()
                .chain(lengths)
                .scan(0.0, |sum, step| {
                    *sum += step;
                    Some(*sum)
                })
                .collect();
            let station = |station: usize| {
                let at = along[along.len() - 1] * station as f32 / (STATIONS - 1) as f32;
                let next = along.partition_point(|passed| *passed < at).clamp(1, way.len() - 1);
                let share = (at - along[next - 1]) / (along[next] - along[next - 1]).max(1e-6);
                Anchor {
                    vertices: [way[next - 1], way[next], way[next]].map(|point| point as u32),
                    weights: [1.0 - share, share, 0.0],
                }
            };
            Some((0..STATIONS).map(station).collect())
        };
        Some(Self { upper: edge(upper)?, lower: edge(lower)? })
    }

    pub fn both(&self) -> Vec<Anchor> {
        [&self.upper[..], &self.lower].concat()
    }

    /// Half way between the edges, at a station.
    pub fn middle(&self, station: usize, points: &[Vec3]) -> Vec3 {
        (self.upper[station].blend(points) + self.lower[station].blend(points)) / 2.0
    }

    pub fn width(&self, points: &[Vec3]) -> f32 {
        (self.middle(0, points) - self.middle(STATIONS - 1, points)).norm()
    }

    /// A value for each station, interpolated across the face.
    pub fn across<T>(&self, points: &[Vec3], x: f32, value: impl Fn(usize) -> T) -> T
    where
        T: std::ops::Mul<f32, Output = T> + std::ops::Add<Output = T>,
    {
        let next = (1..STATIONS - 1).find(|&station| self.middle(station, points).x > x).unwrap_or(STATIONS - 1);
        let [from, to] = [next - 1, next].map(|station| self.middle(station, points).x);
        let share = ((x - from) / (to - from).max(1e-3)).clamp(0.0, 1.0);
        value(next - 1) * (1.0 - share) + value(next) * share
    }
}

/// The gap in the `skin` near `guess`, through which an eyeball or a socket shows.
pub fn eye(skin: &View, eyeballs: &View, guess: [f32; 2]) -> Option<Opening> {
    const REACH: f32 = 15.0;
    let is_open = |x: f32, y: f32| {
        let rim = |sign: f32| (1..=7).map(|step| skin.height(x, y + sign * 2.0 * step as f32)).fold(f32::MIN, f32::max);
        skin.height(x, y) < eyeballs.height(x, y).max(rim(1.0).min(rim(-1.0)) - 8.0)
    };
    let near = (-14..=14).flat_map(|dy| (-6..=6).map(move |dx| [guess[0] + dx as f32, guess[1] + dy as f32]));
    let seed = best_by(near.filter(|&[x, y]| is_open(x, y)), |[x, y]| -(x - guess[0]).hypot(y - guess[1]))?;
    let span = |x: f32, y: f32| {
        let y = [0.0, 0.5, -0.5, 1.0, -1.0].into_iter().map(|shift| y + shift).find(|&y| is_open(x, y))?;
        let [top, bottom] = [2.0, -2.0].map(|sign| skin.steps(y, y + sign * REACH).find(|&y| !is_open(x, y)));
        top.zip(bottom).map(|(top, bottom)| (x, top, bottom))
    };
    let sideways = |sign: f32| {
        let onward = |&(x, top, bottom): &(f32, f32, f32)| {
            span(x + sign * skin.pitch, (top + bottom) / 2.0).filter(|_| (x - seed[0]).abs() < 45.0)
        };
        std::iter::successors(span(seed[0], seed[1]), onward).collect::<Vec<_>>()
    };
    let spans: Vec<_> = sideways(-1.0).into_iter().rev().chain(sideways(1.0).into_iter().skip(1)).collect();
    // The eyeball goes out of sight before the lids meet, so they are followed on into the corners.
    let trimmed = (1.0 / skin.pitch) as usize;
    let spans = spans.get(trimmed..spans.len().checked_sub(trimmed)?)?;
    let wedge = |&(x, top, bottom): &(f32, f32, f32), sign: f32| {
        let steps = ((0.8 * (top - bottom)).clamp(1.2, 4.0) / skin.pitch) as usize;
        (1..steps).map(move |step| {
            let closing = 0.5 * (top - bottom) * step as f32 / steps as f32;
            (x + sign * step as f32 * skin.pitch, top - closing, bottom + closing)
        })
    };
    let spans: Vec<_> =
        wedge(spans.first()?, -1.0).rev().chain(spans.iter().copied()).chain(wedge(spans.last()?, 1.0)).collect();
    // A lid's margin is a shelf, and it is the front of that which meets the other lid's.
    let margin =
        |x: f32, y: f32, sign: f32| best_by(skin.column(x, y, y + sign * 1.5), |hit| 0.3 * hit.at.z - sign * hit.at.y);
    let columns: Vec<[Hit; 2]> =
        spans.iter().filter_map(|&(x, top, bottom)| Some([margin(x, top, 1.0)?, margin(x, bottom, -1.0)?])).collect();
    let end =
        |&(x, top, bottom): &(f32, f32, f32), sign: f32| skin.at(x + sign * 2.0 * skin.pitch, (top + bottom) / 2.0);
    let corners = [end(spans.first()?, -1.0)?, end(spans.last()?, 1.0)?];
    (columns.len() as f32 * skin.pitch > 8.0).then(|| Opening::of_columns(&columns, corners))
}

/// The lips between two heights: neighbours in the picture that are far apart over the skin. `reach` is
/// each point's distance from between the eyes.
pub fn mouth(skin: &View, reach: &[f32], [top, bottom]: [f32; 2]) -> Option<Opening> {
    let detour = |[upper, lower]: &[Hit; 2]| {
        lower.anchor.blend_scalar(reach) - upper.anchor.blend_scalar(reach) - 1.15 * (upper.at - lower.at).norm()
    };
    let cut = |x: f32, top: f32, bottom: f32| {
        let edges = skin.column(x, top, bottom).filter_map(|upper| {
            let below = upper.at.y - skin.pitch;
            let lower = skin.column(x, below, below - 25.0).find(|lower| lower.at.z > upper.at.z - 12.0)?;
            Some([upper, lower]).filter(|edges| detour(edges) > 0.6)
        });
        // Further down, the same test finds whatever shows inside the mouth.
        edges.reduce(|first, later| if detour(&later) > 2.0 * detour(&first) + 3.0 { later } else { first })
    };
    let middle = cut(0.0, top, bottom).filter(|edges| detour(edges) > 8.0)?;
    let sideways = |sign: f32| {
        let onward = |[upper, _]: &[Hit; 2]| {
            let next =
                |skip: u8| cut(upper.at.x + sign * f32::from(skip) * skin.pitch, upper.at.y + 2.0, upper.at.y - 2.0);
            (1..4).filter_map(next).find(|[next, _]| (next.at.z - upper.at.z).abs() < 10.0)
        };
        std::iter::successors(Some(middle), onward).take((90.0 / skin.pitch) as usize).collect::<Vec<_>>()
    };
    // Teeth that are one piece with the skin may show between the lips. The lower lip then starts below them, in front.
    let past_teeth = |[upper, lower]: [Hit; 2]| {
        let below: Vec<Hit> = skin.column(lower.at.x, lower.at.y, lower.at.y - 5.0).collect();
        let is_upright = |hit: &Hit| {
            let [a, b, c] = skin.corners(hit);
            (b - a).cross(&(c - a)).normalize().z > 0.7
        };
        let is_step = |pair: &&[Hit]| pair[1].at.z > pair[0].at.z + 2.0 && is_upright(&pair[0]);
        [upper, below.windows(2).rfind(is_step).map_or(lower, |pair| pair[1])]
    };
    let columns: Vec<_> =
        sideways(-1.0).into_iter().rev().chain(sideways(1.0).into_iter().skip(1)).map(past_teeth).collect();
    let end = |[upper, lower]: &[Hit; 2], sign: f32| {
        skin.at(upper.at.x + sign * 2.0 * skin.pitch, (upper.at.y + lower.at.y) / 2.0)
    };
    let corners = [end(columns.first()?, -1.0)?, end(columns.last()?, 1.0)?];
    (corners[0].at.x < -6.0 && corners[1].at.x > 6.0).then(|| Opening::of_columns(&columns, corners))
}

/// The groove between lips that are one surface, as in a scan.
pub fn groove(skin: &View, [top, bottom]: [f32; 2]) -> Option<Opening> {
    let depth = |hit: &Hit| {
        ((skin.height(hit.at.x, hit.at.y + 3.0) + skin.height(hit.at.x, hit.at.y - 3.0)) / 2.0 - hit.at.z).min(9.0)
    };
    let middle = best_by(skin.column(0.0, top, bottom), depth).filter(|hit| depth(hit) > 0.5)?;
    let sideways = |sign: f32| {
        let onward = |hit: &Hit| {
            let next = best_by(skin.column(hit.at.x + sign * 0.5, hit.at.y + 0.5, hit.at.y - 0.5), depth)?;
            (next.at.x.abs() < 15.0 || (next.at.x.abs() < 30.0 && depth(&next) > 0.25 * depth(&middle))).then_some(next)
        };
        std::iter::successors(Some(middle), onward).take(80).collect::<Vec<_>>()
    };
    let columns: Vec<_> = sideways(-1.0).into_iter().rev().chain(sideways(1.0)).map(|hit| [hit; 2]).collect();
    Some(Opening::of_columns(&columns, [columns[0][0], columns[columns.len() - 1][0]]))
}

/// The outline of an average eye, where the mesh shows none.
pub fn drawn_eye(skin: &View, [x, y]: [f32; 2]) -> Option<Opening> {
    let column = |step: i32| {
        let (across, lift) = (x + step as f32 / 2.0, 4.0 * (1.0 - (step as f32 / 26.0).powi(2)));
        Some([skin.at(across, y + lift)?, skin.at(across, y - lift)?])
    };
    let columns: Vec<[Hit; 2]> = (-26..=26).map(column).collect::<Option<_>>()?;
    Some(Opening::of_columns(&columns, [columns[0][0], columns[52][0]]))
}
