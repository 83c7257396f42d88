//! Evaluating and sampling the BSDFs of several points at once.
//!
//! Whether a lobe is there at all only saves work: no lane's result depends on the other lanes.

use glam::Vec3A;
use octaray_math::{Backend, Lanes, Mask, Vector};

use super::Bsdf;
use super::anisotropy::Stretched;
use super::coat::Coat;
use super::diffuse::Diffuse;
use super::highlight::Highlight;
use super::lobe::{Axes, Lobe, Scattered, Spread};
use super::refraction::Refraction;
use super::sheen::Sheen;
use super::sheet::Sheet;
use crate::lanes::{GROUP, each, quads, splat, vectors};
use crate::warp::LUMINANCE;

/// How much the picture needs the rays of a lobe to bounce on.
#[derive(Clone, Copy)]
pub(crate) enum Sharpness {
    Matt,
    Polished,
    Glass,
}

impl Sharpness {
    #[inline]
    pub(super) fn of(is_polished: bool) -> Sharpness {
        if is_polished { Sharpness::Polished } else { Sharpness::Matt }
    }

    #[inline(always)]
    fn rank(self) -> f32 {
        f32::from(self as u8)
    }
}

/// The lobes of a point are in two sets, each with a ray of its own.
#[derive(Clone, Copy)]
pub(crate) enum Rays {
    /// Of the lobes that are sharp enough. It bounces on.
    Followed,
    /// Of the others. It only looks for light.
    Gathering,
}

/// A value for each kind of [`Rays`].
type Both<T> = [T; 2];

/// A lobe of one point.
#[derive(Clone, Copy)]
pub(super) struct Weighted<L> {
    pub(super) lobe: L,
    /// About its albedo. Lobes are sampled in proportion to this.
    pub(super) weight: f32,
    pub(super) sharpness: Sharpness,
}

/// A lobe in each lane, and the chance of sampling it.
struct Member<L, F> {
    lobe: L,
    chances: Both<F>,
}

/// Sampled directions.
pub(crate) struct Bounces<F: Lanes> {
    pub(crate) direction: Vector<F>,
    /// The BSDF times the cosine, over the density.
    pub(crate) weight: Vector<F>,
    /// Zero in the lanes that have no direction.
    pub(crate) density: F,
    pub(crate) is_glossy: F::Mask,
    pub(crate) is_glass: F::Mask,
}

/// Deals out lanes to lobes, each of which takes its chance's stretch of a uniform number.
struct Draw<F: Lanes> {
    u: [F; 3],
    direction: Vector<F>,
    is_valid: F::Mask,
}

impl<L, F: Lanes> Member<L, F> {
    /// Its chances are still weights, which are added to the `totals`.
    #[inline(always)]
    fn new(lobe: L, weight: F, is_followed: F::Mask, totals: &mut Both<F>) -> Self {
        let zero = F::splat(0.0);
        let chances = [F::select(is_followed, weight, zero), F::select(is_followed, zero, weight)];
        *totals = [totals[0] + chances[0], totals[1] + chances[1]];
        Member { lobe, chances }
    }

    #[inline(always)]
    fn normalize(&mut self, scales: Both<F>) {
        self.chances = [self.chances[0] * scales[0], self.chances[1] * scales[1]];
    }
}

impl<L: Lobe<F>, F: Lanes> Member<L, F> {
    /// `None` if no point has the lobe.
    #[inline(always)]
    fn of<One: Copy>(
        points: [Option<&Weighted<One>>; GROUP],
        least: F,
        totals: &mut Both<F>,
    ) -> Option<Self>
    where
        L: Spread<One>,
    {
        let absent = Weighted { weight: 0.0, ..**points.iter().flatten().next()? };
        let points = points.map(|point| point.unwrap_or(&absent));
        let rank = F::load(&points.map(|point| point.sharpness.rank()));
        let weight = F::load(&points.map(|point| point.weight));
        Some(Member::new(L::spread(points.map(|point| point.lobe)), weight, rank.ge(least), totals))
    }

