//! Areas without noise, which a denoiser would only tint.

/// The side of the smallest square that is unlikely to be even by chance.
const SIDE: usize = 13;

/// For each pixel, whether it lies in some square of pixels that all have the same key.
///
/// This is a morphological opening, so an even area counts right up to its outline.
pub(crate) fn areas<K: PartialEq>(
    [width, height]: [usize; 2],
    key: impl Fn(usize) -> Option<K>,
) -> Vec<bool> {
    let mut flat = vec![false; width * height];
    // For each column, the number of rows up to this one that end there in a long run of its key.
    let mut rows = vec![0; width];
    for y in 0..height {
        let mut run = 0;
        for (x, rows) in rows.iter_mut().enumerate() {
            let (index, own) = (y * width + x, key(y * width + x));
            let matches = |other| own.is_some() && own == key(other);
            run = if x > 0 && matches(index - 1) { run + 1 } else { 1 };
            *rows = match run {
                ..SIDE => 0,
                _ if y > 0 && matches(index - width) => *rows + 1,
                _ => 1,
            };
            if *rows >= SIDE {
                (0..SIDE).for_each(|up| flat[index - up * width + 1 - SIDE..][..SIDE].fill(true));
            }
        }
    }
    flat
}

/// Whether a pixel and all its neighbours are set.
pub(crate) fn is_inside(mask: &[bool], [width, height]: [usize; 2], index: usize) -> bool {
    let around = |at: usize, end: usize| at.saturating_sub(1)..end.min(at + 2);
    around(index / width, height).all(|y| around(index % width, width).all(|x| mask[y * width + x]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_squares_of_one_key_count() {
        // Beside an area that is large enough: one too low, one too narrow, and one without a key.
        let size = [3 * SIDE, 2 * SIDE - 1];
        let key = |index: usize| match (index % size[0], index / size[0]) {
            (..=SIDE, y) => Some(y / SIDE),
            (x, _) => (x < 2 * SIDE).then_some(2),
        };
        let flat = areas(size, key);
        assert!(flat.iter().enumerate().all(|(index, &is)| is == (key(index) == Some(0))));
        assert!(is_inside(&flat, size, SIDE - 1) && !is_inside(&flat, size, SIDE));
    }
}
