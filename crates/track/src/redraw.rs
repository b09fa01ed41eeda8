use std::ops::Range;

use mimetic_core::filter::detail;
use mimetic_core::simd::{LANES, Wide};
use mimetic_core::{Anchor, Image, to_level, with_wide};
use mimetic_render::Raster;

use crate::Pyramid;
use crate::pyramid::halvings;
use crate::stage::{Posed, Stage};
use crate::texture::{Paint, Texture};

/// How far a stand-in brightness is trusted, against 1 for skin that the texture shows.
const UNSEEN_TRUST: f32 = 0.3;
/// The cosine of the steepest slant at which skin is matched.
const LEAST_FACING: f64 = 0.15;

/// What a camera would see if the posed skin were right, at one scale.
pub(crate) struct Drawing {
    pub detail: Image,
    /// How far to trust each pixel: positive on the skin, and negative on a loose part.
    pub trust: Image,
}

/// Paints `texture` on the posed skin at each of `scales`, and says which anchors are in view.
///
/// Whatever is not skin is taken from `picture`, so that it cannot disagree with it.
pub(crate) fn redraw(
    stage: &Stage,
    view: usize,
    picture: &Pyramid,
    posed: &Posed,
    texture: &Texture,
    scales: Range<usize>,
) -> (Vec<Drawing>, Vec<bool>) {
    let (skin, scale) = (stage.skin, scales.start);
    let corner = |(paint, &loose): (&Paint, &bool)| {
        let trust = if paint.seen { 1.0 } else { UNSEEN_TRUST };
        [
            to_level(paint.pixel[0], scale),
            to_level(paint.pixel[1], scale),
            if loose { -trust } else { trust },
            paint.stand_in,
        ]
    };
    let corners: Vec<[f32; 4]> = texture.paint.iter().zip(&skin.loose).map(corner).collect();
    let (screen, mut brightness) =
        (stage.screen(posed, view, scale), picture.brightness[scale].clone());
    let raster =
        Raster::draw(&screen, &corners, &skin.triangles, brightness.width, brightness.height);
    let mut trust = Image::filled(brightness.width, brightness.height, 0.0);
    with_wide!(|zero| shade(
        zero,
        &raster,
        &texture.picture.brightness[scale],
        &mut brightness,
        &mut trust
    ));

    let eye = stage.cameras[view].position();
    let visible = |(index, anchor): (usize, &Anchor)| {
        let towards = eye - posed.points[index];
        posed.normals[index].dot(&towards) > LEAST_FACING * towards.norm()
            && raster.shows(&anchor.blend(&screen), 0.4)
    };
    let drawings =
        halvings(brightness, scales.len()).into_iter().zip(halvings(trust, scales.len()));
    (
        drawings
            .map(|(brightness, trust)| Drawing { detail: detail(&brightness), trust })
            .collect(),
        skin.local_anchors.iter().enumerate().map(visible).collect(),
    )
}

#[inline(always)]
fn shade<V: Wide>(
    zero: V,
    raster: &Raster<4>,
    source: &Image,
    brightness: &mut Image,
    trust: &mut Image,
) {
    let nothing = zero.splat(f32::INFINITY);
    for y in 0..raster.height {
        let outputs = brightness
            .row_mut(y)
            .as_chunks_mut::<LANES>()
            .0
            .iter_mut()
            .zip(trust.row_mut(y).as_chunks_mut().0);
        for ((brightness, trust), span) in outputs.zip(raster.row(y)) {
            let depth = zero.with(span.depth);
            if depth.any_below(nothing) {
                let [u, v, signed_trust, stand_in] = &span.values;
                let (signed, stand_in) = (zero.with(*signed_trust), zero.with(*stand_in));
                let seen = (signed.max(zero - signed) - zero.splat(UNSEEN_TRUST))
                    * zero.splat(1.0 / (1.0 - UNSEEN_TRUST));
                let painted =
                    stand_in + seen * (source.sample_wide(zero.with(*u), zero.with(*v)) - stand_in);
                *brightness = depth.if_below(nothing, painted, zero.with(*brightness)).to_array();
                *trust = *signed_trust;
            }
        }
    }
}
