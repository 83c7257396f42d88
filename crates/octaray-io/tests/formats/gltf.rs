//! Containers, accessors, primitives and compression.

use base64::Engine;
use meshoptimizer_rs::{Workspace, codec};
use serde_json::{Value, json};

use crate::support::*;

const POINTS: [f32; 12] = [0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 3.0, 0.0, 2.0, 3.0, 0.0];

/// A file under construction. At first one node holds one triangle of area 3.
pub struct Gltf {
    pub json: Value,
    buffer: Vec<u8>,
}

impl Gltf {
    pub fn new() -> Gltf {
        let json = json!({
            "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}], "bufferViews": [], "accessors": [],
        });
        let mut gltf = Gltf { json, buffer: Vec::new() };
        gltf.floats("VEC3", 3, &POINTS);
        gltf
    }

    fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.push("bufferViews", view)
    }

    fn accessor(&mut self, kind: &str, component: u32, count: usize, bytes: &[u8]) -> usize {
        let view = self.view(bytes);
        self.push(
            "accessors",
            json!({"bufferView": view, "type": kind, "componentType": component, "count": count}),
        )
    }

    pub fn floats(&mut self, kind: &str, count: usize, values: &[f32]) -> usize {
        self.accessor(kind, 5126, count, bytemuck::cast_slice(values))
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    fn with_uri(&self, uri: Value) -> String {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"uri": uri, "byteLength": self.buffer.len()}]);
        json.to_string()
    }

    pub fn text(&self) -> String {
        let data = base64::engine::general_purpose::STANDARD.encode(&self.buffer);
        self.with_uri(format!("data:application/octet-stream;base64,{data}").into())
    }

    fn glb(&self) -> Vec<u8> {
        let chunk = |kind: &[u8], data: &[u8], pad: u8| {
            let length = data.len().next_multiple_of(4);
            [&(length as u32).to_le_bytes(), kind, data, &vec![pad; length - data.len()]].concat()
        };
        let chunks = [
            chunk(b"JSON", self.with_uri(Value::Null).as_bytes(), b' '),
            chunk(b"BIN\0", &self.buffer, 0),
        ]
        .concat();
        [b"glTF\x02\0\0\0", &(chunks.len() as u32 + 12).to_le_bytes()[..], &chunks].concat()
    }

    #[track_caller]
    pub fn parse(&self) -> octaray_io::Model {
        parse("a.gltf", self.text())
    }

    #[track_caller]
    pub fn assert_refused(&self, words: &str) {
        assert_refused("a.gltf", self.text(), words);
    }
}

#[test]
fn buffers_come_from_chunks_data_and_files() {
    let (gltf, folder) = (Gltf::new(), Folder::new());
    assert_measures(&parse("a.glb", gltf.glb()), 1, 3.0);
    assert_measures(
        &parse("a.gltf", format!("\u{feff}{}", gltf.text().replace(":3,", ":3.0,"))),
        1,
        3.0,
    );
    for (name, uri) in [
        ("dé jà.bin", "d%C3%A9%20j%C3%A0.bin"),
        ("a b.bin", "./a b.bin"),
        ("50%25.bin", "50%25.bin"),
    ] {
        let buffer = folder.write(name, &gltf.buffer);
        let model = folder.load("a.gltf", gltf.with_uri(uri.into()));
        assert_measures(&model, 1, 3.0);
        assert_eq!(model.files, [folder.path("a.gltf"), buffer]);
    }
    folder.write("short.bin", &gltf.buffer[..40]);
    for (uri, words) in [
        ("short.bin", "truncated"),
        ("gone.bin", "`gone.bin` was not found"),
        ("x-none://host/a.bin", "is a URL"),
    ] {
        let error = octaray_io::load(
            folder.write("a.gltf", gltf.with_uri(uri.into())),
            &Default::default(),
        );
        assert!(error.unwrap_err().to_string().contains(words));
    }
}

