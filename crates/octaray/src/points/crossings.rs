//! Counting how often half-lines from points leave meshes, a wave at a time.

use glam::Vec3;
use octaray_bvh::points::{self, Probe, SLOTS};
use octaray_kernel::point::{Crossed, HalfLine, crossings};
use octaray_math::{Backend, Octet, Vector, set_bits};

use crate::scene::{Owners, Transform};
use crate::store::{Block, Blocks, Shells, Single, Triangle, TriangleSet};
use crate::{Aabb, Isa};

/// What the surfaces of a scene, closed by their lids, come to around a point.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    /// Their winding number.
    pub exits: i32,
    /// Whether it is on a triangle that is no lid's.
    pub touches: bool,
}

/// A tree, and how its crossings count.
#[derive(Clone, Copy)]
pub(super) struct Counted<'a> {
    pub set: &'a TriangleSet,
    /// Those of its triangles and the query's mask, if that hides some.
    pub owners: Option<(&'a Owners, u32)>,
    pub shells: Option<&'a Shells>,
    pub is_lid: bool,
    /// Whether nothing else matters once its point is found on a triangle.
    pub ends_at_touch: bool,
}

/// A half-line through a tree.
struct Column<'a> {
    line: HalfLine,
    blocks: Blocks<'a, Triangle>,
    counted: Counted<'a>,
    /// The place of its point.
    point: u32,
    own: Tally,
}

/// A crossing of a triangle that may be met again, or be part of a shell. They sort by slot and shell.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Note(u64);

impl Note {
    /// A shell has four triangles or more, so its number fits.
    #[inline(always)]
    fn new(slot: u8, shell: u32, number: u32, is_entry: u32) -> Self {
        Self(u64::from(slot) << 56 | u64::from(shell) << 29 | u64::from(number << 1 | is_entry))
    }

    #[inline(always)]
    fn slot_and_shell(self) -> (usize, u32) {
        ((self.0 >> 56) as usize, (self.0 << 8 >> 37) as u32)
    }

    #[inline(always)]
    fn exits(self) -> i32 {
        1 - 2 * (self.0 & 1) as i32
    }
}

/// A point in an object's coordinates, as every part of the inside test has it.
#[inline(always)]
pub(super) fn localised(transform: Option<&Transform>, point: Vec3) -> Vec3 {
    let local =
        |_| Transform::unplace(transform, point.into()).as_vec3().clamp(Vec3::MIN, Vec3::MAX);
    transform.map_or(point, local)
}

pub(super) struct Columns<'a> {
    isa: Isa,
    probes: Vec<Probe<'a, Aabb>>,
    columns: Vec<Column<'a>>,
    noted: Vec<Note>,
}

impl<'a> Columns<'a> {
    pub fn new(isa: Isa) -> Self {
        Self { isa, probes: Vec::new(), columns: Vec::new(), noted: Vec::new() }
    }

    /// Makes room for a wave of so many.
    pub fn reserve(&mut self, count: usize) {
        self.probes.reserve(count);
        self.columns.reserve(count);
    }

    /// Adds the crossings of a half-line to the tally at `point`, by the next [`flush`](Self::flush).
    #[inline(always)]
    pub fn add(
        &mut self,
        counted: Counted<'a>,
        line: HalfLine,
        point: usize,
        tallies: &mut [Tally],
    ) {
        let blocks = counted.set.blocks();
        self.probes.push(Probe::new(&counted.set.tree, blocks.data(), line.bounds()));
        self.columns.push(Column {
            line,
            blocks,
            counted,
            point: point as u32,
            own: Tally::default(),
        });
        if self.probes.len() == SLOTS {
            self.flush(tallies);
        }
    }

    #[inline(never)]
    pub fn flush(&mut self, tallies: &mut [Tally]) {
        if self.probes.is_empty() {
            return;
        }
        self.isa.run(&mut *self);
        self.noted.sort_unstable();
        self.noted.dedup();
        for notes in self.noted.chunk_by(|a, b| a.slot_and_shell() == b.slot_and_shell()) {
            let (slot, shell) = notes[0].slot_and_shell();
            let Column { counted, own, .. } = &mut self.columns[slot];
            own.exits += match counted.shells.filter(|_| shell != 0) {
                Some(shells) => notes.len() as i32 % 2 * shells.sign(shell),
                None => notes.iter().map(|note| note.exits()).sum(),
            };
        }
        for Column { counted, point, own, .. } in self.columns.drain(..) {
            let tally = &mut tallies[point as usize];
            tally.exits += own.exits;
            tally.touches |= own.touches & !counted.is_lid;
        }
        self.noted.clear();
        self.probes.clear();
    }
}

impl octaray_math::WithBackend for &mut Columns<'_> {
    type Output = ();

    #[inline(always)]
    fn run<B: Backend>(self) {
        let Columns { probes, columns, noted, .. } = self;
        points::overlapping::<B::F8>(
            probes,
            #[inline(always)]
            |leaves| {
                leaves.each(
                    #[inline(always)]
                    |slot, leaf| {
                        let column = &mut columns[usize::from(slot)];
                        column.cross::<B::F8>(column.blocks.get(leaf), slot, noted);
                    },
                );
            },
        );
    }
}

impl Column<'_> {
    #[inline(always)]
    fn cross<F: Octet>(&mut self, block: Block<'_>, slot: u8, noted: &mut Vec<Note>) {
        let ([u, v, w], start) = (self.line.axes(), &self.line.start);
        let from = Vector::new(F::splat(start[u]), F::splat(start[v]), F::splat(start[w]));
        let axes = [u as u8, v as u8, w as u8, 0];
        let (a, b) = (block.rows::<F>(axes, false, 0) - from, block.rows(axes, true, 0) - from);
        let Crossed { mut crossed, mut entered, unsure } =
            crossings([a, b, b.swap_neighbours()], self.line.is_backwards);

        let mut present = block.present::<F, Triangle>();
        if let Some(owners) = self.counted.owners {
            present = Owners::seen::<Triangle>(owners, block, present);
        }
        for lane in set_bits(unsure & present) {
            if self.own.touches && self.counted.ends_at_touch {
                return;
            }
            let settled =
                self.line.settle(Triangle::corners(&Single(block, lane).words::<Triangle>()));
            self.own.touches |= settled.touches;
            crossed |= u32::from(settled.exits != 0) << lane;
            entered = entered & !(1 << lane) | u32::from(settled.exits < 0) << lane;
        }
        crossed &= present;
        if !self.counted.set.has_repeats() && self.counted.shells.is_none() {
            self.own.exits +=
                crossed.count_ones() as i32 - 2 * (crossed & entered).count_ones() as i32;
            return;
        }
        for lane in set_bits(crossed) {
            let number = Single(block, lane).label::<Triangle>().primitive();
            let shell = self.counted.shells.map_or(0, |shells| shells.of(number));
            noted.push(Note::new(slot, shell, number, entered >> lane & 1));
        }
    }
}
