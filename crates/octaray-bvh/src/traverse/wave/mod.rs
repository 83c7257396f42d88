//! Many independent rays at once, without stacks.
//!
//! Work is a list of pairs of a ray and a node. One loop tests each pair's eight boxes and lists the
//! children that are met. Another sorts those into nodes, leaves, and pairs beyond a horizon, which
//! wait until nearer ones have had their chance to end the ray. No branch in either depends on where
//! a ray goes, and what a pair needs is fetched while those before it are tested.
#![allow(unsafe_code)]

mod approach;
mod beam;
mod group;
mod slots;
mod top;
mod work;

use octaray_math::{Backend, Counter, Lanes, Ray, Rays, prefetch_four_lines};
pub use slots::{SLOTS, Slots, WORDS};

use self::beam::Beam;
use self::group::Group;
use self::work::Work;
use super::bundle::{PACKETS, RAYS};
use super::list::{self, Pairs};
use crate::node::Child;
use crate::{Leaf, Tree, spare};

/// How many pairs ahead leaves are fetched.
const AHEAD: usize = 8;

/// The most leaves that are screened before a closer look.
const SCREENED: usize = 512;

/// The leaf test of a wave.
pub trait Visitor<F, C> {
    /// Leaves are visited once so many wait, or once the nodes run short.
    const LEAVES: usize;

    /// Nodes run short below so many.
    const NODES: usize;

    /// Some words for each ray, which the wave keeps. A ray from afar is shown as a nearer one on the
    /// same line, unless its tree has slack.
    fn precompute(rays: &Rays<F>) -> [F; WORDS];

    /// The quick test of its leaves.
    fn screen(&self) -> impl Screen;

    /// Takes a closer look at what has passed that, and shortens the rays that hit. It may use up the
    /// candidates.
    fn visit(&mut self, candidates: &mut [Candidate], slots: Shortener<'_>, counter: &mut C);
}

/// The quick test of leaves. It is apart from its [`Visitor`] so that it stays in registers.
pub trait Screen {
    /// Asks for the memory of a leaf. Neither the slot nor the leaf need mean anything.
    fn prefetch(&self, slots: &Slots, slot: u8, leaf: Leaf);

    /// One bit for each of a leaf's primitives that needs a closer look, found without a branch.
    fn lanes(&self, slots: &Slots, slot: u8, leaf: Leaf, counter: &mut impl Counter) -> u8;
}

/// A ray at a leaf that has passed the screen.
#[derive(Clone, Copy)]
#[repr(align(8))]
pub struct Candidate {
    /// The leaf.
    pub leaf: Leaf,
    /// The ray's slot.
    pub slot: u8,
    /// What the screen returned.
    pub lanes: u8,
}

/// The slots, of which a visitor can change only the limits.
pub struct Shortener<'a>(&'a mut Slots);

impl Shortener<'_> {
    /// Gives a ray a lower `tmax`. Negative infinity ends it.
    #[inline(always)]
    pub fn shorten(&mut self, slot: u8, tmax: f32) {
        self.0.shorten(slot, tmax);
    }
}

impl std::ops::Deref for Shortener<'_> {
    type Target = Slots;

    #[inline(always)]
    fn deref(&self) -> &Slots {
        self.0
    }
}

/// The tree that each ray goes through.
#[derive(Clone, Copy)]
pub enum Trees<'a> {
    /// The same for all.
    One(&'a Tree),
    /// One for each ray.
    Each(&'a [&'a Tree]),
}

/// What a wave works in.
struct Memory {
    slots: Box<Slots>,
    work: Work,
    candidates: Vec<Candidate>,
}

impl Memory {
    fn take() -> Box<Self> {
        spare::take(|| {
            let candidates = vec![Candidate { leaf: Leaf::new(0, 1), slot: 0, lanes: 0 }; SCREENED];
            Box::new(Self { slots: Slots::new(), work: Work::default(), candidates })
        })
    }
}

/// Some of a batch of rays.
pub struct Runs<'a> {
    /// The batch.
    pub rays: &'a [Ray],
    /// Run `n` is the [`RAYS`] rays from `n * RAYS` on.
    pub numbers: &'a [u32],
    /// Whether to take near pairs first, which pays only where many rays hit. Each wave sets it for
    /// the next.
    pub near_first: &'a mut bool,
}

