use mimetic_core::Result;
use mimetic_core::document::Node;

/// A response curve: pairs of input and output, joined by straight lines.
pub fn response(node: &Node) -> Result<Vec<[f64; 2]>> {
    let pairs: Option<Vec<[f64; 2]>> = node.items().iter().map(|pair| pair.numbers().ok()).collect();
    pairs.filter(|pairs| pairs.len() > 1 && pairs.is_sorted_by(|a, b| a[0] < b[0])).ok_or_else(|| {
        node.error(format!("`{}` needs two or more pairs, with rising inputs", node.key))
            .remedy("write it like [[0, 0], [0.5, 0.3], [1, 1]]")
    })
}
