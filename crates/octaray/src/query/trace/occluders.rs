//! Trying a mesh's largest triangles first, for rays that want any hit.
//!
//! Indoors most unbounded rays end at a wall. The whole tree would first lead each past all that is
//! around its origin. So rays try a few walls, then a small tree of large triangles, and only then the
//! whole tree. A stage that blocks few rays rests.

use octaray_math::Counter;

use super::geometry::all_of;
use super::habits::Habits;
use super::kernel::Options;
use super::walls::Walls;
use crate::Ray;
use crate::query::sink::{Sink, Visit};
use crate::store::{Occluders, Primitive, Set};

/// The rays that a stage takes at a time.
const PIECE: usize = 512;

/// How long to do without a stage, once it has blocked too few rays.
#[derive(Clone, Copy)]
pub(super) struct Patience {
    /// How often in a row it has. Each time, it rests for twice as many rays.
    failures: u32,
    rest: usize,
}

impl Patience {
    pub const NEW: Self = Self { failures: 0, rest: 0 };

    /// Whether the next rays should try it.
    fn is_due(&mut self, rays: usize) -> bool {
        let is_due = self.rest == 0;
        self.rest = self.rest.saturating_sub(rays);
        is_due
    }

    fn note(&mut self, has_paid: bool) {
        self.failures = if has_paid { 0 } else { (self.failures + 1).min(8) };
        self.rest = (PIECE / 4) * ((1 << self.failures) - 1);
    }
}

/// Traces rays through the stages while they pay, and the rest through the whole set.
pub(super) fn trace<P: Primitive, C: Counter>(
    (set, Occluders { set: large, walls }): (&Set<P>, &Occluders),
    options: &Options,
    rays: &[Ray],
    sink: &mut Sink<'_>,
    counter: &mut C,
) {
    let mut habits = Habits::recall::<C>(&set.tree, false);
    let Habits { stages: [first, second], useful_walls: useful, .. } = &mut habits;
    let mut open = Open { all: rays, some: None };
    if !walls.is_empty() {
        open.sift(first, 0.2, sink, &mut |rays, sink| {
            let work = Walls { walls, rays, sink, counter: &mut *counter, useful: &mut *useful };
            options.run::<C>(work);
            counter.end_batch();
        });
    }
    open.sift(second, 0.35, sink, &mut |rays, sink| all_of(large, options, rays, sink, counter));
    habits.remember::<C>();
    match &open.some {
        Some((rays, visits)) => all_of(set, options, rays, &mut sink.of_some(visits), counter),
        None => all_of(set, options, rays, sink, counter),
    }
}

/// The rays that nothing has blocked so far, and perhaps a few more.
struct Open<'a> {
    all: &'a [Ray],
    some: Option<(Vec<Ray>, Vec<Visit>)>,
}

impl Open<'_> {
    /// Takes them through a stage, which pays if it blocks a given share.
    fn sift(
        &mut self,
        patience: &mut Patience,
        share: f32,
        sink: &mut Sink<'_>,
        stage: &mut dyn FnMut(&[Ray], &mut Sink<'_>),
    ) {
        let rays = self.some.as_ref().map_or(self.all, |(rays, _)| rays);
        let visit = |sink: &Sink<'_>, index| {
            self.some.as_ref().map_or(sink.visit(index), |some| some.1[index])
        };
        let (mut blocked, mut visits) = (0, Vec::new());
        for (start, piece) in (0..).step_by(PIECE).zip(rays.chunks(PIECE)) {
            if patience.is_due(piece.len()) {
                sink.clear_all();
                visits.clear();
                visits.extend((start..start + piece.len()).map(|index| visit(sink, index)));
                stage(piece, &mut sink.of_some(&visits));
                let own = visits.iter().filter(|visit| sink.is_blocked(visit)).count();
                patience.note(own as f32 >= share * piece.len() as f32);
                blocked += own;
            }
        }
        if 16 * blocked < rays.len().max(1) {
            return;
        }
        // Each is written, and kept only if it is not blocked.
        let (mut open, mut count) = (vec![0; rays.len() - blocked + 1], 0);
        for index in 0..rays.len() {
            open[count] = index;
            count += usize::from(!sink.is_blocked(&visit(sink, index)));
        }
        let open = open[..count].iter();
        let kept = open.clone().map(|&index| rays[index]).collect();
        self.some = Some((kept, open.map(|&index| visit(sink, index)).collect()));
    }
}
