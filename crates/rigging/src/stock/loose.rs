//! The pieces that are not skin.

use mimetic_core::Vec3;

pub struct Loose {
    pub vertices: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    /// Which of the piece's colours each vertex has.
    pub rows: Vec<usize>,
}

/// The triangles between rows and columns of vertices. A row may be a single vertex, given again and again.
pub fn grid([rows, columns]: [usize; 2], vertex: impl Fn(usize, usize) -> usize) -> Vec<[u32; 3]> {
    let cell = |(row, column): (usize, usize)| {
        let [a, b, c, d] = [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(down, on)| vertex(row + down, column + on) as u32);
        [[a, b, c], [a, c, d]]
    };
    let cells = (0..rows - 1).flat_map(|row| (0..columns - 1).map(move |column| (row, column)));
    cells.flat_map(cell).filter(|[a, b, c]| a != b && b != c && c != a).collect()
}
