//! Embree's filter functions: one that cuts triangles out, and one that collects all hits.

use std::cell::RefCell;

use anyhow::Result;
use octaray_bench::{Answers, Mesh, Workload};

use super::Embree;
use super::api::{self, FilterArguments};
use super::packets::TFAR;
use super::scene::Scene;
use super::trace::Call;
use crate::cases::is_kept;
use crate::clock::Clock;

/// The fields of a hit, after its normal.
const U: usize = 3;
const V: usize = 4;
const PRIMITIVE: usize = 5;

pub(super) unsafe extern "C" fn cut_out(arguments: *const FilterArguments) {
    // SAFETY: Embree passes its arguments, with a mask and hits of `lanes` lanes.
    unsafe {
        let FilterArguments { valid, hits, lanes, .. } = *arguments;
        for lane in 0..lanes as usize {
            *valid.add(lane) &= -i32::from(is_kept(*hits.add(PRIMITIVE * lanes as usize + lane)));
        }
    }
}

thread_local! {
    /// The lane, `t`, `u`, `v` and primitive of each hit. They are left unsorted, in Embree's favour.
    static COLLECTED: RefCell<Vec<[u32; 5]>> = const { RefCell::new(Vec::new()) };
}

unsafe extern "C" fn collect(arguments: *const FilterArguments) {
    // SAFETY: as above, and there are as many lanes of rays.
    COLLECTED.with_borrow_mut(|collected| unsafe {
        let FilterArguments { valid, rays, hits, lanes, .. } = *arguments;
        for lane in (0..lanes as usize).filter(|&lane| valid.add(lane).replace(0) != 0) {
            let field =
                |fields: *const u32, field: usize| *fields.add(field * lanes as usize + lane);
            collected.push([
                lane as u32,
                field(rays, TFAR),
                field(hits, U),
                field(hits, V),
                field(hits, PRIMITIVE),
            ]);
        }
    });
}

/// A mesh whose filter notes every hit and refuses it.
pub(crate) struct Collector<'a>(Scene<'a>);

impl<'a> Collector<'a> {
    pub(crate) fn new(embree: &'a Embree, mesh: &Mesh) -> Result<Self> {
        let scene = Scene::new(embree, api::QUALITY_MEDIUM, 0);
        scene.add_mesh(mesh, api::QUALITY_MEDIUM, Some(collect))?;
        scene.commit(Clock::Wall);
        embree.check().map(|()| Self(scene))
    }

    pub(crate) fn calls(&self) -> Vec<Call> {
        self.0.calls()
    }

    /// The seconds that it takes to collect all hits, and how many they are.
    pub(crate) fn pass(&self, work: &Workload, call: Call, clock: Clock) -> (f64, usize) {
        COLLECTED.with_borrow_mut(Vec::clear);
        let misses = &mut Answers::Closest(vec![None; work.rays.len()]);
        (self.0.pass(work, call, misses, clock, |_| ()), COLLECTED.with_borrow(Vec::len))
    }
}
