//! The tongue.

options! {
    /// Finding a surface that comes out from between the lips. Heights are forward of the solved skin.
    TongueOptions {
        /// It cannot come through lips that are nowhere further apart than this.
        least_gap_mm: f32 = 4.0,
        /// The opening reaches this far beyond the outermost places where the lips' gap is known.
        corner_mm: f32 = 9.0,
        /// It is looked for this far beyond the opening: sideways, and up and down.
        around_mm: [f32; 2] = [16.0, 24.0],
        /// Pictures are halved until a pixel is at least this big.
        pixel_mm: f64 = 0.6,
        /// The heights that are tried, from behind the teeth,
        heights_mm: [f32; 2] = [-14.0, 38.0],
        /// in these steps.
        step_mm: f32 = 2.0,
        /// The brightness of the pictures' noise.
        noise: f32 = 0.0015,
        /// A tongue that is out has at least this share of the skin's brightness. In the mouth's dark, the edges of
        /// the teeth and the lips match each other falsely.
        least_light: f32 = 0.35,
        /// Two views agree on a place if their correlation there is this high. A tongue begins at such a place,
        sure: f32 = 0.55,
        /// and goes on over those that reach this.
        fair: f32 = 0.4,
        /// It is at least this high,
        least_height_mm: f32 = 3.0,
        /// and has no step between neighbouring places that is higher than this.
        most_step_mm: f32 = 4.0,
        /// Its activation is 0 up to the first of these areas, and 1 from the second.
        areas_mm2: [f32; 2] = [100.0, 480.0],
        /// A lip's edge can match itself at a false height, but only in a strip that is thinner than this.
        least_thickness_mm: f32 = 5.0,
        /// It hides the skin this far around it,
        shadow_mm: f32 = 3.0,
        /// and further by this share of its height.
        shadow_share: f32 = 0.3,
        /// Its parts below this share of its greatest height hide nothing. They may be a chin that juts out.
        hiding_share: f32 = 0.45,
    }
}
