//! The arrays of `HITS.npz`.

use anyhow::Result;
use octaray::Hit;
use octaray_io::{Column, Npz};

use super::Kind;
use super::batch::{Answers, Batch};

/// The hits that are written at a time. One ray can have any number.
const HITS: usize = 1 << 16;

/// An archive, and all arrays that it can have.
pub(super) struct Arrays {
    archive: Npz,
    kind: Kind,
    /// The hits that `offsets` covers so far.
    hits: u64,
    occluded: Column<bool>,
    offsets: Column<i64>,
    t: Column<f32>,
    u: Column<f32>,
    v: Column<f32>,
    object: Column<u32>,
    primitive: Column<u32>,
    normal: Column<f32>,
}

impl Arrays {
    pub(super) fn new(archive: Npz, kind: Kind) -> Result<Self> {
        let mut offsets = archive.column();
        offsets.extend([0])?;
        Ok(Arrays {
            kind,
            hits: 0,
            occluded: archive.column(),
            offsets,
            t: archive.column(),
            u: archive.column(),
            v: archive.column(),
            object: archive.column(),
            primitive: archive.column(),
            normal: archive.column(),
            archive,
        })
    }

    pub(super) fn extend(&mut self, batch: &Batch) -> Result<()> {
        match &batch.answers {
            Answers::Any(occluded) => Ok(self.occluded.extend(occluded.iter().copied())?),
            Answers::Closest(hits) => self.add_hits(batch, hits, &mut (0..)),
            Answers::All(hits, offsets) => {
                let earlier = self.hits as i64;
                self.offsets.extend(offsets[1..].iter().map(|&end| earlier + end as i64))?;
                self.hits += hits.len() as u64;
                let runs = offsets.windows(2).enumerate();
                let mut rays =
                    runs.flat_map(|(ray, ends)| std::iter::repeat_n(ray, ends[1] - ends[0]));
                self.add_hits(batch, hits, &mut rays)
            }
        }
    }

    /// `rays` gives the index of each one's ray.
    fn add_hits(
        &mut self,
        batch: &Batch,
        hits: &[Hit],
        rays: &mut dyn Iterator<Item = usize>,
    ) -> Result<()> {
        for hits in hits.chunks(HITS) {
            let rays = Vec::from_iter(rays.take(hits.len()));
            let own = || rays.iter().zip(hits).map(|(&ray, &hit)| batch.own(ray, hit));
            self.t.extend(own().map(|hit| hit.t))?;
            self.u.extend(hits.iter().map(|hit| hit.u))?;
            self.v.extend(hits.iter().map(|hit| hit.v))?;
            self.object.extend(own().map(|hit| hit.object))?;
            self.primitive.extend(hits.iter().map(|hit| hit.primitive))?;
            self.normal
                .extend(bytemuck::cast_slice(&batch.normals(hits, &rays)?).iter().copied())?;
        }
        Ok(())
    }

    /// Writes the archive, for rays of this shape.
    pub(super) fn commit(mut self, shape: &[u64]) -> Result<()> {
        let shape = match self.kind {
            Kind::Any => {
                self.archive.add("occluded", shape, self.occluded)?;
                return Ok(self.archive.commit()?);
            }
            Kind::Closest => shape,
            Kind::All => {
                self.archive.add("offsets", &[shape.iter().product::<u64>() + 1], self.offsets)?;
                &[self.hits]
            }
        };
        self.archive.add("t", shape, self.t)?;
        self.archive.add("u", shape, self.u)?;
        self.archive.add("v", shape, self.v)?;
        self.archive.add("object", shape, self.object)?;
        self.archive.add("primitive", shape, self.primitive)?;
        self.archive.add("normal", &[shape, &[3]].concat(), self.normal)?;
        Ok(self.archive.commit()?)
    }
}
