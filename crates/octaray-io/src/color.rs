//! Vertex and face colours of PLY, OBJ and OFF, which are sRGB on a scale that the file seldom states.

use rayon::prelude::*;

use crate::{Attribute, Indexing};

/// Stands for a channel that the file does not give, which becomes 1 on any scale.
pub(crate) const ABSENT: f32 = f32::NAN;

/// RGBA from three or four numbers.
pub(crate) fn from_numbers(numbers: &[f64]) -> [f32; 4] {
    std::array::from_fn(|channel| numbers.get(channel).map_or(ABSENT, |&value| value as f32))
}

/// Makes colours linear. Without a `full` scale, they run to 255 if any is well above 1.
pub(crate) fn linearize(colors: &mut [[f32; 4]], full: Option<f32>) {
    let scale_of = |channels: std::ops::Range<usize>| {
        let bytes = || colors.iter().any(|color| color[channels.clone()].iter().any(|&c| c >= 2.0));
        full.unwrap_or_else(|| if bytes() { 255.0 } else { 1.0 })
    };
    let (color_scale, alpha_scale) = (scale_of(0..3), scale_of(3..4));
    let unit =
        |value: f32, scale: f32| if value.is_nan() { 1.0 } else { (value / scale).clamp(0.0, 1.0) };
    let exact = |value: f32| srgb_to_linear(unit(value, color_scale).into());
    let table: [f32; 256] = std::array::from_fn(|byte| exact(byte as f32));
    colors.par_iter_mut().with_min_len(1 << 14).for_each(|[r, g, b, alpha]| {
        for value in [r, g, b] {
            let byte = *value as u8;
            *value =
                if f32::from(byte) == *value { table[usize::from(byte)] } else { exact(*value) };
        }
        *alpha = unit(*alpha, alpha_scale);
    });
}

/// The linear value of an sRGB one from 0 to 1, by IEC 61966-2-1.
pub fn srgb_to_linear(value: f64) -> f32 {
    (if value <= 0.04045 { value / 12.92 } else { libm::pow((value + 0.055) / 1.055, 2.4) }) as f32
}

/// Picks between the colours of vertices and of triangles. MeshLab writes both, and fills the
/// unused one with a single colour.
pub(crate) fn choose(
    of_vertices: Vec<[f32; 4]>,
    of_triangles: Vec<[f32; 4]>,
) -> Option<Attribute<[f32; 4]>> {
    let varies = |colors: &[[f32; 4]]| colors.iter().any(|color| *color != colors[0]);
    if !of_triangles.is_empty()
        && !varies(&of_vertices)
        && (of_vertices.is_empty() || varies(&of_triangles))
    {
        return Some(Attribute { values: of_triangles, indexing: Indexing::PerTriangle });
    }
    (!of_vertices.is_empty()).then(|| Attribute::per_vertex(of_vertices))
}