#[test]
fn every_truncation_is_reported() {
    for bytes in [Gltf::new().glb(), Gltf::new().text().into()] {
        (4..bytes.len()).for_each(|length| assert_refused("a.glb", &bytes[..length], "truncated"));
    }
}

#[test]
fn strips_and_fans_follow_the_specification() {
    let mut gltf = Gltf::new();
    gltf.json["accessors"][0]["count"] = 4.into();
    gltf.primitive()["mode"] = 5.into();
    assert_eq!(gltf.parse().meshes[0].triangles, [[0, 1, 2], [1, 3, 2]]);
    gltf.primitive()["indices"] = gltf.accessor("SCALAR", 5121, 4, &[0, 1, 3, 2]).into();
    gltf.primitive()["mode"] = 6.into();
    assert_eq!(gltf.parse().meshes[0].triangles, [[1, 3, 0], [3, 2, 0]]);
    gltf.primitive()["mode"] = 0.into();
    gltf.assert_refused("no triangles: its meshes hold only points or lines");
}

#[test]
fn quantized_and_interleaved_positions() {
    let mut gltf = Gltf::new();
    let values: [i16; 16] = [9, 0, 0, 0, 9, 32767, 0, 0, 9, 0, -32768, 0, 9, 9, 9, 9];
    let index = gltf.accessor("VEC3", 5122, 3, bytemuck::cast_slice(&values));
    gltf.json["bufferViews"][index]["byteStride"] = 8.into();
    gltf.json["accessors"][index]["byteOffset"] = 2.into();
    gltf.primitive()["attributes"]["POSITION"] = index.into();
    assert_eq!(
        gltf.parse().meshes[0].positions,
        [[0.0; 3], [32767.0, 0.0, 0.0], [0.0, -32768.0, 0.0]]
    );
    gltf.json["accessors"][index]["normalized"] = true.into();
    assert_eq!(gltf.parse().meshes[0].positions, [[0.0; 3], [1.0, 0.0, 0.0], [0.0, -1.0, 0.0]]);
}

#[test]
fn sparse_values_replace_data_or_zeros() {
    let mut gltf = Gltf::new();
    let (indices, values) = (gltf.view(&[2]), gltf.view(bytemuck::cast_slice(&[0f32, 5.0, 0.0])));
    gltf.json["accessors"][0]["sparse"] = json!({"count": 1, "indices": {"bufferView": indices, "componentType": 5121}, "values": {"bufferView": values}});
    assert_measures(&gltf.parse(), 1, 5.0);
    gltf.json["accessors"][0]["bufferView"] = Value::Null;
    assert_eq!(gltf.parse().meshes[0].positions, [[0.0; 3], [0.0; 3], [0.0, 5.0, 0.0]]);
    gltf.json["accessors"][0]["count"] = 3_000_000_000u32.into();
    gltf.assert_refused("more than the file can hold");
}

#[test]
fn primitives_merge_with_their_attributes_and_materials() {
    let mut gltf = Gltf::new();
    let (positions, colors) = (
        gltf.floats("VEC3", 4, &POINTS),
        gltf.accessor("VEC3", 5121, 4, &[0, 0, 0, 255, 0, 0, 0, 255, 0, 0, 0, 255]),
    );
    let indices = gltf.accessor("SCALAR", 5121, 3, &[3, 2, 1]);
    let plain = gltf.primitive().clone();
    let colored = json!({"attributes": {"POSITION": positions, "COLOR_0": colors}, "indices": indices, "material": 1});
    gltf.json["meshes"][0]["primitives"] = json!([plain, colored, plain]);
    gltf.json["materials"] = json!([{}, {"name": "second"}]);
    let model = gltf.parse();
    let mesh = &model.meshes[0];
    assert_eq!(corners(&model)[1], [[2.0, 3.0, 0.0], [0.0, 3.0, 0.0], [2.0, 0.0, 0.0]]);
    assert_eq!(
        [0, 1, 2].map(|t| mesh.material(t).map(|m| &*model.materials[m].name)),
        [None, Some("second"), None]
    );
    let first_color =
        |triangle| mesh.colors.as_ref().unwrap().corners(&mesh.triangles, triangle)[0];
    assert_eq!([0, 1, 2].map(first_color), [[1.0; 4], [0.0, 0.0, 1.0, 1.0], [1.0; 4]]);
}

