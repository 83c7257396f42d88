//! Embree's tracing calls.

use octaray_bench::{Answers, Question, Workload};

use super::api::{self, Arguments};
use super::packets::{Line, Packets};
use super::scene::Scene;
use crate::clock::Clock;
use crate::contenders::{Built, Calls, Tracer};

/// One of the tracing calls, with or without the flag for coherent rays.
#[derive(Clone, Copy)]
pub(crate) struct Call {
    width: usize,
    coherent: bool,
}

impl Call {
    pub(crate) fn name(self) -> String {
        format!("{}-ray{}", self.width, if self.coherent { " coherent" } else { "" })
    }
}

impl Scene<'_> {
    /// The single-ray call, and then those that the processor runs natively.
    pub(super) fn calls(&self) -> Vec<Call> {
        let native =
            api::PACKETS.into_iter().filter(|&(_, native)| self.embree.property(native) != 0);
        let packets =
            native.flat_map(|(width, _)| [false, true].map(|coherent| Call { width, coherent }));
        [Call { width: 1, coherent: false }].into_iter().chain(packets).collect()
    }

    /// The seconds that the calls take, and `then` after them. Laying the rays out is not timed.
    pub(super) fn pass(
        &self,
        work: &Workload,
        call: Call,
        answers: &mut Answers,
        clock: Clock,
        then: impl FnOnce(&mut Packets),
    ) -> f64 {
        let mut packets = self.embree.packets.borrow_mut();
        packets.load(work, call.width);
        let arguments = Arguments::new(call.coherent);
        let (seconds, ()) = clock.time(|| {
            flushing_to_zero(|| self.trace(work, &mut packets, call.width, &arguments));
            then(&mut packets);
        });
        packets.read(answers);
        seconds
    }

    /// `packets` holds `work` at this `width`.
    fn trace(&self, work: &Workload, packets: &mut Packets, width: usize, arguments: &Arguments) {
        let api = &self.embree.api;
        let closest = work.question == Question::Closest;
        let calls = match width {
            1 => {
                let call = if closest { api.intersect1 } else { api.occluded1 };
                for ray in packets.iter_mut() {
                    // SAFETY: the scene is committed, and the ray has the call's size and alignment.
                    unsafe { call(self.handle, ray.as_mut_ptr(), arguments) };
                }
                return;
            }
            4 => [api.occluded4, api.intersect4],
            8 => [api.occluded8, api.intersect8],
            _ => [api.occluded16, api.intersect16],
        };
        let call = calls[usize::from(closest)];
        let valid =
            |lanes| Line(std::array::from_fn(|lane| if lane < lanes { u32::MAX } else { 0 }));
        let (full, partial) = (valid(width), valid(work.rays.len() % width));
        let full_packets = work.rays.len() / width;
        for (index, packet) in packets.iter_mut().enumerate() {
            let valid = if index < full_packets { &full } else { &partial };
            // SAFETY: as above, and the mask is aligned and has at least `width` lanes.
            unsafe { call(valid.0.as_ptr().cast(), self.handle, packet.as_mut_ptr(), arguments) };
        }
    }
}

impl Built for Scene<'_> {
    fn tracers(&self, calls: Calls) -> Vec<Tracer<'_>> {
        let tracer = |call: Call| {
            Tracer::new(call.name(), move |work, answers, clock| {
                self.pass(work, call, answers, clock, |_| ())
            })
        };
        let count = if calls == Calls::Single { 1 } else { usize::MAX };
        self.calls().into_iter().take(count).map(tracer).collect()
    }
}

/// Runs `calls` with flush-to-zero and denormals-are-zero set, as Embree's manual advises.
#[cfg(target_arch = "x86_64")]
fn flushing_to_zero<T>(calls: impl FnOnce() -> T) -> T {
    use std::arch::asm;

    const FLUSH_TO_ZERO: u32 = 1 << 15;
    const DENORMALS_ARE_ZERO: u32 = 1 << 6;
    let mut saved = 0u32;
    // SAFETY: the register is restored below, and the Rust code in between meets no denormal.
    unsafe {
        asm!("stmxcsr [{}]", in(reg) &raw mut saved, options(nostack));
        asm!("ldmxcsr [{}]", in(reg) &(saved | FLUSH_TO_ZERO | DENORMALS_ARE_ZERO), options(nostack));
    }
    let result = calls();
    // SAFETY: this is the value that the register had.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &saved, options(nostack)) };
    result
}

/// The advice concerns the x86 control register alone.
#[cfg(not(target_arch = "x86_64"))]
fn flushing_to_zero<T>(calls: impl FnOnce() -> T) -> T {
    calls()
}
