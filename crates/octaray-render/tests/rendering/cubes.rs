//! glTF models of the cube from -1 to 1, with any material.

use std::fs;
use std::path::Path;

/// Its texture 0 is one texel.
pub fn write_cube(folder: &Path, name: &str, material: &str) {
    let corner = |index: u8| [1, 2, 4].map(|bit| if index & bit > 0 { 1.0_f32 } else { -1.0 });
    let quads =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let corners = quads.into_iter().flat_map(|[a, b, c, d]| [a, b, c, a, c, d]).map(corner);
    let texcoords = corners.clone().flat_map(|[x, _, z]| [x, z]);
    let bytes = Vec::from_iter(corners.flatten().chain(texcoords).flat_map(f32::to_le_bytes));
    fs::write(folder.join("cube.bin"), bytes).unwrap();
    image::RgbaImage::from_pixel(1, 1, image::Rgba([51, 102, 188, 153]))
        .save(folder.join("a.png"))
        .unwrap();
    let text = format!(
        r#"{{ "asset": {{ "version": "2.0" }}, "materials": [{{ {material} }}],
        "meshes": [{{ "primitives": [{{ "attributes": {{ "POSITION": 0, "TEXCOORD_0": 1 }}, "material": 0 }}] }}],
        "textures": [{{ "source": 0 }}], "images": [{{ "uri": "a.png" }}],
        "buffers": [{{ "uri": "cube.bin", "byteLength": 720 }}], "bufferViews": [{{ "byteLength": 720 }}],
        "accessors": [{{ "bufferView": 0, "componentType": 5126, "count": 36, "type": "VEC3" }},
            {{ "bufferView": 0, "byteOffset": 432, "componentType": 5126, "count": 36, "type": "VEC2" }}] }}"#
    );
    fs::write(folder.join(name), text).unwrap();
}

/// A dielectric with extensions, each as the end of its name and its keys.
pub fn material(color: f32, roughness: f32, extensions: &[(&str, &str)]) -> String {
    let each =
        extensions.iter().map(|(name, keys)| format!(r#""KHR_materials_{name}": {{ {keys} }}"#));
    format!(
        r#""pbrMetallicRoughness": {{ "baseColorFactor": [{color}, {color}, {color}, 1], "metallicFactor": 0,
        "roughnessFactor": {roughness} }}, "extensions": {{ {} }}"#,
        Vec::from_iter(each).join(", ")
    )
}

pub const CLEAR: (&str, &str) = ("transmission", r#""transmissionFactor": 1"#);
pub const SOLID: (&str, &str) = ("volume", r#""thicknessFactor": 1"#);

/// Writes a cube for each kind of layer, and returns the scene file's objects for a heap of them.
pub fn write_heap(folder: &Path) -> String {
    let sheen = ("sheen", r#""sheenColorFactor": [1, 0.5, 0.2], "sheenRoughnessFactor": 0.4"#);
    let coat = ("clearcoat", r#""clearcoatFactor": 1, "clearcoatNormalTexture": { "index": 0 }"#);
    let grooves = ("anisotropy", r#""anisotropyStrength": 0.8, "anisotropyRotation": 1"#);
    let film = ("iridescence", r#""iridescenceFactor": 1"#);
    let tinted = (
        "volume",
        r#""thicknessFactor": 1, "attenuationDistance": 1, "attenuationColor": [0.2, 0.5, 0.9]"#,
    );
    let veil = r#""pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } }, "alphaMode": "BLEND", "doubleSided": true"#;
    let materials = [
        material(0.3, 0.5, &[sheen, coat]),
        material(0.1, 0.2, &[grooves, film]),
        material(0.9, 0.4, &[CLEAR, tinted]),
        material(0.8, 0.3, &[CLEAR]),
        material(1.0, 0.0, &[CLEAR, SOLID, film]),
        veil.into(),
    ];
    let object = |(index, material): (usize, &String)| {
        write_cube(folder, &format!("{index}.gltf"), material);
        let (x, y, depth) = (index % 3, index / 3, if index == 4 { 0.01 } else { 0.4 });
        format!(
            "[[objects]]\ntype = 'mesh'\nfile = '{index}.gltf'\ntransform = [{{ scale = [0.4, 0.4, {depth}] }},
                {{ rotate = {{ axis = [1, 2, 0], degrees = 30 }} }}, {{ translate = [{x}, {y}.6, 0] }}]\n"
        )
    };
    materials.iter().enumerate().map(object).collect()
}
