//! From the reference to each frame's points.

options! {
    /// Which skin is drawn, and how far it is trusted.
    DrawingOptions {
        /// The cosine of the steepest slant at which skin is matched.
        least_facing: f64 = 0.15,
        /// An anchor this far behind the nearest surface still shows.
        anchor_slack_mm: f32 = 0.4,
        /// A vertex this far behind it still takes its paint from the picture.
        paint_slack_mm: f32 = 0.5,
        /// An eyeball takes none this near to a lid, whose shadow and blurred edge lie there.
        lid_shadow_px: f32 = 2.0,
        /// How far a stand-in brightness is trusted, against 1 for skin that the texture shows.
        unseen_trust: f32 = 0.3,
    }

    /// The search for one patch, and the belief in what it finds. Likeness is a correlation.
    PatchOptions {
        /// Lucas-Kanade steps.
        most_steps: usize = 5,
        /// No step is longer than this.
        longest_step_px: f32 = 1.0,
        /// A step whose square is below this is the last.
        settled_px2: f32 = 0.004,
        /// The share of a patch's squared slopes that holds a step back along an edge.
        damping: f32 = 0.03,
        /// A step is lengthened as the likeness falls, down to this.
        least_gain: f32 = 0.6,
        /// Pixels that it takes to make one independent measurement.
        pixels_per_sample: f32 = 6.0,
        /// With a lower mean square of detail than this, a patch is blank.
        least_energy: f32 = 1e-3,
        /// The likeness that large unrelated patches reach by chance.
        chance: f32 = 0.15,
        /// Small ones add this, over the root of their independent measurements.
        chance_of_one_sample: f32 = 0.9,
        /// The most that is put down to chance.
        most_chance: f32 = 0.7,
        /// A match is believed in full from this much likeness beyond chance.
        convincing: f32 = 0.2,
        /// Its noise is this less its squared likeness, so even a perfect one has some.
        noise_ceiling: f32 = 1.05,
        /// On faint skin a wider patch helps. It sees the same pixels as the fine one, so it counts for this share.
        wider_share: f64 = 0.5,
    }

    /// How cameras agree on a point. Each caller gives its own tolerance.
    TriangulateOptions {
        /// Sightings that miss each other by this sum of squared standard deviations agree a quarter as well, and
        /// beyond it one of three or more is outvoted.
        discord: f64 = 8.0,
        /// The weight of the guess, against 1 for a point that is known to the tolerance.
        guess_weight: f64 = 0.01,
        /// In a vote, the guess's variance in squared tolerances.
        guess_variance: f64 = 4.0,
        /// A camera saw a point well from this confidence on.
        well_seen: f32 = 0.2,
        /// One that saw no more than this much of what the best did was hidden or outvoted.
        hidden_percent: usize = 20,
    }

    /// What a coarse scale passes on to the next.
    SlackOptions {
        /// Neighbours are chosen from this many times as many of the nearest anchors.
        candidates_per_neighbour: usize = 3,
        /// The confidence that the fit itself has among them.
        fit_confidence: f64 = 0.15,
        /// A miss within this is no sign of anything.
        noise_px: f64 = 2.5,
    }

    /// What holds the rig in every small fit, where the points say nothing.
    FitOptions {
        /// A radian of the head's turn from where it was expected costs as a miss of this does.
        turn_gain_mm: f64 = 0.3,
        /// A millimetre of its shift does.
        shift_gain_mm: f64 = 0.005,
        /// A muscle that must stay at rest does, at full activation.
        idle_gain_mm: f64 = 10.0,
    }

    /// Following a face by patches, and finding it again.
    TrackerOptions {
        /// The share of its last step that the face is expected to take again.
        momentum: f64 = 0.6,
        /// Skin found within this of where it was drawn is not drawn again.
        settled_px: f64 = 4.0,
        /// The most times that a frame is.
        most_redraws: usize = 4,
        /// Skin that was this near needs only the finest scales,
        near_px: f64 = 6.0,
        /// which are so many.
        near_scales: usize = 2,
        /// No point counts as better known than this.
        point_tolerance_px: f64 = 0.6,
        /// In the fit, a miss beyond this starts to count as a mistake.
        fit_tolerance_px: f64 = 1.2,
        /// At the finest scale, the cost of a muscle one whole activation from where it was expected.
        stiffness_mm2: f64 = 0.002,
        /// The same at the others, in square pixels.
        coarse_stiffness_px2: f64 = 0.01,
        /// The cost of a muscle at full activation, which lets those that nothing measures relax.
        effort_mm2: f64 = 0.0005,
        /// Below this mean confidence, the matches are chance.
        lost_below: f32 = 0.1,
        /// Below this share of the usual confidence, the head may have jumped.
        doubtful_below: f32 = 0.6,
        /// The usual confidence before any frame has been seen.
        first_confidence: f32 = 0.5,
        /// The share of the way that it moves towards each frame's.
        adaptation: f32 = 0.1,
        /// Searching dense stereo is slow, so a hidden face is looked for only every so many frames.
        search_every: usize = 6,
    }

    /// Measuring a blink by drawing the eye.
    BlinkOptions {
        /// Skin is drawn this many of the eyeball's radii from the pupil,
        reach: f32 = 1.7,
        /// and compared this many to either side.
        window: f32 = 1.05,
        /// A muscle that moves the lid less than this is no blink.
        least_travel_mm: f32 = 3.0,
        /// Skin that travels this share of the lid's way goes with its edge,
        edge_share: f32 = 0.4,
        /// and up to this share it stays behind.
        around_share: f32 = 0.1,
        /// Unless that skin is matched with this mean confidence, a hand may be over the eye.
        least_confidence: f32 = 0.08,
        /// The changes of activation that are tried, in turn.
        steps: &'static [f64] = &[0.15, 0.05],
        /// A step must take this share off the unlikeness.
        least_gain: f64 = 0.003,
        /// The marks' blink counts for nothing up to the first of these, and stands from the second.
        shut_by_marks: [f32; 2] = [0.6, 0.9],
        /// Patches serve until the lid is down by the first of these shares of a blink, and not at all from the second.
        /// A wider eye shows eyeball that the reference lacks, so it cannot be drawn.
        lowerings: [f32; 2] = [0.03, 0.12],
    }

    /// The fit of one camera's turn to tracked points.
    TurnOptions {
        /// Matches count from this confidence on.
        least_confidence: f32 = 0.1,
        /// It takes so many in that camera, and so many in the others.
        least_points: usize = 30,
        /// Rounds of weighing them anew.
        rounds: usize = 5,
        /// A rig's errors run in patches: all the matches hold about this many independent ones.
        independent_errors: f64 = 60.0,
        /// The least that a point is wrong by.
        least_error_mm: f64 = 0.03,
        /// A match that misses by this many squared usual errors counts half.
        outlying: f64 = 4.0,
        /// How far a head is expected to move in a frame.
        head_step_mm: f64 = 0.5,
    }
}
