//! The lobes that few materials have. They are compiled once, out of the others' way.

use octaray_math::{Backend, Mask, Vector};

use super::anisotropy::Stretched;
use super::coat::Coat;
use super::lobe::{Axes, Scattered};
use super::member::{Both, Draw, Member, Rays, Weighted, inverses};
use super::refraction::Refraction;
use super::sheen::Sheen;
use super::sheet::Sheet;
use crate::lanes::GROUP;

/// Declares them, and what is done with each.
macro_rules! extra_lobes {
    ($($name:ident: $lobe:ident, glossy $is_glossy:literal, glass $is_glass:literal;)+) => {
        /// Those of one point.
        #[derive(Default)]
        pub(crate) struct Extra { $(pub(super) $name: Option<Weighted<$lobe<f32>>>,)+ }

        impl Extra {
            pub(crate) fn is_empty(&self) -> bool {
                $(self.$name.is_none())&&+
            }

            /// Whether any scatters light from the far side.
            pub(crate) fn transmits(&self) -> bool {
                $($is_glass && self.$name.is_some())||+
            }
        }

        pub(super) struct Extras<B: Backend> { $($name: Option<Member<$lobe<B::F8>, B::F8>>,)+ }

        impl<B: Backend> Extras<B> {
            /// Completes the `totals`.
            pub(super) fn new(points: [Option<&Extra>; GROUP], least: &B::F8, totals: &mut Both<B::F8>) -> Box<Self> {
                B::enter(#[inline(always)] || {
                    $(let mut $name = Member::of(points.map(|own| own?.$name.as_ref()), *least, totals);)+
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
