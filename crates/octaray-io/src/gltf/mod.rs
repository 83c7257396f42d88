//! glTF 2.0 (Khronos 2021), as JSON or GLB.
//!
//! Only what the chosen scene uses is read, and each part is checked as it is read.

mod accessor;
mod container;
mod draco;
mod material;
mod mesh;
mod meshopt;
mod nodes;
mod pbr;
mod scene;
mod schema;
mod skin;
mod store;

use self::schema::{Document, Whole};
use self::store::Store;
use crate::error::{Parsed, quote};
use crate::loader::Loader;
use crate::{ErrorKind, Model, Place, input};

/// The extensions that are read.
const SUPPORTED: &[&str] = &[
    "CESIUM_RTC",
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_transform",
];

/// An extension with one of these words in its name holds only metadata, and is passed over in silence.
const METADATA: [&str; 5] = ["xmp", "metadata", "features", "audio", "animation"];

/// One with one of these cannot change the shape of a still model, so a file loads without it.
const LOOKS: [&str; 16] = [
    "blend",
    "environment",
    "image",
    "interactivity",
    "light",
    "lightmap",
    "lights",
    "material",
    "materials",
    "outline",
    "packing",
    "shader",
    "technique",
    "techniques",
    "texture",
    "textures",
];

pub(crate) fn read(bytes: &[u8], loader: &mut Loader) -> Parsed<Model> {
    let (json, binary) = container::split(bytes)?;
    let document = parse(json)?;
    let required = unsupported(&document.extensions_required, &LOOKS);
    if !required.is_empty() {
        let text = format!(
            "the file requires {required}, which Octaray does not support; export it without"
        );
        return Err(ErrorKind::Unsupported(text).into());
    }
    let used = unsupported(&document.extensions_used, &[]);
    if !used.is_empty() {
        loader.warn(format!("these extensions are ignored: {used}"));
    }
    let store = Store::open(&document, binary, bytes.len(), loader);
    let [triangles, vertices] =
        declared(&document).map(|count| count.min(store.allowance() / 12) as usize);
    // Most vertices have a normal and texture coordinates.
    loader.afford(triangles, 32 * vertices)?;
    scene::build(&store, loader)
}

/// Lists the extensions that are not read, but for metadata and those with a `harmless` word.
fn unsupported(names: &[String], harmless: &[&str]) -> String {
    let is_harmless = |word| METADATA.contains(&word) || harmless.contains(&word);
    let names = names
        .iter()
        .filter(|name| !SUPPORTED.contains(&name.as_str()) && !name.split('_').any(is_harmless));
    names.take(20).map(quote).collect::<Vec<_>>().join(", ")
}

/// About how many triangles and vertices the meshes have.
fn declared(document: &Document) -> [u64; 2] {
    let count = |index: Option<&Whole>| Some(document.accessors.get(index?.0)?.count.0 as u64);
    let primitives = document.meshes.iter().flat_map(|mesh| &mesh.primitives);
    primitives.fold([0u64; 2], |[triangles, vertices], primitive| {
        let own = count(primitive.attributes.get("POSITION")).unwrap_or(0);
        let corners = count(primitive.indices.as_ref()).unwrap_or(own);
        [triangles.saturating_add(corners / 3), vertices.saturating_add(own)]
    })
}

fn parse(json: &[u8]) -> Parsed<Document> {
    let text = input::decode_text(json);
    // Some writers pad a GLB's JSON with zeros instead of spaces.
    let text = text.trim_end_matches('\0');
    let document = serde_json::from_str::<Document>(text);
    // Version 1 has another structure, and its version says more than the error does.
    let version = match &document {
        Ok(document) => document.asset.version.clone(),
        Err(_) => {
            serde_json::from_str::<schema::Versioned>(text).ok().and_then(|only| only.asset.version)
        }
    };
    if let Some(version) = version.map(|version| version.to_string().replace('"', ""))
        && version.split('.').next() != Some("2")
    {
        return Err(container::other_version(quote(version)));
    }
    document.map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let kind = match error.is_eof() {
            true => ErrorKind::Truncated("its JSON ends early".into()),
            false => ErrorKind::Invalid(format!(
                "not valid glTF at column {}: {}",
                error.column(),
                quote(cause)
            )),
        };
        kind.at(Place::Line(error.line() as u64))
    })
}
