//! The teeth.

options! {
    /// Measuring the gap between the rows of teeth, along lines from one lip to the other.
    TeethOptions {
        /// A rig's incisors are within this of where its lips meet.
        behind_lips_mm: f32 = 22.0,
        /// Enamel is brighter than the lips, and this share of the way from their colour to white. A lit tongue is not.
        paler: f32 = 0.42,
        /// The picture has no colour if the lips' green over their red is above this.
        grey: f32 = 0.95,
        /// Enamel is then this many times as bright as they are.
        brightness_in_grey: f32 = 1.15,
        /// A row may be a glint up to the first of these heights, and is plain from the second.
        rows_mm: [f32; 2] = [0.75, 2.0],
        /// Unbroken enamel may be one row up to the first, and is both from the second.
        wall_mm: [f32; 2] = [8.5, 11.5],
        /// Both rows together are no higher than this.
        most_enamel_mm: f32 = 20.0,
        /// Up to the first of these, a stretch without enamel may be gum. From the second, it belies a narrower gap.
        gum_mm: [f32; 2] = [5.0, 8.0],
        /// A jaw drops this far before its teeth part.
        overbite_mm: f32 = 2.0,
        /// Gaps that differ by this do not bear each other out.
        agreement_mm: f32 = 4.0,
        /// The mean sureness of the lines from which they start to count, and from which they count in full.
        sureness: [f32; 2] = [0.3, 0.8],
    }
}
