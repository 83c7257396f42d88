//! Shading vertices in stages: a batch of shadow rays for each light, then their own rays.

use octaray_math::{Backend, Lanes, Mask};

use super::path::Draw;
use super::sources::Source;
use super::vertices::Vertices;
use super::wave::Wave;
use crate::bsdf::Rays;
use crate::frame::Frame;
use crate::sampler::Sample;

/// Calls `work` for the vertices that have something to `draw`, with those numbers.
///
/// Drawing is one long chain of operations, so it has a loop of its own, whose rounds overlap.
#[inline(always)]
fn with_numbers<B: Backend>(
    all: &[Vertices<B>],
    draw: impl Fn(&Vertices<B>) -> Option<(Draw, Sample<B::F8>)>,
    mut work: impl FnMut(&Vertices<B>, [B::F8; 4]),
) {
    const STAGE: usize = 8;
    B::enter(
        #[inline(always)]
        || {
            for stage in all.chunks(STAGE) {
                let (mut numbers, mut due) = ([[B::F8::splat(0.0); 4]; STAGE], 0_u32);
                for (index, (vertices, numbers)) in stage.iter().zip(&mut numbers).enumerate() {
                    if let Some((draw, sample)) = draw(vertices) {
                        (*numbers, due) = (draw.of(sample), due | 1 << index);
                    }
                }
                for index in octaray_math::set_bits(due) {
                    work(&stage[index], numbers[index % STAGE]);
                }
            }
        },
    );
}

impl Wave {
    #[inline(always)]
    pub(super) fn shade<B: Backend>(&mut self, frame: &Frame, all: &[Vertices<B>]) {
        let backs_block = frame.strategy.backs_block;
        for source in Source::all(frame) {
            with_numbers(
                all,
                #[inline(always)]
                |vertices| {
                    source.may_light(vertices).then_some((source.draw(), vertices.carried.sample))
                },
                #[inline(always)]
                |vertices, numbers| {
                    if let Some(light) = source.sample(frame, &vertices.at, numbers) {
                        self.light(frame, vertices, (source, &light), numbers[3]);
                    }
                },
            );
            let backs_block = backs_block && source.is_behind_backs();
            self.tracer.flush(frame, &mut self.shadows, backs_block, &mut self.radiance);
        }
        with_numbers(
            all,
            #[inline(always)]
            |vertices| {
                vertices
                    .bsdfs
                    .has(Rays::Followed)
                    .then_some((Draw::Bounce, vertices.carried.sample))
            },
            #[inline(always)]
            |vertices, numbers| self.bounce(frame, vertices, numbers),
        );
        for which in 0..2 {
            with_numbers(
                all,
                #[inline(always)]
                |vertices| {
                    let twice = vertices.gather_twice(frame);
                    let is_due = vertices.bsdfs.has(Rays::Gathering) && (which == 0 || twice.any());
                    is_due.then_some((Draw::Gather, vertices.carried.sample.half(twice, which)))
                },
                #[inline(always)]
                |vertices, numbers| self.gather(frame, vertices, which, numbers),
            );
        }
        self.tracer.flush(frame, &mut self.shadows, backs_block, &mut self.radiance);
    }
}