    #[inline(always)]
    fn add_to(&self, sums: &mut Both<Scattered<F>>, axes: &Axes<F>, to_light: Vector<F>) {
        let own = self.lobe.eval(axes, to_light);
        *sums = [sums[0].and(own.share(self.chances[0])), sums[1].and(own.share(self.chances[1]))];
    }

    /// Returns the lanes that it took.
    #[inline(always)]
    fn sample(&self, draw: &mut Draw<F>, axes: &Axes<F>, rays: Rays) -> F::Mask {
        let ([u, v, which], chance) = (draw.u, self.chances[rays as usize]);
        let is_own = which.ge(F::splat(0.0)) & which.lt(chance);
        if is_own.any() {
            let (direction, is_valid) = self.lobe.sample(axes, [u, v, which / chance]);
            draw.direction = Vector::select(is_own, direction, draw.direction);
            draw.is_valid = draw.is_valid | (is_own & is_valid);
        }
        draw.u[2] = which - chance;
        is_own
    }
}

/// Declares the lobes that few materials have. They are compiled once, out of the others' way.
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

        struct Extras<B: Backend> { $($name: Option<Member<$lobe<B::F8>, B::F8>>,)+ }

        impl<B: Backend> Extras<B> {
            /// Completes the `totals`.
            fn new(points: [Option<&Extra>; GROUP], least: &B::F8, totals: &mut Both<B::F8>) -> Box<Self> {
                B::enter(#[inline(always)] || {
                    $(let mut $name = Member::of(points.map(|own| own?.$name.as_ref()), *least, totals);)+
                    $(if let Some(member) = &mut $name { member.normalize(inverses(*totals)); })+
                    Box::new(Extras { $($name,)+ })
                })
            }

            fn add_to(&self, sums: &mut Both<Scattered<B::F8>>, axes: &Axes<B::F8>, to_light: &Vector<B::F8>) {
                B::enter(#[inline(always)] || {
                    $(if let Some(member) = &self.$name { member.add_to(sums, axes, *to_light); })+
                })
            }

            /// Returns the lanes that went to glossy lobes, and to glass.
            fn sample(&self, draw: &mut Draw<B::F8>, axes: &Axes<B::F8>, rays: Rays) -> [u32; 2] {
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

#[inline(always)]
fn inverses<F: Lanes>([first, second]: Both<F>) -> Both<F> {
    let (one, tiny) = (F::splat(1.0), F::splat(1e-30));
    [one / (first + tiny), one / (second + tiny)]
}

/// A [`Bsdf`] in each lane.
pub(crate) struct Bsdfs<B: Backend> {
    axes: Axes<B::F8>,
    diffuse: Member<Diffuse<B::F8>, B::F8>,
    highlight: Option<Member<Highlight<B::F8>, B::F8>>,
    extras: Option<Box<Extras<B>>>,
    has_rays: Both<bool>,
}

impl<F: Lanes, B: Backend<F8 = F>> Bsdfs<B> {
    /// Each item has a BSDF, any `extra` lobes, and the least sharpness of the lobes that are followed.
    #[inline(always)]
    pub(crate) fn new<'a, T>(
        group: &'a [T],
        point: impl Fn(&T) -> (&Bsdf, Sharpness),
        extra: impl Fn(&'a T) -> Option<&'a Extra>,
    ) -> Self {
        let [x, y, z, least] =
            quads::<F, _>(group, |item| point(item).0.normal.extend(point(item).1.rank()));
        let (normal, zero) = (Vector::new(x, y, z), F::splat(0.0));
        let (mut axes, mut totals) = (Axes { normal, to_viewer: normal }, [zero; 2]);
        let albedo = vectors(group, |item| point(item).0.diffuse);
        let weight = albedo.dot(splat(LUMINANCE));
        let mut diffuse = Member::new(Diffuse(albedo), weight, least.le(zero), &mut totals);
        let (mut highlight, mut extras) = (None, None);
        let has_extras = group.iter().any(|item| extra(item).is_some());
        if has_extras || group.iter().any(|item| point(item).0.gloss > 0.0) {
            let [x, y, z, width] =
                quads(group, |item| point(item).0.to_viewer.extend(point(item).0.width));
            axes.to_viewer = Vector::new(x, y, z);
            let [x, y, z, weight] =
                quads(group, |item| point(item).0.highlight.facing.extend(point(item).0.gloss));
            let [r, g, b, rank] = quads::<F, _>(group, |item| {
                point(item).0.highlight.grazing.extend(point(item).0.sharpness.rank())
            });
            let lobe =
                Highlight { facing: Vector::new(x, y, z), grazing: Vector::new(r, g, b), width };
            highlight = Some(Member::new(lobe, weight, rank.ge(least), &mut totals));
        }
        if has_extras {
            extras = Some(Extras::new(each(group, extra), &least, &mut totals));
        }
        let scales = inverses(totals);
        diffuse.normalize(scales);
        if let Some(highlight) = &mut highlight {
            highlight.normalize(scales);
        }
        let has_rays = [totals[0].gt(zero).any(), totals[1].gt(zero).any()];
        Bsdfs { axes, diffuse, highlight, extras, has_rays }
    }

    /// Whether any lane has a lobe for such rays.
    #[inline(always)]
    pub(crate) fn has(&self, rays: Rays) -> bool {
        self.has_rays[rays as usize]
    }

    /// The lanes in which a direction is on the far side of a surface that may have a lobe there.
    #[inline(always)]
    pub(crate) fn beyond(&self, direction: Vector<F>) -> u32 {
        match self.extras {
            Some(_) => self.axes.normal.dot(direction).lt(F::splat(0.0)).bits(),
            None => 0,
        }
    }

    /// The response to light from unit directions, for each kind of [`Rays`].
    #[inline(always)]
    pub(crate) fn eval(&self, to_light: Vector<F>) -> Both<Scattered<F>> {
        let diffuse = self.diffuse.lobe.eval(&self.axes, to_light);
        let mut sums =
            [diffuse.share(self.diffuse.chances[0]), diffuse.share(self.diffuse.chances[1])];
        if let Some(highlight) = &self.highlight {
            highlight.add_to(&mut sums, &self.axes, to_light);
        }
        if let Some(extras) = &self.extras {
            // A copy, so that the sums of other materials can stay in registers.
            let mut all = sums;
            extras.add_to(&mut all, &self.axes, &{ to_light });
            return all;
        }
        sums
    }

    /// Draws directions with `u` and `v`, from the lobe that `which` chooses.
    #[inline(always)]
    pub(crate) fn sample(&self, rays: Rays, [u, v, which, _]: [F; 4]) -> Bounces<F> {
        let none = F::Mask::from_bits(0);
        let mut draw = Draw { u: [u, v, which], direction: splat(Vec3A::Z), is_valid: none };
        let (mut is_glossy, mut is_glass) = (none, none);
        if let Some(highlight) = &self.highlight {
            is_glossy = highlight.sample(&mut draw, &self.axes, rays);
        }
        self.diffuse.sample(&mut draw, &self.axes, rays);
        if let Some(extras) = &self.extras {
            let [glossy, glass] = extras.sample(&mut draw, &self.axes, rays);
            (is_glossy, is_glass) =
                (is_glossy | F::Mask::from_bits(glossy), F::Mask::from_bits(glass));
        }
        let Draw { direction, is_valid, .. } = draw;
        let Scattered { value, density } = self.eval(direction)[rays as usize].only(is_valid);
        let weight = Vector::new(value.x / density, value.y / density, value.z / density);
        Bounces { direction, weight, density, is_glossy, is_glass }
    }
}
