//! Buffer views that meshoptimizer compressed.

use meshopt::ffi;
use mimetic_core::Result;
use serde_json::Value;

use super::accessor::damaged;

pub const NAMES: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];
/// No codec does better than this, so a greater claim is a lie, and gets no memory.
const BEST_RATIO: usize = 1100;

pub fn extension(holder: &Value) -> Option<&Value> {
    NAMES.iter().find_map(|name| holder["extensions"].get(name))
}

pub fn decode(view: &Value, packed: &[u8]) -> Result<Vec<u8>> {
    let number = |key: &str| view[key].as_u64().unwrap_or(0) as usize;
    let (count, stride) = (number("count"), number("byteStride"));
    let broken = || damaged("its meshopt data does not decode");
    // The library aborts on any size outside these.
    let whole_words = stride % 4 == 0 && (4..=256).contains(&stride);
    let codec = match (view["mode"].as_str(), stride) {
        (Some("ATTRIBUTES"), _) if whole_words => ffi::meshopt_decodeVertexBuffer,
        (Some("TRIANGLES"), 2 | 4) if count % 3 == 0 => ffi::meshopt_decodeIndexBuffer,
        (Some("INDICES"), 2 | 4) => ffi::meshopt_decodeIndexSequence,
        _ => return Err(broken()),
    };
    let filter: Option<unsafe extern "C" fn(_, _, _)> = match (view["filter"].as_str().unwrap_or("NONE"), stride) {
        ("NONE", _) => None,
        ("OCTAHEDRAL", 4 | 8) => Some(ffi::meshopt_decodeFilterOct),
        ("COLOR", 4 | 8) => Some(ffi::meshopt_decodeFilterColor),
        ("QUATERNION", 8) => Some(ffi::meshopt_decodeFilterQuat),
        ("EXPONENTIAL", _) if whole_words => Some(ffi::meshopt_decodeFilterExp),
        _ => return Err(broken()),
    };
    let length = count.checked_mul(stride).filter(|length| length / BEST_RATIO <= packed.len()).ok_or_else(broken)?;
    let mut words = vec![0u32; length.div_ceil(4)];
    // SAFETY: `words` is aligned and holds `count` elements of `stride` bytes, and the codecs read no
    // further than the length that they are given.
    if unsafe { codec(words.as_mut_ptr().cast(), count, stride, packed.as_ptr(), packed.len()) } != 0 {
        return Err(broken());
    }
    if let Some(filter) = filter {
        // SAFETY: the same elements, changed in place.
        unsafe { filter(words.as_mut_ptr().cast(), count, stride) };
    }
    Ok(bytemuck::cast_slice(&words)[..length].to_vec())
}
