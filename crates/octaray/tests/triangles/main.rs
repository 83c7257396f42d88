//! Triangles and trees, on every kernel and back end.

#![allow(clippy::disallowed_methods, reason = "these tests pin no bits")]

mod hard_cases;
mod meshes;
mod oracle;
mod rational;
mod watertight;

use octaray::{Hit, Isa, Kernel, Query, Ray};

/// The closest hits, after checking that every kernel and back end gives the same bits and that the
/// other queries agree.
fn closest_everywhere(query: Query<'_>, rays: &[Ray]) -> Vec<Option<Hit>> {
    let bits = |hit: &Option<Hit>| {
        hit.map(|hit| {
            (hit.t.to_bits(), hit.u.to_bits(), hit.v.to_bits(), hit.object, hit.primitive)
        })
    };
    let expected = query.kernel(Kernel::Scalar).isa(Isa::PORTABLE).closest_hits(rays);
    for isa in Isa::available() {
        for kernel in Kernel::ALL {
            let query = query.kernel(kernel).isa(isa);
            let (closest, any) = (query.closest_hits(rays), query.any_hits(rays));
            for (index, ray) in rays.iter().enumerate() {
                let (found, wanted) = (&closest[index], &expected[index]);
                assert!(
                    bits(found) == bits(wanted),
                    "{kernel} {isa} {ray:?}: {found:?}, not {wanted:?}"
                );
                assert_eq!(any[index], wanted.is_some(), "{kernel} {isa} {ray:?}");
            }
            assert_eq!(bits(&query.closest_hit(&rays[0])), bits(&expected[0]), "{kernel} {isa}");
            assert_eq!(query.any_hit(&rays[0]), expected[0].is_some(), "{kernel} {isa}");
            assert_eq!(query.all_hits(&rays[0]).first(), expected[0].as_ref(), "{kernel} {isa}");
        }
    }
    expected
}
