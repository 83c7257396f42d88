//! Areas without noise, which a denoiser would only tint.

/// The side of the smallest square that is unlikely to be even by chance.
const SIDE: usize = 5;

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_squares_of_one_key_count() {
        let picture = [
            "aaaaaabbbb.....",
            "aaaaaabbbb.....",
            "aaaaaabbbb.....",
            "aaaaaabbbb.....",
            "aaaaaabbbb.....",
            "ccccccbbbb.....",
        ]
        .concat();
        let flat = areas([15, 6], |index| Some(picture.as_bytes()[index]).filter(|&c| c != b'.'));
        assert_eq!(flat, Vec::from_iter(picture.chars().map(|c| c == 'a')));
    }
}
