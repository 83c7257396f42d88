//! Places along a space-filling curve.

use glam::Vec3A;

/// The cells along each axis.
pub const CELLS: usize = 1024;

/// The Morton code of the nearest cell to a point whose coordinates are from 0 to `CELLS - 1`.
#[inline(always)]
pub fn code(point: Vec3A) -> u32 {
    // Adding 2^23 leaves a whole number in the low bits.
    let [x, y, z, _]: [u32; 4] = bytemuck::cast(point + 8_388_608.0);
    let [x, y, z] = [x, y, z].map(|cell| SPREAD_BITS[cell as usize % CELLS]);
    x << 2 | y << 1 | z
}

/// Each cell's number with two zeros between its bits.
static SPREAD_BITS: [u32; CELLS] = {
    let mut table = [0; CELLS];
    let mut cell = 1;
    while cell < table.len() {
        table[cell] = table[cell / 2] << 3 | cell as u32 & 1;
        cell += 1;
    }
    table
};
