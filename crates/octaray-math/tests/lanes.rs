//! Every back end against plain `f32` arithmetic.

use octaray_math::{Backend, Isa, Lanes, Mask, Octet, WithBackend};

const VALUES: [f32; 12] =
    [0.0, -0.0, 1.0, -1.5, 0.1, 3e38, -1e-40, 7.25, f32::INFINITY, -3.0, 1e-20, f32::NAN];

fn same(found: f32, expected: f32) -> bool {
    found.to_bits() == expected.to_bits() || (found.is_nan() && expected.is_nan())
}

fn check_operations<F: Lanes>() {
    for (i, j) in (0..12).flat_map(|i| (0..12).map(move |j| (i, j))) {
        let from = |start| F::load(&[VALUES, VALUES].as_flattened()[start..]);
        let (a, b) = (from(i), from(j));
        for lane in 0..F::WIDTH {
            let (x, y) = (a.lane(lane), b.lane(lane));
            let signed = if x.is_sign_negative() { y } else { x };
            let values = [a + b, a - b, a * b, a / b, -a, a.abs(), a.sqrt(), a.by_sign(b, a)];
            let expected = [x + y, x - y, x * y, x / y, -x, x.abs(), x.sqrt(), signed];
            assert!(values.iter().zip(expected).all(|(v, e)| same(v.lane(lane), e)), "{x} {y}");

            let (p, q) = (x.to_bits(), y.to_bits());
            let moved = [
                F::select(a.lt(b), a, b),
                F::select(!a.lt(b), a, b),
                a.and_bits(b),
                a.or_bits(b),
                F::splat(x),
                F::splat_bits(q),
            ];
            let (first, second) = if x < y { (p, q) } else { (q, p) };
            assert_eq!(moved.map(|v| v.lane(lane).to_bits()), [first, second, p & q, p | q, p, q]);

            // Back ends may differ on NaN and on the sign of zero, and may fuse.
            if !x.is_nan() && !y.is_nan() {
                assert_eq!([a.min(b), a.max(b)].map(|v| v.lane(lane)), [x.min(y), x.max(y)]);
            }
            let loose = a.loose_mul_add(b, a).lane(lane);
            assert!(same(loose, x * y + x) || same(loose, x.mul_add(y, x)), "{x} {y}");

            let (m, n) = (x.to_bits() as i32, y.to_bits() as i32);
            let masks = [a.lt(b), a.le(b), a.eq(b), !a.gt(b), a.bits_lt(b), a.bits_eq(b)];
            let not_greater = x <= y || x.is_nan() || y.is_nan();
            let expected = [x < y, x <= y, x == y, not_greater, m < n, m == n];
            assert_eq!(masks.map(|mask| mask.bits() >> lane & 1 == 1), expected, "{x} {y}");
            assert_eq!(a.ge(b).bits() >> lane & 1 == 1, x >= y);

            let (mut changed, mut expected) = (a, a.lanes().to_vec());
            changed.set_lane(lane, 42.0);
            expected[lane] = 42.0;
            assert!(changed.lanes().iter().zip(expected).all(|(&v, e)| same(v, e)));
        }
        assert!((0..F::WIDTH).all(|lane| same(a.lane(lane), VALUES[(i + lane) % 12])));
    }
    for bits in 0..256 {
        let (mask, other) = (F::Mask::from_bits(bits), F::Mask::from_bits(0x35));
        let expected = [bits, !bits, bits & 0x35, bits | 0x35].map(|bits| bits % (1 << F::WIDTH));
        assert_eq!([mask, !mask, mask & other, mask | other].map(Mask::bits), expected);
        assert_eq!(mask.any(), expected[0] != 0);
    }
    let rows: [[f32; 8]; 8] = std::array::from_fn(|i| std::array::from_fn(|j| (8 * i + j) as f32));
    for (j, column) in F::load_columns(&rows).iter().enumerate() {
        assert!((0..F::WIDTH).all(|i| column.lane(i) == rows[i][j]));
    }
}

fn check_permutes<F: Octet>() {
    let counting = F::load(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
    let expected = [7.0, 0.0, 0.0, 3.0, 6.0, 2.0, 5.0, 1.0];
    assert_eq!(counting.reorder(0x1526_3007).to_array(), expected);
    let weights = F::load(&[300.0, 2.0, 3.0, 16.0, 254.0, 14.0, 64.0, 6.0]);
    assert_eq!(counting.pick(weights).to_array(), expected);
    for bits in 0..256 {
        let kept: Vec<f32> = (0..8).filter(|i| bits >> i & 1 == 1).map(|i| i as f32).collect();
        assert_eq!(counting.compress(bits).lanes()[..kept.len()], kept);
        let (mut first, mut second) = ([0.0; 8], [0.0; 8]);
        let count = F::write_compressed([counting, -counting], bits, [&mut first, &mut second]);
        assert_eq!(first[..count], kept);
        assert!(second.iter().zip(kept).all(|(&own, kept)| own == -kept));
    }
    assert_eq!(counting.swap_neighbours().to_array(), [1.0, 0.0, 3.0, 2.0, 5.0, 4.0, 7.0, 6.0]);
    let joined = F::splat_bits(0x1234_5678).with_low_bytes(F::splat_bits(0xab));
    assert_eq!(joined.xor_bits(F::splat_bits(0x0f)).lane(7).to_bits(), 0x1234_56a4);
    let (around, zero) = (counting - F::splat(3.5), F::splat(0.0));
    assert_eq!(around.loose_max(zero).to_array(), around.max(zero).to_array());
    assert_eq!(around.loose_min(zero).to_array(), around.min(zero).to_array());
    assert_eq!(F::load(&VALUES).sign_bits(), 0b0100_1010);
    let rows: [F; 8] = std::array::from_fn(|row| counting + F::splat(8.0 * row as f32));
    for (column, lanes) in F::transpose(rows).iter().enumerate() {
        assert!((0..8).all(|row| lanes.lane(row) == (8 * row + column) as f32));
    }
}

struct Check;

impl WithBackend for Check {
    type Output = ();

    fn run<B: Backend>(self) {
        check_operations::<f32>();
        check_operations::<B::F1>();
        check_operations::<B::F4>();
        check_operations::<B::F8>();
        check_permutes::<B::F8>();
    }
}

#[test]
fn every_back_end_agrees_with_plain_arithmetic() {
    for isa in Isa::available() {
        isa.run(Check);
    }
}
