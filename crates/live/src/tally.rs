use std::fmt;
use std::time::Duration;

/// Delays are counted by the millisecond, up to so many.
const LONGEST: usize = 2000;

/// How a run has gone, in the same memory however long it is.
#[derive(Clone, Default)]
pub struct Tally {
    pub sent: usize,
    /// Those that came while another was still being solved.
    pub dropped: usize,
    /// Of those that were sent.
    pub faceless: usize,
    delays: Vec<usize>,
}

impl Tally {
    /// A `frame` was sent so long after it arrived.
    pub(crate) fn add(&mut self, frame: usize, delay: Duration, has_face: bool) {
        self.delays.resize(LONGEST + 1, 0);
        self.delays[(delay.as_millis() as usize).min(LONGEST)] += 1;
        (self.sent, self.faceless) = (self.sent + 1, self.faceless + usize::from(!has_face));
        self.dropped = (frame + 1).saturating_sub(self.sent);
    }

    /// The milliseconds from arrival to packet within which this share of the frames went.
    pub fn delay(&self, share: f64) -> usize {
        let mut within = 0;
        let is_enough = |count: &usize| {
            within += count;
            within as f64 >= share * self.sent as f64
        };
        self.delays.iter().position(is_enough).map_or(0, |whole| whole + 1)
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (Self { sent, dropped, faceless, .. }, [half, most]) = (self, [0.5, 0.95].map(|share| self.delay(share)));
        write!(out, "Sent {sent} frames, {faceless} of them with no face, and dropped {dropped}. ")?;
        write!(out, "Half went within {half} ms of arriving, and 95% within {most} ms.")
    }
}
