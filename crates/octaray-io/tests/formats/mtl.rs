use glam::{Vec2, Vec3};
use octaray_io::{AlphaMode, Material, Options, Pixels, Wrap};

use crate::support::*;

fn material(definition: &str) -> Material {
    let folder = Folder::new();
    folder.write("a.mtl", format!("newmtl m\n{definition}"));
    folder.load("a.obj", format!("mtllib a.mtl\nusemtl m\n{TRIANGLE}")).materials.remove(0)
}

#[test]
fn triangles_get_the_material_named_before_them() {
    let folder = Folder::new();
    folder.write(
        "my lib.mtl",
        b"newmtl red paint\r\nKd 1 0 0\r\nnewmtl unused\r\nnewmtl \xe9\r\nKd 0.25\r\n",
    );
    folder.write("b.mtl", b"newmtl \xe8\nKd 0.5 # grey\n");
    let uses = b"usemtl Red Paint\nf 1 2 3 1\nusemtl \xe8\nf 1 2 3\nusemtl \xe9\nf 1 2 3\nusemtl lost\nf 1 2 3\n";
    let model =
        folder.load("a.obj", [TRIANGLE.as_bytes(), uses, b"mtllib my lib.mtl B.MTL"].concat());
    let red =
        |triangle| model.meshes[0].material(triangle).map(|m| model.materials[m].base_color.x);
    assert_eq!(
        [0, 1, 2, 3, 4, 5].map(red),
        [None, Some(1.0), Some(1.0), Some(0.5), Some(0.25), None]
    );
    assert_eq!(model.warnings, ["material `lost` is not defined"]);
    assert_eq!(model.files.len(), 3);
}

#[test]
fn illumination_models_become_glass_mirror_and_plastic() {
    let glass = material("Kd 0.01 0.01 0.01\nTf 0.1 0.1 0.1\nNi 2.5\nillum 7");
    assert_eq!(
        (glass.transmission, glass.ior, glass.solid, glass.base_color),
        (1.0, 2.5, true, Vec3::ONE)
    );
    let mirror = material("Kd 0 0 0\nKs 0.9 0.8 0.7\nillum 5");
    assert_eq!((mirror.metallic, mirror.roughness, mirror.base_color.z), (1.0, 0.0, 0.7));
    let maya = material("illum 4\nKd 0.5 0.5 0.5\nTf 1 1 1\nNi 1");
    assert_eq!((maya.transmission, maya.specular, maya.alpha_mode), (0.0, 0.0, AlphaMode::Opaque));
    let veil = material("Tr 0.75\nKs 0.5 0.5 0.5\nNs 30\nKe 1 2 3");
    assert_eq!(
        (veil.alpha, veil.alpha_mode, veil.roughness, veil.emission.z),
        (0.25, AlphaMode::Blend, 0.5, 3.0)
    );
    assert_eq!(material("Tr 1").alpha_mode, AlphaMode::Opaque);
}

#[test]
fn texture_options_come_before_a_name_with_spaces_and_backslashes() {
    let folder = Folder::new();
    folder.write("Maps/old wood.png", png(&[[1, 2, 3, 255], [4, 5, 6, 255]]));
    folder.write("mask.png", png(&[[9, 9, 9, 255]]));
    let maps = "map_Kd -s 2 3 -o 0.5 0.25 0 -clamp on -mm 0 1 .\\maps\\Old Wood.PNG\nmap_d C:\\work\\mask.png";
    folder.write("a.mtl", format!("newmtl m\nKd 0 0 0\n{maps}"));
    let model = folder.load("a.obj", format!("mtllib a.mtl\nusemtl m\n{TRIANGLE}"));
    assert_eq!(model.warnings, [""; 0]);
    let (material, texture) = (&model.materials[0], model.materials[0].base_color_texture.unwrap());
    assert_eq!((material.base_color, material.alpha_mode), (Vec3::ONE, AlphaMode::Blend));
    assert_eq!(model.images[texture.image].pixels, Pixels::Bytes(vec![[1, 2, 3, 9], [4, 5, 6, 9]]));
    assert_eq!(texture.wrap, [Wrap::Clamp; 2]);
    // OBJ's (1, 0.25) goes to (2.5, 1), and v is flipped on both sides.
    assert_eq!(texture.transform.transform_point2(Vec2::new(1.0, 0.75)), Vec2::new(2.5, 0.0));

    let options = Options { skip_textures: true, ..Options::default() };
    let bare = octaray_io::load(folder.path("a.obj"), &options).unwrap();
    assert!(bare.images.is_empty() && bare.materials[0].base_color_texture.is_none());
}

