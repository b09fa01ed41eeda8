use std::ops::Range;

use mimetic_core::filter::detail;
use mimetic_core::simd::{LANES, Wide};
use mimetic_core::{Image, Vec3, to_level, with_wide};
use mimetic_render::Raster;

use crate::Pyramid;
use crate::pyramid::{SCALES, halvings};
use crate::stage::{Posed, Stage};
use crate::texture::{Paint, Texture};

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
        let scales = halvings(self.brightness, count).into_iter().zip(halvings(self.trust, count));
        scales
            .enumerate()
            .map(|(scale, (brightness, trust))| Drawing {
                origin: self.origin.map(|at| at >> scale),
                detail: detail(&brightness),
                trust,
            })
            .collect()
    }
}

/// What the rasteriser blends of a vertex: its pixel in the texture, its trust, and its stand-in.
pub(crate) fn corner(paint: &Paint, loose: bool, scale: usize, unseen_trust: f32) -> [f32; 4] {
    let ([x, y], trust) = (paint.pixel.map(|at| to_level(at, scale)), if paint.seen { 1.0 } else { unseen_trust });
    [x, y, if loose { -trust } else { trust }, paint.stand_in]
}

/// A raster of [`corner`]s, painted from `source` over what is `behind` it, and the trust in each pixel.
pub(crate) fn shaded(raster: &Raster<4>, source: &Image, unseen_trust: f32, mut behind: Image) -> (Image, Image) {
    let mut trust = Image::filled(behind.width, behind.height, 0.0);
    with_wide!(|zero| shade(zero, raster, source, unseen_trust, &mut behind, &mut trust));
    (behind, trust)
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
    let raster = Raster::draw(&screen, &corners, &skin.triangles, behind.width, behind.height);
    let (brightness, trust) = shaded(&raster, &texture.picture.brightness[scale], unseen_trust, behind);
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
    brightness: &mut Image,
    trust: &mut Image,
) {
    let nothing = zero.splat(f32::INFINITY);
    let (unseen, gain) = (zero.splat(unseen_trust), zero.splat(1.0 / (1.0 - unseen_trust)));
    for y in 0..raster.height {
        let outputs =
            brightness.row_mut(y).as_chunks_mut::<LANES>().0.iter_mut().zip(trust.row_mut(y).as_chunks_mut().0);
        for ((brightness, trust), span) in outputs.zip(raster.row(y)) {
            let depth = zero.with(span.depth);
            if depth.any_below(nothing) {
                let [u, v, signed_trust, stand_in] = &span.values;
                let (signed, stand_in) = (zero.with(*signed_trust), zero.with(*stand_in));
                let seen = (signed.max(zero - signed) - unseen) * gain;
                let painted = stand_in + seen * (source.sample_wide(zero.with(*u), zero.with(*v)) - stand_in);
                *brightness = depth.if_below(nothing, painted, zero.with(*brightness)).to_array();
                *trust = *signed_trust;
            }
        }
    }
}
