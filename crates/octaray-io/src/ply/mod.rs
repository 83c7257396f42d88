//! Stanford PLY (Turk 1994), in ASCII and both byte orders.

mod ascii;
mod binary;
mod body;
mod faces;
mod header;
mod vertices;

use ascii::Ascii;
use binary::Binary;
use body::Body;
use faces::Faces;
use header::{Encoding, Header};

use crate::draft::Draft;
use crate::error::{Parsed, quote};
use crate::loader::Loader;
use crate::source::Source;
use crate::textures::Recipe;
use crate::{Material, Mesh, Texture, color};

pub(crate) fn read(source: &Source, loader: &mut Loader) -> Parsed<Draft> {
    let source = &source.ascii_compatible()?;
    let header = Header::read(source)?;
    match header.encoding {
        Encoding::Ascii => {
            read_body(&header, Ascii::new(source, &header, loader.progress)?, loader)
        }
        Encoding::Binary { big_endian } => {
            read_body(&header, Binary::new(source, header.length, big_endian), loader)
        }
    }
}

fn read_body<'a>(header: &Header, mut body: impl Body<'a>, loader: &mut Loader) -> Parsed<Draft> {
    let named = |name: &[u8]| header.elements.iter().find(|element| element.name == name);
    let bytes = named(b"vertex").map_or(0, |element| vertices::bytes(element, &body));
    loader
        .afford(named(b"face").map_or(0, |element| faces::most_triangles(element, &body)), bytes)?;

    let mut draft = Draft::default();
    let mut faces = Faces::new(header.vertices());
    let mut vertex_colors = Vec::new();
    for element in header.elements.iter().filter(|element| element.count > 0) {
        match &element.name[..] {
            b"vertex" => vertices::read(element, &mut body, &mut draft, loader.progress)
                .map(|colors| vertex_colors = colors),
            b"face" => faces.read(element, &mut body, &mut draft, loader.progress),
            b"tristrips" => faces.read_strips(element, &mut body, &mut draft),
            _ => body.skip_element(element),
        }
        .map_err(|fault| fault.within(format!("element {}", quote(&element.name))))?;
    }
    if let Some(place) = body.surplus()? {
        loader.warn(format!("data from {place} on is ignored, as the header does not declare it"));
    }

    let (face_colors, texture_numbers) = faces.finish(&mut draft.mesh);
    // MeshLab writes grey vertex colours beside a texture, and shows only the texture.
    if !attach_textures(header, texture_numbers, &mut draft, loader) {
        draft.mesh.colors = color::choose(vertex_colors, face_colors);
    }
    Ok(draft)
}

/// Makes a material of each `comment TextureFile`, and tells whether any of them was found.
fn attach_textures(
    header: &Header,
    mut numbers: Vec<u32>,
    draft: &mut Draft,
    loader: &mut Loader,
) -> bool {
    if draft.mesh.texcoords.is_empty() {
        return false;
    }
    let is_gzip = loader.path.extension().is_some_and(|own| own.eq_ignore_ascii_case("gz"));
    let plain = if is_gzip { loader.path.with_extension("") } else { loader.path.into() };
    let stem = plain.file_stem().unwrap_or_default().to_string_lossy();
    let mut material_of = |name: &String| {
        // MeshLab's stand-in for the file's own name.
        let name = &name.replacen("<this>", &stem, 1);
        let image = loader.find_texture(loader.path, name)?;
        let base_color_texture = Some(Texture::new(loader.textures.add(Recipe::file(image))));
        draft.materials.push(Material {
            name: name.clone(),
            base_color_texture,
            specular: 0.0,
            ..Material::default()
        });
        Some(draft.materials.len() as u32 - 1)
    };
    let materials: Vec<u32> =
        header.textures.iter().map(|name| material_of(name).unwrap_or(Mesh::NO_MATERIAL)).collect();
    if draft.materials.is_empty() {
        return false;
    }
    numbers.resize(draft.mesh.triangles.len(), 0);
    for number in &mut numbers {
        *number = materials.get(*number as usize).copied().unwrap_or(Mesh::NO_MATERIAL);
    }
    draft.mesh.materials = numbers;
    true
}