/// Shows the visitor every leaf that may hold a hit of one of the rays.
///
/// Returns the steps that it took, where a leaf counts as two.
#[inline(always)]
pub fn traverse<B: Backend, C: Counter, V: Visitor<B::F8, C>>(
    trees: Trees<'_>,
    Runs { rays, mut numbers, near_first }: Runs<'_>,
    visitor: &mut V,
    counter: &mut C,
) -> usize {
    let (mut memory, mut steps) = (Memory::take(), 0);
    let mut unfinished = Vec::new();
    while !numbers.is_empty() {
        memory.work.reset(*near_first);
        let (mut first, mut count) = (0, 0);
        while first < SLOTS
            && let Some(&run) = numbers.split_off_first()
        {
            let starts = [run, *numbers.first().unwrap_or(&run)].map(|run| RAYS * run as usize);
            let beams = (*near_first, &mut unfinished);
            let admitted =
                admit::<B, C, V>(&mut memory, first, trees, (rays, starts), beams, counter);
            (first, count) = (first + admitted.next_multiple_of(RAYS), count + admitted);
        }
        memory.slots.shortened = 0;
        while memory.work.fresh.length > 0 {
            // SAFETY: all pairs are new, and of the slots that were just given trees which outlive this call.
            steps += unsafe { drain::<B, C, V>(&mut memory, visitor, counter) };
            let Memory { slots, work, .. } = &mut *memory;
            work.reset(*near_first);
            for beam in &mut unfinished {
                beam.descend::<B>(false, slots, &mut work.fresh, counter);
            }
            unfinished.clear();
        }
        *near_first = 3 * memory.slots.shortened > count;
    }
    spare::put_back(memory);
    steps
}

/// Puts the run of rays from `start` on in the slots from `first` on, and lists its first pairs. Returns
/// how many rays meet their tree, or zero if it has no pairs. The rays from `later` on come next.
#[inline(always)]
fn admit<'a, B: Backend, C: Counter, V: Visitor<B::F8, C>>(
    Memory { slots, work, .. }: &mut Memory,
    first: usize,
    trees: Trees<'a>,
    (rays, [start, later]): (&[Ray], [usize; 2]),
    beams: (bool, &mut Vec<Beam<'a, B::F8>>),
    counter: &mut C,
) -> usize {
    let run = start..rays.len().min(start + RAYS);
    let (own, common) = match &trees {
        Trees::One(tree) => (std::slice::from_ref(tree), true),
        Trees::Each(trees) => {
            let own = &trees[run.clone()];
            (own, own.iter().all(|&tree| std::ptr::eq(tree, own[0])))
        }
    };
    let mut group = Group { first, active: 0 };
    for offset in (0..run.len()).step_by(8) {
        prefetch_four_lines(rays.as_ptr().wrapping_add(later + offset));
        let mut frames = [B::F8::splat(0.0); 8];
        if common {
            for (lanes, &word) in frames.iter_mut().zip(&own[0].frame) {
                *lanes = B::F8::splat(word);
            }
        } else {
            let mut rows = [[0.0; 8]; 8];
            rows.iter_mut().zip(&own[offset..]).for_each(|(row, tree)| *row = tree.frame);
            frames = B::F8::load_columns(&rows);
        }
        let bits = slots.load(
            first + offset,
            (rays, start + offset),
            frames,
            #[inline(always)]
            |rays| V::precompute(rays),
        );
        group.active |= u64::from(bits) << offset;
    }
    if group.active == 0 {
        return 0;
    }

    let address = |tree: &Tree| tree.nodes.as_ptr().expose_provenance();
    let (addresses, listed) = (&mut slots.nodes[first..first + RAYS], work.fresh.length);
    if common {
        addresses.fill(address(own[0]));
        top::descend::<B, C>(own[0], (&rays[run], group), (slots, &mut work.fresh), beams, counter);
    } else {
        addresses.iter_mut().zip(own).for_each(|(slot, tree)| *slot = address(tree));
        group.list(Child::ROOT, &[B::F8::splat(0.0); PACKETS], &mut work.fresh);
    }
    if work.fresh.length > listed { group.active.count_ones() as usize } else { 0 }
}

