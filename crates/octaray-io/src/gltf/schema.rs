//! The part of glTF's JSON that is read.
//!
//! The `gltf` crate narrows node transforms to f32 while parsing, which loses georeferenced models.
//! Names and defaults here follow the specification.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::error::{Parsed, invalid};

/// An index, count or offset. The specification lets it be written as `1.0`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Whole(pub(super) usize);

impl TryFrom<f64> for Whole {
    type Error = String;

    fn try_from(value: f64) -> Result<Whole, String> {
        let valid = (0.0..=(1u64 << 53) as f64).contains(&value) && value as usize as f64 == value;
        if valid {
            Ok(Whole(value as usize))
        } else {
            Err(format!("{value:?} is not an index or a size"))
        }
    }
}

impl Whole {
    /// The item at this index in the file's list of `what`.
    pub(super) fn of<'a, T>(self, list: &'a [T], what: &str) -> Parsed<&'a T> {
        list.get(self.0).ok_or_else(|| {
            invalid(format!("{what} index {} is out of range: the file has {}", self.0, list.len()))
        })
    }
}

/// Declares JSON objects in which every key may be absent.
macro_rules! objects {
    ($($name:ident { $($(#[$meta:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(Default, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase", expecting = "an object")]
        pub(super) struct $name { $($(#[$meta])* pub(super) $field: $type,)* }
    )*};
}

pub(super) use objects;

pub(super) type Attributes = BTreeMap<String, Whole>;

objects! {
    Versioned {
        asset: Asset,
    }
    Asset {
        version: Option<serde_json::Value>,
    }
    Document {
        asset: Asset,
        extensions_used: Vec<String>,
        extensions_required: Vec<String>,
        scene: Option<Whole>,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        skins: Vec<Skin>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<BufferView>,
        buffers: Vec<Buffer>,
        // Each is parsed when used, so that a fault in one does not stop the geometry.
        materials: Vec<serde_json::Value>,
        textures: Vec<Texture>,
        images: Vec<Image>,
        samplers: Vec<Sampler>,
        cameras: Vec<Camera>,
        extensions: DocumentExtensions,
    }
    DocumentExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        punctual: Lights,
        #[serde(rename = "KHR_materials_variants")]
        variants: Variants,
        #[serde(rename = "CESIUM_RTC")]
        relative_to: Center,
    }
    Variants {
        variants: Vec<Variant>,
    }
    Variant {
        name: String,
    }
    Center {
        center: [f64; 3],
    }

    Scene {
        nodes: Vec<Whole>,
    }
    Node {
        name: Option<String>,
        children: Vec<Whole>,
        matrix: Option<[f64; 16]>,
        translation: Option<[f64; 3]>,
        rotation: Option<[f64; 4]>,
        scale: Option<[f64; 3]>,
        mesh: Option<Whole>,
        camera: Option<Whole>,
        skin: Option<Whole>,
        weights: Vec<f64>,
        extensions: NodeExtensions,
    }
    NodeExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        punctual: NodeLight,
        #[serde(rename = "EXT_mesh_gpu_instancing")]
        instancing: Instancing,
        #[serde(rename = "KHR_node_visibility")]
        visibility: Visibility,
    }
    Skin {
        joints: Vec<Whole>,
        inverse_bind_matrices: Option<Whole>,
    }
    NodeLight {
        light: Option<Whole>,
    }
    Instancing {
        attributes: Attributes,
    }
    Visibility {
        visible: Option<bool>,
    }

    Camera {
        name: Option<String>,
        perspective: Option<Perspective>,
        orthographic: Option<Orthographic>,
    }
    Perspective {
        yfov: f32,
        aspect_ratio: Option<f32>,
        znear: f32,
    }
    Orthographic {
        xmag: f32,
        ymag: f32,
        znear: f32,
    }
    Lights {
        lights: Vec<Light>,
    }
    Light {
        r#type: String,
        color: Option<[f32; 3]>,
        intensity: Option<f32>,
        range: Option<f32>,
        spot: Spot,
    }
    Spot {
        inner_cone_angle: f32,
        outer_cone_angle: Option<f32>,
    }

    Mesh {
        primitives: Vec<Primitive>,
        weights: Vec<f64>,
    }
    Primitive {
        attributes: Attributes,
        indices: Option<Whole>,
        material: Option<Whole>,
        mode: Option<Whole>,
        targets: Vec<Attributes>,
        extensions: PrimitiveExtensions,
    }
    PrimitiveExtensions {
        #[serde(rename = "KHR_draco_mesh_compression")]
        draco: Option<Draco>,
        #[serde(rename = "KHR_materials_variants")]
        variants: Mappings,
    }
    Mappings {
        mappings: Vec<Mapping>,
    }
    Mapping {
        material: Whole,
        variants: Vec<Whole>,
    }
    Draco {
        buffer_view: Whole,
        attributes: Attributes,
    }

    Accessor {
        buffer_view: Option<Whole>,
        byte_offset: Whole,
        component_type: Whole,
        normalized: bool,
        count: Whole,
        r#type: String,
        sparse: Option<Sparse>,
    }
    Sparse {
        count: Whole,
        indices: SparsePart,
        values: SparsePart,
    }
    SparsePart {
        buffer_view: Whole,
        byte_offset: Whole,
        component_type: Whole,
    }
    BufferView {
        buffer: Whole,
        byte_offset: Whole,
        byte_length: Whole,
        byte_stride: Whole,
        extensions: BufferViewExtensions,
    }
    BufferViewExtensions {
        #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
        meshopt: Option<Meshopt>,
    }
    Meshopt {
        buffer: Whole,
        byte_offset: Whole,
        byte_length: Whole,
        byte_stride: Whole,
        count: Whole,
        mode: String,
        filter: Option<String>,
    }
    Buffer {
        uri: Option<String>,
        byte_length: Whole,
    }

    TextureInfo {
        // Signed, because some writers put -1 for no texture.
        index: f64,
        tex_coord: Whole,
        scale: Option<f32>,
        extensions: TextureInfoExtensions,
    }
    TextureInfoExtensions {
        #[serde(rename = "KHR_texture_transform")]
        transform: TextureTransform,
    }
    TextureTransform {
        offset: [f32; 2],
        rotation: f32,
        scale: Option<[f32; 2]>,
        tex_coord: Option<Whole>,
    }
    Texture {
        source: Option<Whole>,
        sampler: Option<f64>,
        extensions: TextureExtensions,
    }
    TextureExtensions {
        #[serde(rename = "EXT_texture_webp")]
        webp: OtherSource,
        #[serde(rename = "KHR_texture_basisu")]
        basis: OtherSource,
        #[serde(rename = "EXT_texture_avif")]
        avif: OtherSource,
        #[serde(rename = "MSFT_texture_dds")]
        dds: OtherSource,
    }
    OtherSource {
        source: Option<Whole>,
    }
    Sampler {
        mag_filter: Option<f64>,
        wrap_s: Option<f64>,
        wrap_t: Option<f64>,
    }
    Image {
        uri: Option<String>,
        buffer_view: Option<Whole>,
    }
}
