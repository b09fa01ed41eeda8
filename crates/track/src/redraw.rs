use std::ops::Range;

use mimetic_core::filter::detail;
use mimetic_core::simd::{LANES, Wide};
use mimetic_core::{Image, Vec3, to_level, with_wide};
use mimetic_render::{Facets, Raster, TILE, Tile};
use rayon::prelude::*;

use crate::Pyramid;
use crate::pyramid::{SCALES, halvings};
use crate::stage::{Posed, Stage};
use crate::texture::{Paint, Texture};

/// So many are drawn and shaded at a time, which keeps them in a core's own cache.
const BAND_PIXELS: usize = 20_000;

/// What a camera would see if the posed skin were right, at one scale.
pub(crate) struct Drawing {
    /// Its first pixel in the picture.
    pub origin: [usize; 2],
    pub detail: Image,
    /// How far to trust each pixel: positive on the skin, and negative on a loose part.
    pub trust: Image,
}

/// A texture painted on the posed skin. Whatever is not skin is taken from the picture, so that it
/// cannot disagree with it.
pub(crate) struct Painting {
    pub brightness: Image,
    pub trust: Image,
    /// Whether each anchor is in view.
    pub visible: Vec<bool>,
    /// Its first pixel in the picture. It covers only the skin and a margin.
    pub origin: [usize; 2],
}

impl Painting {
    /// At its own scale and the next smaller ones, `count` in all.
    pub fn into_drawings(self, count: usize) -> Vec<Drawing> {
        let (brightness, trust) = rayon::join(|| halvings(self.brightness, count), || halvings(self.trust, count));
        let drawing = |(scale, (brightness, trust)): (usize, (Image, Image))| Drawing {
            origin: self.origin.map(|at| at >> scale),
            detail: detail(&brightness),
            trust,
        };
        brightness.into_par_iter().zip(trust).enumerate().map(drawing).collect()
    }
}

/// What the rasteriser blends of a vertex: its pixel in the texture, its trust, and its stand-in.
pub(crate) fn corner(paint: &Paint, loose: bool, scale: usize, unseen_trust: f32) -> [f32; 4] {
    let ([x, y], trust) = (paint.pixel.map(|at| to_level(at, scale)), if paint.seen { 1.0 } else { unseen_trust });
    [x, y, if loose { -trust } else { trust }, paint.stand_in]
}

/// A mesh of [`corner`]s, painted from `source` over what is `behind` it. Also gives the trust in each pixel, and its
/// depth.
pub(crate) fn shaded(
    (screen, corners, triangles): (&[Vec3], &[[f32; 4]], &[[u32; 3]]),
    source: &Image,
    unseen_trust: f32,
    mut behind: Image,
) -> (Image, Image, Raster<0>) {
    let (width, height) = (behind.width, behind.height);
    let (facets, mut trust) = (Facets::new(screen, triangles, width, height), Image::filled(width, height, 0.0));
    let rows = (BAND_PIXELS / width.max(1)).next_multiple_of(TILE).max(TILE);
    let band = |(band, (brightness, trust)): (usize, (&mut [f32], &mut [f32]))| {
        let raster = Raster::band(&facets, corners, band * rows..height.min((band + 1) * rows));
        with_wide!(|zero| shade(zero, &raster, source, unseen_trust, brightness, trust));
        raster.without_values()
    };
    let [brightness, trusts] = [&mut behind, &mut trust].map(|image| image.pixels.par_chunks_mut(rows * width.max(1)));
    let bands: Vec<_> = brightness.zip(trusts).enumerate().map(band).collect();
    (behind, trust, Raster::stacked(width, &bands))
}

pub(crate) fn repaint(
    stage: &Stage,
    view: usize,
    picture: &Pyramid,
    posed: &Posed,
    texture: &Texture,
    scale: usize,
) -> Painting {
    let (skin, unseen_trust) = (stage.skin, stage.options().drawing.unseen_trust);
    let corners: Vec<[f32; 4]> = texture
        .paint
        .iter()
        .zip(&skin.loose)
        .map(|(paint, &loose)| corner(paint, loose, scale, unseen_trust))
        .collect();
    let (mut screen, whole) = (stage.screen(posed, view, scale), &picture.brightness[scale]);
    let [across, down] =
        [0, 1].map(|axis| extent(screen.iter().map(|point| point[axis]), [whole.width, whole.height][axis]));
    let origin = [across.start, down.start];
    screen.iter_mut().for_each(|point| *point -= Vec3::new(origin[0] as f32, origin[1] as f32, 0.0));
    let behind = whole.cropped(across, down);
    let (mesh, source) = ((&screen[..], &corners[..], &skin.triangles[..]), &texture.picture.brightness[scale]);
    let (brightness, trust, raster) = shaded(mesh, source, unseen_trust, behind);
    Painting { origin, brightness, trust, visible: stage.anchors_in_view(posed, view, &screen, &raster) }
}

/// The pixels that cover `places` with room for a patch, starting where every scale has a pixel.
fn extent(places: impl Iterator<Item = f32>, length: usize) -> Range<usize> {
    const STEP: usize = 1 << (SCALES - 1);
    const ROOM: usize = 3 * STEP;
    let (least, most) = places.fold((f32::MAX, f32::MIN), |(least, most), at| {
        (if at < least { at } else { least }, if at > most { at } else { most })
    });
    let start = (least as usize).min(length).saturating_sub(ROOM) / STEP * STEP;
    start..((most as usize).clamp(start, length) + ROOM).next_multiple_of(STEP).min(length)
}

#[inline(always)]
fn shade<V: Wide>(
    zero: V,
    raster: &Raster<4>,
    source: &Image,
    unseen_trust: f32,
    brightness: &mut [f32],
    trust: &mut [f32],
) {
    let (nothing, width) = (zero.splat(f32::INFINITY), raster.width);
    let (unseen, gain) = (zero.splat(unseen_trust), zero.splat(1.0 / (1.0 - unseen_trust)));
    for top in (0..raster.height).step_by(TILE) {
        for (left, Tile { depth, values: [u, v, signed, stand_in] }) in (0..).step_by(TILE).zip(raster.tiles(top)) {
            let (depth, start) = (zero.with(*depth), top * width + left);
            let drawn = depth.lanes_below(nothing);
            if drawn == 0 {
                continue;
            }
            let (mut u, mut v) = (zero.with(*u), zero.with(*v));
            if drawn != u16::MAX {
                // Sampling is quick only where every lane is near the others.
                let lane = drawn.trailing_zeros() as usize % LANES;
                u = depth.if_below(nothing, u, zero.splat(u.to_array()[lane]));
                v = depth.if_below(nothing, v, zero.splat(v.to_array()[lane]));
            }
            let seen = (zero.with(*signed).max(zero - zero.with(*signed)) - unseen) * gain;
            let painted = zero.with(*stand_in).towards(source.sample_wide(u, v), seen).to_array();
            if drawn == u16::MAX && left + TILE <= width && top + TILE <= raster.height {
                for row in 0..TILE {
                    brightness[start + row * width..][..TILE].copy_from_slice(&painted[row * TILE..][..TILE]);
                    trust[start + row * width..][..TILE].copy_from_slice(&signed[row * TILE..][..TILE]);
                }
                continue;
            }
            for lane in (0..LANES).filter(|lane| drawn >> lane & 1 == 1) {
                let (x, y) = (left + lane % TILE, top + lane / TILE);
                if x < width && y < raster.height {
                    (brightness[y * width + x], trust[y * width + x]) = (painted[lane], signed[lane]);
                }
            }
        }
    }
}