/// Tests pairs until none is left, and returns the steps.
///
/// # Safety
/// That of [`Work::step`].
#[inline(always)]
unsafe fn drain<B: Backend, C: Counter, V: Visitor<B::F8, C>>(
    Memory { slots, work, candidates }: &mut Memory,
    visitor: &mut V,
    counter: &mut C,
) -> usize {
    let (slots, mut steps, mut cull) = (&mut **slots, 0, false);
    loop {
        work.sort::<B>(slots, cull);
        let due = work.nodes.length + work.leaves.length;
        cull = due < V::NODES && work.late.length > 0;
        if cull {
            work.advance();
            continue;
        } else if due == 0 {
            return steps;
        }
        for (child, key) in work.leaves.head(SCREENED, AHEAD) {
            visitor.screen().prefetch(slots, list::slot(key), child.leaf());
        }
        // SAFETY: as the caller promises. The loops here keep each child with its slot.
        steps += unsafe { work.step::<B>(slots, counter) };
        if work.leaves.length < V::LEAVES && work.fresh.length >= V::NODES {
            continue;
        }
        while work.leaves.length > 0 {
            let leaves = work.leaves.take(SCREENED);
            let count = screen::<B, C>(leaves, slots, visitor, candidates, counter);
            steps += 2 * leaves.length;
            if count > 0 {
                cull = true;
                visitor.visit(&mut candidates[..count], Shortener(slots), counter);
            }
        }
    }
}

/// Makes a candidate of each pair that passes the visitor's screen, and returns how many they are.
#[inline(always)]
fn screen<B: Backend, C: Counter>(
    leaves: Pairs<'_>,
    slots: &Slots,
    visitor: &impl Visitor<B::F8, C>,
    candidates: &mut [Candidate],
    counter: &mut C,
) -> usize {
    B::enter(
        #[inline(always)]
        move || {
            let (candidates, mut count) = (&mut candidates[..SCREENED], 0);
            let screen = visitor.screen();
            for ((child, key), (later, later_key)) in leaves.from(0).zip(leaves.from(AHEAD)) {
                screen.prefetch(slots, list::slot(later_key), later.leaf());
                let (leaf, slot) = (child.leaf(), list::slot(key));
                let lanes = screen.lanes(slots, slot, leaf, counter);
                candidates[count % SCREENED] = Candidate { leaf, slot, lanes };
                count += usize::from(lanes != 0);
            }
            count
        },
    )
}

#[cfg(test)]
mod tests {
    use glam::Vec3;
    use octaray_math::{Aabb, NoCounter, Portable};

    use super::*;
    use crate::{Reference, Settings, Splits};

    /// Passes no leaf, so that no ray ever ends.
    struct Blind;

    impl Screen for Blind {
        fn prefetch(&self, _: &Slots, _: u8, _: Leaf) {}

        fn lanes(&self, _: &Slots, _: u8, _: Leaf, _: &mut impl Counter) -> u8 {
            0
        }
    }

    impl<F: Lanes> Visitor<F, NoCounter> for Blind {
        const LEAVES: usize = 64;
        const NODES: usize = 48;

        fn precompute(rays: &Rays<F>) -> [F; WORDS] {
            [rays.tmin; WORDS]
        }

        fn screen(&self) -> impl Screen {
            Blind
        }

        fn visit(&mut self, _: &mut [Candidate], _: Shortener<'_>, _: &mut NoCounter) {}
    }

    #[test]
    fn memory_stays_small_when_every_ray_meets_every_leaf() {
        const LEAVES: u64 = 6000;
        let plate = |id: u64| Aabb {
            min: Vec3::new(-9.0, -9.0, id as f32),
            max: Vec3::new(9.0, 9.0, id as f32),
        };
        let mut references = Vec::from_iter((0..LEAVES).map(|id| Reference::new(plate(id), id)));
        let settings = Settings { leaf_size: 1, slack: 0.0, splits: Splits::Never };
        let (tree, _) = crate::build(&mut references, LEAVES as usize, settings);
        let rays = &[Ray::new(Vec3::NEG_Z, Vec3::Z); SLOTS];
        for mut near_first in [false, true] {
            let runs = Runs { rays, numbers: &[0, 1, 2, 3], near_first: &mut near_first };
            let steps =
                traverse::<Portable, _, _>(Trees::One(&tree), runs, &mut Blind, &mut NoCounter);
            assert!(steps >= 2 * SLOTS * LEAVES as usize);
        }
        let Work { fresh, nodes, leaves, late, .. } = &Memory::take().work;
        let pairs: usize = [fresh, nodes, leaves, late].map(|list| list.capacity()).iter().sum();
        assert!(4 * pairs < SLOTS * LEAVES as usize, "{pairs}");
    }
}
