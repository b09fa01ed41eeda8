//! Which of a [`Face`](crate::Face)'s points lie where. Left and right are the actor's own.

/// The two edges of an opening, from corner to corner. Points at one index lie opposite each other,
/// and both rows hold the corners.
#[derive(Debug, Clone, Copy)]
pub struct Rows<const N: usize> {
    pub upper: [usize; N],
    pub lower: [usize; N],
}

/// From the outer corner to the inner.
pub const LEFT_LIDS: Rows<9> =
    Rows { upper: [263, 466, 388, 387, 386, 385, 384, 398, 362], lower: [263, 249, 390, 373, 374, 380, 381, 382, 362] };
/// From the outer corner to the inner.
pub const RIGHT_LIDS: Rows<9> =
    Rows { upper: [33, 246, 161, 160, 159, 158, 157, 173, 133], lower: [33, 7, 163, 144, 145, 153, 154, 155, 133] };

/// The centre, then the rim towards the actor's left, top, right and bottom.
pub const LEFT_IRIS: [usize; 5] = [473, 474, 475, 476, 477];
/// The centre, then the rim towards the actor's left, top, right and bottom.
pub const RIGHT_IRIS: [usize; 5] = [468, 469, 470, 471, 472];

/// From the right corner to the left.
pub const INNER_LIPS: Rows<11> = Rows {
    upper: [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308],
    lower: [78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308],
};
/// From the right corner to the left.
pub const OUTER_LIPS: Rows<11> = Rows {
    upper: [61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291],
    lower: [61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291],
};

/// From the temple to the nose. A brow's rows share no corners.
pub const LEFT_BROW: Rows<5> = Rows { upper: [300, 293, 334, 296, 336], lower: [276, 283, 282, 295, 285] };
/// From the temple to the nose. A brow's rows share no corners.
pub const RIGHT_BROW: Rows<5> = Rows { upper: [70, 63, 105, 66, 107], lower: [46, 53, 52, 65, 55] };

/// From the top of the forehead, down the left side to the chin and up the right.
pub const OUTLINE: [usize; 36] = [
    10, 338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377, 152, 148, 176, 149, 150,
    136, 172, 58, 132, 93, 234, 127, 162, 21, 54, 103, 67, 109,
];

/// The point at each of the 68 Multi-PIE landmarks.
pub const MULTI_PIE: [usize; 68] = [
    127, 234, 93, 132, 58, 136, 150, 176, 152, 400, 379, 365, 288, 361, 323, 454, 356, // jaw
    70, 63, 105, 66, 107, 336, 296, 334, 293, 300, // brows
    168, 197, 5, 4, 98, 97, 2, 326, 327, // nose
    33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380, // eyes
    61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91, 78, 81, 13, 311, 308, 402, 14, 178, // lips
];
