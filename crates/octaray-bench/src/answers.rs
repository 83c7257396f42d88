//! The results of a batch of rays, and their comparison.

use octaray::{Hit, Query, Ray};

use crate::{Question, Workload};

/// No query reports this hit, so a slot that a kernel leaves alone counts as a mismatch.
const UNANSWERED: Hit = Hit { t: f32::NAN, u: 0.0, v: 0.0, object: u32::MAX, primitive: u32::MAX };

/// One result for each ray of a [`Workload`].
#[derive(Clone, Debug)]
pub enum Answers {
    /// The closest hits.
    Closest(Vec<Option<Hit>>),
    /// Whether each ray hits anything.
    Any(Vec<bool>),
}

impl Answers {
    /// Traces `work` with `query`.
    pub fn of(query: Query<'_>, work: &Workload) -> Answers {
        match work.question {
            Question::Closest => Answers::Closest(query.closest_hits(&work.rays)),
            Question::Any => Answers::Any(query.any_hits(&work.rays)),
        }
    }

    /// Traces `rays` with the library's batch call, into the memory already held.
    pub fn trace(&mut self, query: Query<'_>, rays: &[Ray]) {
        match self {
            Answers::Closest(hits) => query.closest_hits_into(rays, hits),
            Answers::Any(hits) => query.any_hits_into(rays, hits),
        }
    }

    /// Makes every answer differ from that of `reference`, so that a pass cannot be credited with
    /// the results of the one before it.
    pub fn spoil(&mut self, reference: &Answers) {
        match (self, reference) {
            (Answers::Closest(hits), _) => hits.fill(Some(UNANSWERED)),
            (Answers::Any(hits), Answers::Any(right)) => {
                hits.iter_mut().zip(right).for_each(|(hit, right)| *hit = !right);
            }
            (Answers::Any(_), Answers::Closest(_)) => {}
        }
    }

    /// How many rays hit something.
    pub fn hits(&self) -> usize {
        match self {
            Answers::Closest(hits) => hits.iter().flatten().count(),
            Answers::Any(hits) => hits.iter().filter(|&&hit| hit).count(),
        }
    }

    /// How many answers differ from `reference` in any bit.
    pub fn mismatches(&self, reference: &Answers) -> usize {
        let bits = |h: &Hit| [h.t.to_bits(), h.u.to_bits(), h.v.to_bits(), h.object, h.primitive];
        self.disagreements(reference, |_, a, b| bits(a) == bits(b))
    }

    /// How many answers differ from `reference`, where `agree` judges two hits of the ray with the
    /// given index. A missing or surplus answer differs.
    pub fn disagreements(
        &self,
        reference: &Answers,
        agree: impl Fn(usize, &Hit, &Hit) -> bool,
    ) -> usize {
        let agreed = match (self, reference) {
            (Answers::Closest(a), Answers::Closest(b)) => (a.iter().zip(b).enumerate())
                .filter(|&(ray, pair)| match pair {
                    (Some(a), Some(b)) => agree(ray, a, b),
                    (a, b) => a.is_none() && b.is_none(),
                })
                .count(),
            (Answers::Any(a), Answers::Any(b)) => a.iter().zip(b).filter(|(a, b)| a == b).count(),
            _ => 0,
        };
        self.len().max(reference.len()) - agreed
    }

    fn len(&self) -> usize {
        match self {
            Answers::Closest(hits) => hits.len(),
            Answers::Any(hits) => hits.len(),
        }
    }
}
