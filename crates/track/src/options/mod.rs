//! Every threshold of tracking, stage by stage.
//!
//! A `Skin` is made with one [`Options`], and each stage that works on that skin reads its own part.
//!
//! A name ends in its unit: `_mm` on a life-size face, `_mm2` for a cost in square millimetres, `_px` in pixels of the
//! scale that is being matched, `_rad`, `_deg` or `_percent`. Shares, confidences, activations and brightness run from
//! 0 to 1. Scale 0 is the finest, and each next one is half its size, up to 3.
//!
//! They are for code and are not checked, as a user's `Settings` are. Nor are they in a result's
//! fingerprint, so `REVISION` must rise when a default changes. What stays beside the code is
//! mathematics, the sizes of arrays, and the tiny terms that keep a division or an inverse finite.

/// Declares each struct with the default of every field beside it.
macro_rules! options {
    ($($(#[$about:meta])+ $name:ident { $($(#[$doc:meta])+ $field:ident: $kind:ty = $default:expr,)+ })+) => {$(
        $(#[$about])+
        #[derive(Debug, Clone, Copy, PartialEq)]
        pub struct $name {
            $($(#[$doc])+ pub $field: $kind,)+
        }

        impl $name {
            pub const DEFAULT: Self = Self { $($field: $default,)+ };
        }

        impl Default for $name {
            fn default() -> Self {
                Self::DEFAULT
            }
        }
    )+};
}

mod guided;
mod markers;
mod reference;
mod scan;
mod skin;
mod survey;
mod teeth;
mod tongue;
mod tracker;

pub use guided::*;
pub use markers::*;
pub use reference::*;
pub use scan::*;
pub use skin::*;
pub use survey::*;
pub use teeth::*;
pub use tongue::*;
pub use tracker::*;

options! {
    /// The thresholds of every stage, in about the order that they run.
    Options {
        /// Making the skin of a rig.
        skin: SkinOptions = SkinOptions::DEFAULT,
        /// Telling its face from the rest of it.
        exposure: ExposureOptions = ExposureOptions::DEFAULT,
        /// Spreading anchors over that.
        anchors: AnchorOptions = AnchorOptions::DEFAULT,
        /// Finding its eyeballs.
        eyeballs: EyeballOptions = EyeballOptions::DEFAULT,
        /// Finding the head in dense stereo or a cloud.
        locate: LocateOptions = LocateOptions::DEFAULT,
        /// Placing it exactly.
        register: RegisterOptions = RegisterOptions::DEFAULT,
        /// Settling the cameras on the reference frame.
        placing: PlacingOptions = PlacingOptions::DEFAULT,
        /// Judging that frame.
        reference: ReferenceOptions = ReferenceOptions::DEFAULT,
        /// Judging a face against the rig's form.
        misfit: MisfitOptions = MisfitOptions::DEFAULT,
        /// Fitting an expression to one stereo frame.
        shape: ShapeOptions = ShapeOptions::DEFAULT,
        /// Choosing a reference where there is no neutral frame.
        audition: AuditionOptions = AuditionOptions::DEFAULT,
        /// Testing whether a frame is at rest.
        repose: ReposeOptions = ReposeOptions::DEFAULT,
        /// Using another take's reference.
        borrow: BorrowOptions = BorrowOptions::DEFAULT,
        /// Redrawing a picture on the posed skin.
        drawing: DrawingOptions = DrawingOptions::DEFAULT,
        /// Matching one patch.
        patch: PatchOptions = PatchOptions::DEFAULT,
        /// Making a point of several cameras' matches.
        triangulate: TriangulateOptions = TriangulateOptions::DEFAULT,
        /// Following skin beyond the rig's reach.
        slack: SlackOptions = SlackOptions::DEFAULT,
        /// Carrying the rig to the points.
        fit: FitOptions = FitOptions::DEFAULT,
        /// Tracking by patches alone.
        tracker: TrackerOptions = TrackerOptions::DEFAULT,
        /// Measuring a blink.
        blink: BlinkOptions = BlinkOptions::DEFAULT,
        /// Noticing a camera that has turned.
        turn: TurnOptions = TurnOptions::DEFAULT,
        /// Measuring the teeth.
        teeth: TeethOptions = TeethOptions::DEFAULT,
        /// Finding the tongue.
        tongue: TongueOptions = TongueOptions::DEFAULT,
        /// Measuring a face that has no rig.
        survey: SurveyOptions = SurveyOptions::DEFAULT,
        /// Finding its outline.
        outline: OutlineOptions = OutlineOptions::DEFAULT,
        /// Finding irises and the lids' edges.
        eyes: EyeOptions = EyeOptions::DEFAULT,
        /// Tracking that the landmark network guides.
        guided: GuidedOptions = GuidedOptions::DEFAULT,
        /// Markers and registered meshes.
        markers: MarkerOptions = MarkerOptions::DEFAULT,
        /// Making a cloud of a scan.
        cloud: CloudOptions = CloudOptions::DEFAULT,
        /// Tracking through clouds.
        scan: ScanOptions = ScanOptions::DEFAULT,
    }
}
