//! `KHR_draco_mesh_compression`.

use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder};

use super::accessor::Accessor;
use super::schema::{self, Attributes, Whole};
use super::store::Store;
use crate::error::{Parsed, invalid};

/// The decoder's tables take about this many bytes for each face.
const BYTES_PER_FACE: u64 = 48;

/// One decoded primitive.
pub(super) struct Draco<'a> {
    mesh: draco_core::Mesh,
    ids: &'a Attributes,
}

impl<'a> Draco<'a> {
    pub(super) fn decode(store: &Store, about: &'a schema::Draco) -> Parsed<Self> {
        let limits = DecodeLimits::default()
            .with_max_faces(store.allowance() / BYTES_PER_FACE)
            .with_max_points(store.allowance() / BYTES_PER_FACE)
            .with_max_decoded_bytes(store.allowance());
        let mut buffer = DecoderBuffer::new(store.view(about.buffer_view)?).with_limits(limits);
        let mut mesh = draco_core::Mesh::new();
        MeshDecoder::new()
            .decode(&mut buffer, &mut mesh)
            .map_err(|error| invalid(format!("the Draco data cannot be decoded: {error}")))?;
        store.spend(mesh.num_faces().max(mesh.num_points()), 12)?;
        Ok(Draco { mesh, ids: &about.attributes })
    }

    pub(super) fn triangles(&self) -> Vec<[u32; 3]> {
        self.mesh.faces().iter().map(|face| face.map(|point| point.0)).collect()
    }

    /// The attribute of this name, unless it is stored outside the Draco data.
    pub(super) fn attribute(
        &self,
        store: &Store,
        name: &str,
        accessor: Whole,
    ) -> Parsed<Option<Accessor<'static>>> {
        let Some(id) = self.ids.get(name) else { return Ok(None) };
        let attribute =
            u32::try_from(id.0).ok().and_then(|id| self.mesh.attribute_by_unique_id(id));
        let attribute = attribute.ok_or_else(|| {
            invalid(format!("the Draco data has no attribute {} for {name}", id.0))
        })?;
        let components = usize::from(attribute.num_components()).clamp(1, 4);
        store.spend(self.mesh.num_points(), 4 * components)?;
        let values = attribute.read_f32s(self.mesh.num_points(), components);
        Accessor::decoded(&values, components, accessor.of(&store.document.accessors, "accessor")?)
            .map(Some)
    }
}
