//! The lobes that few materials have. They are compiled once, out of the others' way.

use octaray_math::{Backend, Lanes, Mask, Vector};

use super::anisotropy::Stretched;
use super::coat::Coat;
use super::lobe::{Axes, Scattered};
use super::member::{Both, Draw, Member, Rays, Weighted, inverses};
use super::refraction::Refraction;
use super::sheen::Sheen;
use super::sheet::Sheet;

/// Declares them, and what is done with each.
macro_rules! extra_lobes {
    ($($name:ident: $lobe:ident, glossy $is_glossy:literal, glass $is_glass:literal;)+) => {
        pub(crate) struct Extra<F> { $(pub(super) $name: Option<Weighted<$lobe<F>, F>>,)+ }

        impl<F: Lanes> Extra<F> {
            pub(super) const NONE: Self = Extra { $($name: None,)+ };

            /// The lanes in which any scatters light from the far side.
            #[inline(always)]
            pub(crate) fn transmits(&self) -> F::Mask {
                let mut lanes = F::Mask::from_bits(0);
                $(if let (true, Some(own)) = ($is_glass, &self.$name) {
                    lanes = lanes | own.weight.gt(F::splat(0.0));
                })+
                lanes
            }
        }

        pub(super) struct Extras<B: Backend> { $($name: Option<Member<$lobe<B::F8>, B::F8>>,)+ }

        impl<B: Backend> Extras<B> {
            /// Completes the `totals`.
            pub(super) fn new(extra: &Extra<B::F8>, least: &B::F8, totals: &mut Both<B::F8>) -> Box<Self> {
                B::enter(#[inline(always)] || {
                    $(
                        let mut $name = None;
                        if let Some(own) = extra.$name {
                            $name = Some(Member::new(own, *least, totals));
                        }
                    )+
                    $(if let Some(member) = &mut $name { member.normalize(inverses(*totals)); })+
                    Box::new(Extras { $($name,)+ })
                })
            }

            pub(super) fn add_to(&self, sums: &mut Both<Scattered<B::F8>>, axes: &Axes<B::F8>, to_light: &Vector<B::F8>) {
                B::enter(#[inline(always)] || {
                    $(if let Some(member) = &self.$name { member.add_to(sums, axes, *to_light); })+
                })
            }

            /// Returns the lanes that went to glossy lobes, and to glass.
            pub(super) fn sample(&self, draw: &mut Draw<B::F8>, axes: &Axes<B::F8>, rays: Rays) -> [u32; 2] {
                B::enter(#[inline(always)] || {
                    let [mut glossy, mut glass] = [0; 2];
                    $(if let Some(member) = &self.$name {
                        let lanes = member.sample(draw, axes, rays).bits();
                        glossy |= if $is_glossy { lanes } else { 0 };
                        glass |= if $is_glass { lanes } else { 0 };
                    })+
                    [glossy, glass]
                })
            }
        }
    };
}

extra_lobes! {
    coat: Coat, glossy true, glass false;
    sheen: Sheen, glossy false, glass false;
    stretched: Stretched, glossy true, glass false;
    sheet: Sheet, glossy true, glass true;
    refraction: Refraction, glossy true, glass true;
}
