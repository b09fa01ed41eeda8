//! Gauss-Newton's normal equations. Both the gradient and the curvature are half the cost's.

/// What the losses that start at one frame add. Unknowns past `size` belong to later frames.
#[derive(Debug, Clone)]
pub struct FrameNormal {
    size: usize,
    pub gradient: Vec<f64>,
    /// This frame's own unknowns: the lower triangle of a square, by rows.
    block: Vec<f64>,
    beyond: Vec<(usize, usize, f64)>,
}

impl FrameNormal {
    pub fn new(size: usize, span: usize) -> Self {
        Self { size, gradient: vec![0.0; size * span], block: vec![0.0; size * size], beyond: Vec::new() }
    }

    /// Entries above the diagonal are implied, and are ignored.
    #[inline]
    pub fn add(&mut self, row: usize, column: usize, value: f64) {
        if column > row {
        } else if row < self.size {
            self.block[row * self.size + column] += value;
        } else {
            self.beyond.push((row, column, value));
        }
    }

    /// To whichever of the two entries is not implied.
    #[inline(always)]
    pub fn add_between(&mut self, one: usize, other: usize, value: f64) {
        self.add(one.max(other), one.min(other), value);
    }

    /// One of this frame's own, in which the entries past the diagonal mean nothing.
    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.block[row * self.size..][..self.size]
    }

    /// Adds one that has only this frame's own unknowns.
    pub fn absorb(&mut self, other: &Self) {
        self.gradient.iter_mut().zip(&other.gradient).for_each(|(sum, part)| *sum += part);
        for (row, (sums, parts)) in self.block.chunks_mut(self.size).zip(other.block.chunks(self.size)).enumerate() {
            sums.iter_mut().zip(&parts[..=row]).for_each(|(sum, part)| *sum += part);
        }
    }
}

/// The equations of consecutive frames: a dense block for each, and sparse links between them.
#[derive(Debug, Clone)]
pub struct Normal {
    /// Unknowns to a frame.
    pub size: usize,
    pub gradient: Vec<f64>,
    blocks: Vec<Vec<f64>>,
    /// Row, earlier column and value. Repeats add up.
    pub links: Vec<(usize, usize, f64)>,
}

impl Normal {
    pub fn join(frames: Vec<FrameNormal>) -> Self {
        let size = frames[0].size;
        let mut gradient = vec![0.0; frames.len() * size];
        let (mut blocks, mut links) = (Vec::new(), Vec::new());
        for (index, frame) in frames.into_iter().enumerate() {
            let start = index * size;
            gradient[start..].iter_mut().zip(&frame.gradient).for_each(|(sum, part)| *sum += part);
            links.extend(frame.beyond.iter().map(|&(row, column, value)| (start + row, start + column, value)));
            blocks.push(frame.block);
        }
        links.retain(|&(row, column, value)| {
            let same_frame = row / size == column / size;
            if same_frame {
                blocks[row / size][row % size * size + column % size] += value;
            }
            !same_frame
        });
        Self { size, gradient, blocks, links }
    }

    /// A row within its own frame, up to and including the diagonal.
    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        let within = row % self.size;
        &self.blocks[row / self.size][within * self.size..][..=within]
    }

    pub fn times(&self, vector: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; vector.len()];
        for row in 0..vector.len() {
            let (diagonal, before) = self.row(row).split_last().expect("a row holds its diagonal");
            let start = row - before.len();
            product[row] += diagonal * vector[row] + crate::envelope::dot(before, &vector[start..row]);
            product[start..row].iter_mut().zip(before).for_each(|(sum, entry)| *sum += entry * vector[row]);
        }
        for &(row, column, value) in &self.links {
            product[row] += value * vector[column];
            product[column] += value * vector[row];
        }
        product
    }
}