#[test]
fn what_is_missing_or_damaged_is_a_warning() {
    let folder = Folder::new();
    folder.write("bad.png", &png(&[[0; 4]; 64])[..50]);
    folder.write("good.png", png(&[[7; 4]]));
    folder.write("folder.png/x", "");
    let maps = "map_Kd bad.png\nmap_Ke good.png\nnorm gone.png\nmap_Pr folder.png\nmap_Pm x-none://host/a.png";
    folder.write("a.mtl", format!("newmtl m\nNs high\n{maps}"));
    let model = folder.load("a.obj", format!("mtllib old.mtl\nusemtl m\n{TRIANGLE}"));
    assert_measures(&model, 1, 3.0);
    for words in [
        "`old.mtl` was not found; using `a.mtl`",
        "`high` is no value",
        "bad.png: the image cannot be decoded",
        "`gone.png` was not found",
        "not a regular file",
        "is a URL",
    ] {
        assert_warns(&model, words);
    }
    assert_eq!(model.materials[0].base_color_texture, None);
    assert_eq!(
        model.images[model.materials[0].emission_texture.unwrap().image].pixels,
        Pixels::Bytes(vec![[7; 4]])
    );
}

#[test]
fn blenders_keys_have_its_meanings() {
    let folder = Folder::new();
    folder.write("grey.png", png(&[[90, 90, 90, 255]]));
    let load = |header: &str, keys: &str| {
        folder.write("a.mtl", format!("{header}\nnewmtl m\n{keys}"));
        folder.load("a.obj", format!("mtllib a.mtl\nusemtl m\n{TRIANGLE}")).materials.remove(0)
    };
    let (old, new) = ("# Blender MTL File: 'None'", "\u{feff}# Blender 4.2.0 MTL File: 'a.blend'");
    let keys = "Ns 250\nKa 0.75 0.75 0.75\nKd 0.5 0.5 0.5\nKs 0.25 0.25 0.25\nNi 1.45\n";
    for header in [old, new] {
        let metal = load(header, &format!("{keys}illum 3"));
        assert_eq!([metal.roughness, metal.metallic, metal.specular], [0.5, 0.75, 0.5]);
        let maps = load(
            header,
            &format!("{keys}illum 2\nmap_Ns grey.png\nrefl grey.png\nmap_Bump grey.png"),
        );
        assert_eq!([maps.roughness, maps.metallic], [1.0; 2]);
        assert!(maps.metallic_roughness_texture.is_some() && maps.normal_texture.is_none());
    }
    let veil = load(new, &format!("{keys}d 0.5\nillum 6"));
    assert_eq!([veil.metallic, veil.alpha, veil.transmission], [0.75, 0.5, 0.0]);
    assert_eq!([load(new, "d 0").alpha, load(old, "d 0").alpha], [0.0, 1.0]);
    let glass = load(new, "Pr 0\nPm 0\nPs 0\nPc 0.5\nPcr 0.25\nTf 1 1 1\nillum 2");
    assert!(glass.solid && glass.transmission == 1.0 && glass.sheen.is_none());
    assert_eq!(glass.clear_coat.map(|coat| [coat.strength, coat.roughness]), Some([0.5, 0.25]));
    assert_eq!(load("", &format!("{keys}illum 3\nrefl grey.png")).metallic, 0.0);
}
