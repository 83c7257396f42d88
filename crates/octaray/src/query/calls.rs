//! The calls of a query, and how batches are shared out among threads.

use std::ops::Range;
use std::slice;

use octaray_bvh::parallel_map;
use octaray_math::{Counter, NoCounter};

use super::all_hits::{self, Lists};
use super::answers::Answers;
use super::sink::Sink;
use super::trace::{self, Chunks};
use crate::{Error, Hit, Query, Ray};

impl Query<'_> {
    /// [`Scene::closest_hit`](crate::Scene::closest_hit) with these options.
    pub fn closest_hit(&self, ray: &Ray) -> Option<Hit> {
        let mut hit = None;
        trace::one::<true>(self, ray, Answers::Options(slice::from_mut(&mut hit)));
        hit
    }

    /// [`Scene::any_hit`](crate::Scene::any_hit) with these options.
    pub fn any_hit(&self, ray: &Ray) -> bool {
        let mut occluded = false;
        trace::one::<false>(self, ray, Answers::Flags(slice::from_mut(&mut occluded)));
        occluded
    }

    /// [`Scene::all_hits`](crate::Scene::all_hits) with these options.
    pub fn all_hits(&self, ray: &Ray) -> Vec<Hit> {
        all_hits::find(self, 0, slice::from_ref(ray)).hits
    }

    /// [`Scene::closest_hits`](crate::Scene::closest_hits) with these options.
    pub fn closest_hits(&self, rays: &[Ray]) -> Vec<Option<Hit>> {
        let mut hits = Vec::new();
        self.closest_hits_into(rays, &mut hits);
        hits
    }

    /// [`Scene::any_hits`](crate::Scene::any_hits) with these options.
    pub fn any_hits(&self, rays: &[Ray]) -> Vec<bool> {
        let mut occluded = Vec::new();
        self.any_hits_into(rays, &mut occluded);
        occluded
    }

    /// [`all_hits`](Self::all_hits) for each ray.
    pub fn all_hits_batch(&self, rays: &[Ray]) -> Vec<Vec<Hit>> {
        let split = |lists: Lists| Vec::from_iter(lists.iter().map(<[Hit]>::to_vec));
        let chunks = self.share(
            (rays.len(), Chunks::USUAL),
            |_| (),
            |range, ()| Vec::from_iter(all_hits::in_pieces(self, rays, range).flat_map(split)),
        );
        chunks.into_iter().flatten().collect()
    }

    /// Replaces the contents of `hits` by [`closest_hits`](Self::closest_hits), reusing its memory.
    pub fn closest_hits_into(&self, rays: &[Ray], hits: &mut Vec<Option<Hit>>) {
        hits.resize(rays.len(), None);
        self.answer(rays, hits, |hits| Answers::Options(hits), || NoCounter);
    }

    /// Replaces the contents of `occluded` by [`any_hits`](Self::any_hits), reusing its memory.
    pub fn any_hits_into(&self, rays: &[Ray], occluded: &mut Vec<bool>) {
        occluded.resize(rays.len(), false);
        self.answer(rays, occluded, |flags| Answers::Flags(flags), || NoCounter);
    }

    /// Writes the closest hit of each ray, or [`Hit::MISS`].
    ///
    /// # Errors
    /// If the slices differ in length.
    pub fn write_closest_hits(&self, rays: &[Ray], hits: &mut [Hit]) -> Result<(), Error> {
        Error::check_length("hits", hits, rays.len())?;
        self.answer(rays, hits, |hits| Answers::Records(hits), || NoCounter);
        Ok(())
    }

    /// Writes whether each ray hits anything.
    ///
    /// # Errors
    /// If the slices differ in length.
    pub fn write_any_hits(&self, rays: &[Ray], occluded: &mut [bool]) -> Result<(), Error> {
        Error::check_length("flags", occluded, rays.len())?;
        self.answer(rays, occluded, |flags| Answers::Flags(flags), || NoCounter);
        Ok(())
    }

    /// Replaces the contents of `hits` by [all hits](Self::all_hits) of all rays. Those of ray `i` are
    /// `hits[offsets[i]..offsets[i + 1]]`.
    ///
    /// # Errors
    /// Unless there is one offset more than there are rays, and memory for the hits.
    pub fn write_all_hits(
        &self,
        rays: &[Ray],
        hits: &mut Vec<Hit>,
        offsets: &mut [usize],
    ) -> Result<(), Error> {
        Error::check_length("offsets", offsets, rays.len() + 1)?;
        // The next piece may have a few times the hits of the last, and takes more while they are found.
        let checked =
            |lists: Lists| Error::check_memory(8 * size_of_val(&*lists.hits)).map(|()| lists);
        let gather = |range, ()| all_hits::in_pieces(self, rays, range).map(checked).collect();
        let chunks = self.share((rays.len(), Chunks::USUAL), |_| (), gather);
        let chunks: Vec<Vec<Lists>> = chunks.into_iter().collect::<Result<_, _>>()?;
        let count = chunks.iter().flatten().map(|lists| lists.hits.len()).sum();
        hits.clear();
        let refusal = |_| Error::OutOfMemory { bytes: count * size_of::<Hit>() };
        hits.try_reserve(count).map_err(refusal)?;
        offsets[0] = 0;
        let mut ends = offsets[1..].iter_mut();
        for lists in chunks.into_iter().flatten() {
            lists.ends.iter().zip(&mut ends).for_each(|(own, end)| *end = hits.len() + own);
            hits.extend(lists.hits);
        }
        Ok(())
    }

    /// Writes how many [hits](Self::all_hits) each ray has.
    ///
    /// # Errors
    /// If the slices differ in length.
    pub fn write_hit_counts(&self, rays: &[Ray], counts: &mut [u32]) -> Result<(), Error> {
        Error::check_length("counts", counts, rays.len())?;
        self.share_slice(counts, |range, counts| {
            let mut counts = counts.iter_mut();
            for lists in all_hits::in_pieces(self, rays, range) {
                lists.iter().zip(&mut counts).for_each(|(hits, count)| *count = hits.len() as u32);
            }
        });
        Ok(())
    }

    /// Answers every ray, and returns the counter of each chunk.
    pub(super) fn answer<T: Send, C: Counter + Send>(
        &self,
        rays: &[Ray],
        answers: &mut [T],
        kind: fn(&mut [T]) -> Answers<'_>,
        counter: impl Fn() -> C + Sync,
    ) -> Vec<C> {
        let (chunks, mut rest) = (trace::chunks(self, rays, kind(&mut []).is_ordered()), answers);
        let cut = |length| rest.split_off_mut(..length).unwrap_or_default();
        self.share((rays.len(), chunks), cut, |range, answers| {
            let mut counter = counter();
            let sink = Sink::new(self, range.start, &rays[range], kind(answers));
            trace::scene(self.scene, &self.options, sink, &mut counter);
            counter
        })
    }

    /// What `work` makes of each chunk of a slice, with its place in the whole.
    pub(crate) fn share_slice<T: Send, R: Send>(
        &self,
        mut items: &mut [T],
        work: impl Fn(Range<usize>, &mut [T]) -> R + Sync,
    ) -> Vec<R> {
        self.share(
            (items.len(), Chunks::USUAL),
            |length| items.split_off_mut(..length).unwrap_or_default(),
            work,
        )
    }

    /// What `work` makes of each chunk of `count` rays, with what `cut` gives for its length.
    fn share<T: Send, R: Send>(
        &self,
        (count, chunks): (usize, Chunks),
        mut cut: impl FnMut(usize) -> T,
        work: impl Fn(Range<usize>, T) -> R + Sync,
    ) -> Vec<R> {
        let parallel = self.parallel && count > chunks.unit;
        let threads = if parallel { rayon::current_num_threads() } else { 1 };
        let size = chunks.size(count, threads);
        let ranges = (0..count).step_by(size).map(|start| start..count.min(start + size));
        let chunks = ranges.map(|range| (cut(range.len()), range));
        let work = |(own, range)| work(range, own);
        if threads > 1 { parallel_map(chunks, work) } else { chunks.map(work).collect() }
    }
}