#[test]
fn meshopt_views_are_unpacked() {
    let mut gltf = Gltf::new();
    let packed = codec::encode_vertex_buffer(
        bytemuck::cast_slice(&POINTS),
        4,
        12,
        Default::default(),
        &mut Workspace::default(),
    )
    .unwrap();
    let view = gltf.view(&packed);
    let mut about = gltf.json["bufferViews"][view].clone();
    (about["count"], about["byteStride"], about["mode"]) =
        (4.into(), 12.into(), "ATTRIBUTES".into());
    gltf.json["bufferViews"][0] =
        json!({"buffer": 1, "byteLength": 48, "extensions": {"KHR_meshopt_compression": about}});
    assert_eq!(corners(&gltf.parse()), corners(&Gltf::new().parse()));
    gltf.json["bufferViews"][0]["extensions"]["KHR_meshopt_compression"]["count"] =
        1_000_000_000.into();
    gltf.assert_refused("expands past the limit");
}

#[test]
fn draco_primitives_are_decoded() {
    use draco_core::{
        DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, MeshEncoder, PointAttribute,
    };
    let (mut mesh, mut positions) = (draco_core::Mesh::new(), PointAttribute::new());
    positions.init(GeometryAttributeType::Position, 3, DataType::Float32, false, 4);
    positions.buffer_mut().write(0, bytemuck::cast_slice(&POINTS));
    mesh.add_attribute(positions);
    mesh.set_num_faces(2);
    mesh.set_faces_from_flat_indices(&[0, 1, 2, 2, 1, 3]);
    let (mut encoder, mut packed) = (MeshEncoder::new(), EncoderBuffer::new());
    encoder.set_mesh(mesh);
    encoder.encode(&EncoderOptions::new(), &mut packed).unwrap();

    let mut gltf = Gltf::new();
    let view = gltf.view(packed.data());
    gltf.json["accessors"][0]["bufferView"] = Value::Null;
    gltf.primitive()["extensions"] =
        json!({"KHR_draco_mesh_compression": {"bufferView": view, "attributes": {"POSITION": 0}}});
    assert_measures(&gltf.parse(), 2, 6.0);
    gltf.json["bufferViews"][view]["byteLength"] = 20.into();
    gltf.assert_refused("the Draco data cannot be decoded");
}

#[test]
fn faults_name_their_part() {
    for (pointer, value, words) in [
        ("/asset/version", json!("1.0"), "convert it to glTF 2.0"),
        (
            "/accessors/0/count",
            json!(5),
            "mesh 0: primitive 0: accessor 0: 5 elements at offset 0 reach past",
        ),
        ("/accessors/0/count", json!(-1), "line 1: not valid glTF at column"),
        ("/accessors/0/type", json!("VEC2"), "does not suit"),
        ("/bufferViews/0/byteOffset", json!(1e15), "reach past the end of buffer 0"),
        ("/nodes/0/mesh", json!(1), "mesh index 1 is out of range"),
        ("/scenes/0/nodes", json!([]), "no triangles"),
    ] {
        let mut gltf = Gltf::new();
        *gltf.json.pointer_mut(pointer).unwrap() = value;
        gltf.assert_refused(words);
    }
    let mut gltf = Gltf::new();
    gltf.primitive()["indices"] = gltf.accessor("SCALAR", 5121, 3, &[0, 1, 3]).into();
    gltf.assert_refused("vertex index 3 is out of range");
    gltf.json["extensionsRequired"] = json!(["KHR_mesh_quantization", "ACME_voxels"]);
    gltf.assert_refused("requires `ACME_voxels`,");
}
