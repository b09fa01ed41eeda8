//! What a VRM file says of its face.

/// Joints and shapes are the scene's.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Avatar {
    /// Under VRM 1.0's names, where they are presets.
    pub expressions: Vec<Expression>,
    pub neck: Option<usize>,
    pub head: Option<usize>,
    /// The right one first. An avatar that looks about by expressions has none.
    pub eyes: [Option<usize>; 2],
    /// For a look inwards, outwards, down and up: the most degrees of gaze, and the degrees or the weight that shows it.
    pub ranges: [[f64; 2]; 4],
    /// Whether it faces -Z, as in VRM 0.x.
    pub faces_back: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Expression {
    pub name: String,
    /// Each with its weight when the expression is whole.
    pub shapes: Vec<(usize, f64)>,
    /// Whether it is only ever 0 or 1.
    pub is_binary: bool,
    /// Whether it holds back the blink, the gaze or the mouth while it shows.
    pub overrides: bool,
}

impl Expression {
    /// VRM 1.0's presets, each with its name in 0.x.
    pub const PRESETS: [[&str; 2]; 18] = [
        ["aa", "a"],
        ["ih", "i"],
        ["ou", "u"],
        ["ee", "e"],
        ["oh", "o"],
        ["blink", "blink"],
        ["blinkLeft", "blink_l"],
        ["blinkRight", "blink_r"],
        ["happy", "joy"],
        ["angry", "angry"],
        ["sad", "sorrow"],
        ["relaxed", "fun"],
        ["surprised", "surprised"],
        ["neutral", "neutral"],
        ["lookUp", "lookup"],
        ["lookDown", "lookdown"],
        ["lookLeft", "lookleft"],
        ["lookRight", "lookright"],
    ];

    /// Those that a player sets from the direction of gaze.
    pub const LOOKS: [&str; 4] = ["lookLeft", "lookRight", "lookDown", "lookUp"];
}
