use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Good,
    Check,
    Poor,
}

/// One kind of trouble, and where it is.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Flag {
    /// A few words.
    pub label: String,
    pub meaning: String,
    /// What it says of those frames; `Good` is only worth knowing.
    pub verdict: Verdict,
    /// Each one's first and last frame.
    pub ranges: Vec<[usize; 2]>,
}

impl Flag {
    pub fn holds(&self, frame: usize) -> bool {
        let next = self.ranges.partition_point(|[_, last]| *last < frame);
        self.ranges.get(next).is_some_and(|[first, _]| *first <= frame)
    }
}
