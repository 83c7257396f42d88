//! The vertices and triangles of one object.

use foldhash::HashMap;

use super::materials::{Look, Materials, WHITE, linear};
use super::paint;
use super::properties::{Groups, Property};
use super::slicer::{Role, Volume};
use super::xml::{Tag, expected, real, whole};
use crate::draft::wrong_index;
use crate::error::{Parsed, invalid};
use crate::loader::Loader;
use crate::{Attribute, Indexing, Mesh, limits};

pub(super) struct Builder<'a> {
    mesh: Mesh,
    /// The object's `pid` and `pindex`.
    group: Option<u32>,
    index: Option<u32>,
    /// Those that do not end before the next triangle.
    volumes: &'a [Volume],
    /// The triangles so far, with those that are left out.
    seen: usize,
    colors: Corners<[u8; 4]>,
    texcoords: Corners<[u32; 2]>,
}

impl<'a> Builder<'a> {
    pub(super) fn new(object: &Tag, volumes: &'a [Volume]) -> Self {
        Builder {
            mesh: Mesh::default(),
            group: object.whole("pid").ok(),
            index: object.whole("pindex").ok(),
            volumes,
            seen: 0,
            colors: Corners::new(WHITE),
            texcoords: Corners::new([0; 2]),
        }
    }

    pub(super) fn vertex(&mut self, tag: &Tag, scale: f64) -> Parsed<()> {
        let mut position = [None; 3];
        for attribute in tag.attributes() {
            let (name, value) = attribute?;
            if let [axis @ b'x'..=b'z'] = name.as_bytes() {
                position[usize::from(axis - b'x')] = Some(real(name, &value)? * scale);
            }
        }
        let [Some(x), Some(y), Some(z)] = position else {
            return Err(expected("`x`, `y` and `z`", "vertex", ""));
        };
        self.mesh.wide_positions.push([x, y, z]);
        Ok(())
    }

    pub(super) fn triangle(
        &mut self,
        tag: &Tag,
        groups: &Groups,
        materials: &mut Materials,
        loader: &mut Loader,
    ) -> Parsed<()> {
        let (mut corners, mut indices, mut group, mut painted) = ([None; 3], [None; 3], None, 0);
        for attribute in tag.attributes() {
            let (name, value) = attribute?;
            match name.as_bytes() {
                [b'v', n @ b'1'..=b'3'] => {
                    corners[usize::from(n - b'1')] = Some(whole(name, &value)?);
                }
                [b'p', n @ b'1'..=b'3'] => {
                    indices[usize::from(n - b'1')] = whole(name, &value).ok()
                }
                b"pid" => group = whole(name, &value).ok(),
                // Slicers know these by name, so scripts do not declare their namespace.
                _ if name == "paint_color" || name.ends_with(":mmu_segmentation") => {
                    painted = paint::extruder(&value, loader);
                }
                _ => {}
            }
        }
        let [Some(a), Some(b), Some(c)] = corners else {
            return Err(expected("`v1`, `v2` and `v3`", "triangle", ""));
        };
        let (last, vertices) = (a.max(b).max(c), self.mesh.vertices());
        if last as usize >= vertices {
            return Err(invalid(wrong_index(last, vertices)));
        }
        let Role::Printed { extruder } = self.next_role() else { return Ok(()) };

        let (group, first) = (group.or(self.group), indices[0].or(self.index));
        let filament = |extruder| materials.filament(extruder).filter(|_| extruder > 0);
        let (painted, filament) = (filament(painted), filament(extruder));
        let own = group.filter(|_| painted.is_none()).and_then(|_| {
            let first = first.or(Some(0));
            let [a, b, c] = indices.map(|index| groups.get(group, index.or(first)));
            let corners = (|| Some([a?, b?, c?]))();
            if corners.is_none() {
                loader.warn("colours that are missing or damaged are left out");
            }
            corners
        });
        if let Some(look) = own.map(|own| self.dress(own, materials)).or(painted).or(filament) {
            self.mesh.materials.resize(self.mesh.triangles.len(), Mesh::NO_MATERIAL);
            self.mesh.materials.push(materials.index(look));
        }
        self.mesh.triangles.push([a, b, c]);
        Ok(())
    }

    fn next_role(&mut self) -> Role {
        let ended = self.volumes.iter().take_while(|volume| volume.last < self.seen).count();
        self.volumes = &self.volumes[ended..];
        let volume = self.volumes.first().filter(|volume| volume.first <= self.seen);
        self.seen += 1;
        volume.map_or(Role::default(), |volume| volume.role)
    }

    /// Stores what varies over the next triangle, and returns the rest.
    fn dress(&mut self, corners: [Property; 3], materials: &Materials) -> Look {
        let (triangle, look) = (self.mesh.triangles.len(), corners[0].look);
        if look.texture.is_some() {
            self.texcoords.set(triangle, corners.map(|corner| corner.texcoord.map(f32::to_bits)));
        }
        let colors = corners.map(|corner| corner.look.color);
        if colors == [look.color; 3] && materials.has_room_for(look) {
            return look;
        }
        self.colors.set(triangle, colors);
        Look { texture: look.texture, ..Look::of(WHITE) }
    }

    /// Fails if the mesh so far is too large. Nothing declares its size.
    pub(super) fn afford(&self, loader: &Loader) -> Parsed<()> {
        let (vertices, triangles) = (self.mesh.vertices(), self.mesh.triangles.len());
        limits::check_elements(vertices, "vertices")?;
        limits::check_elements(triangles, "triangles")?;
        let corners = self.colors.indices.len() + self.texcoords.indices.len();
        loader.afford(triangles, 24 * vertices + 12 * corners + 4 * self.mesh.materials.len())
    }

    pub(super) fn finish(self) -> Option<Mesh> {
        let Builder { mut mesh, colors, texcoords, .. } = self;
        let triangles = mesh.triangles.len();
        if !mesh.materials.is_empty() {
            mesh.materials.resize(triangles, Mesh::NO_MATERIAL);
        }
        mesh.colors = colors.finish(triangles, linear);
        mesh.texcoords.extend(texcoords.finish(triangles, |bits| bits.map(f32::from_bits)));
        mesh.wide_positions.shrink_to_fit();
        mesh.triangles.shrink_to_fit();
        (triangles > 0).then_some(mesh)
    }
}

/// The values that one mesh uses, of groups that any number of meshes may share.
struct Corners<T> {
    /// For triangles without values. It has the index 0, and is not among the `places`.
    filler: T,
    places: HashMap<T, u32>,
    indices: Vec<[u32; 3]>,
}

impl<T: Copy + Eq + std::hash::Hash> Corners<T> {
    fn new(filler: T) -> Self {
        Corners { filler, places: HashMap::default(), indices: Vec::new() }
    }

    fn set(&mut self, triangle: usize, values: [T; 3]) {
        self.indices.resize(triangle, [0; 3]);
        self.indices.push(values.map(|value| {
            let next = self.places.len() as u32 + 1;
            *self.places.entry(value).or_insert(next)
        }));
    }

    fn finish<V: Copy>(mut self, triangles: usize, make: fn(T) -> V) -> Option<Attribute<V>> {
        self.indices.first()?;
        self.indices.resize(triangles, [0; 3]);
        let mut values = vec![make(self.filler); self.places.len() + 1];
        self.places.into_iter().for_each(|(value, place)| values[place as usize] = make(value));
        Some(Attribute { values, indexing: Indexing::PerCorner(self.indices) })
    }
}
