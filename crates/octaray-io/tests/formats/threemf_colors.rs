use octaray_io::{AlphaMode, Model, Pixels, Wrap, srgb_to_linear};

use crate::support::*;
use crate::threemf::{FACE, ITEM, assembly, model, package};

const RED: Option<[f32; 3]> = Some([1.0, 0.0, 0.0]);
const GREEN: Option<[f32; 3]> = Some([0.0, 1.0, 0.0]);
const BLUE: Option<[f32; 3]> = Some([0.0, 0.0, 1.0]);

const GROUPS: &str = "<basematerials id='5'><base name='R &amp; D' displaycolor='#FF0000'/>\
    <base name='glass' displaycolor='#0000ff33'/></basematerials>\
    <m:colorgroup id='6'><m:color color='#00FF00FF'/><m:color color='#808080'/>\
    <m:color color='#00FF0080'/></m:colorgroup>";

/// Object 1, with a triangle for each of these lists of attributes.
fn object(own: &str, triangles: &[&str]) -> String {
    let one = "<triangle v1='0' v2='1' v3='2'/>";
    let all: String =
        triangles.iter().map(|more| one.replace("/>", &format!(" {more}/>"))).collect();
    format!("<object id='1' {own}>{}</object>", FACE.replace(one, &all))
}

/// The colour at the first corner of each placed triangle that has a material.
fn colors(model: &Model) -> Vec<Option<[f32; 3]>> {
    let meshes = model.instances.iter().map(|instance| &model.meshes[instance.mesh]);
    let triangles =
        meshes.flat_map(|mesh| (0..mesh.triangles.len()).map(move |index| (mesh, index)));
    let color = |(mesh, index): (&octaray_io::Mesh, usize)| {
        let tint = mesh.colors.as_ref().map_or([1.0; 4], |own| own.corners(&[], index)[0]);
        Some(
            (model.materials[mesh.material(index)?].base_color * glam::Vec3::from_slice(&tint))
                .into(),
        )
    };
    triangles.map(color).collect()
}

fn load(resources: &str, more: &[(&str, &[u8])]) -> Model {
    parse("a.3mf", package(model(&format!("{GROUPS}{resources}"), ITEM), more))
}

#[test]
fn plain_colors_are_materials_and_the_rest_stays_bare() {
    let model = load(&object("", &["", "pid='5' p1='0'", "pid='6' p1='0'", "pid='6' p1='9'"]), &[]);
    assert_eq!(colors(&model), [None, RED, GREEN, None]);
    assert_eq!((&*model.materials[0].name, &model.meshes[0].colors), ("R & D", &None));
    assert_warns(&model, "missing or damaged");

    let model = load(&object("pid='5' pindex='1'", &["", "p1='0'"]), &[]);
    assert_eq!(colors(&model), [BLUE, RED]);
    assert_eq!((model.materials[0].alpha, model.materials[0].alpha_mode), (0.2, AlphaMode::Blend));
}

#[test]
fn gradients_and_crowds_of_colors_go_to_the_corners() {
    let model = load(&object("pid='5' pindex='0'", &["", "pid='6' p1='0' p2='1' p3='2'"]), &[]);
    assert_eq!(colors(&model), [RED, GREEN]);
    let (grey, green) = (srgb_to_linear(128.0 / 255.0), [0.0, 1.0, 0.0, 1.0]);
    let corners = model.meshes[0].colors.as_ref().unwrap().corners(&[], 1);
    assert_eq!(corners, [green, [grey, grey, grey, 1.0], green]);

    let group: String =
        (0..=0x1f00).map(|n| format!("<m:color color='#{:06x}'/>", 0xe000 + n)).collect();
    let uses = Vec::from_iter((0..=0x1f00).map(|index| format!("p1='{index}'")));
    let object = object("pid='7' pindex='0'", &Vec::from_iter(uses.iter().map(String::as_str)));
    let model = load(&format!("<m:colorgroup id='7'>{group}</m:colorgroup>{object}"), &[]);
    assert!(model.materials.len() < 5000 && colors(&model)[0x1f00] == GREEN);
}

#[test]
fn composites_and_layers_are_mixed() {
    let groups = "<m:compositematerials id='7' matid='5' matindices='1 0'>\
        <m:composite values='0.2 0.6'/></m:compositematerials>\
        <m:multiproperties id='8' pids='5 6'><m:multi pindices='0'/><m:multi pindices='0 2'/></m:multiproperties>\
        <m:multiproperties id='9' pids='5 6' blendmethods='multiply'><m:multi pindices='0 1'/></m:multiproperties>";
    let uses = ["pid='7' p1='0'", "pid='8' p1='0'", "pid='8' p1='1'", "pid='9' p1='0'"];
    let expected = [[191, 0, 64], [0, 255, 0], [127, 128, 0], [128, 0, 0]];
    assert_eq!(
        colors(&load(&format!("{groups}{}", object("", &uses)), &[])),
        expected.map(|color| Some(color.map(|byte| srgb_to_linear(f64::from(byte) / 255.0))))
    );
}

#[test]
fn textures_come_from_the_archive() {
    let groups = "<m:texture2d id='7' path='/3D/Textures/a.png' tilestylev='mirror' filter='nearest'/>\
        <m:texture2dgroup id='8' texid='7'><m:tex2coord u='0' v='0'/><m:tex2coord u='2' v='0.25'/></m:texture2dgroup>\
        <m:multiproperties id='9' pids='5 8'><m:multi pindices='0 1'/></m:multiproperties>";
    let resources =
        groups.to_owned() + &object("", &["pid='8' p1='0' p2='1' p3='0'", "pid='9' p1='0'", ""]);
    let model = load(&resources, &[("3D/Textures/a.png", &png(&[[1, 2, 3, 4]]))]);
    assert_eq!(colors(&model), [Some([1.0; 3]), Some([1.0; 3]), None]);
    let (texture, texcoords) =
        (model.materials[0].base_color_texture.unwrap(), &model.meshes[0].texcoords[0]);
    assert_eq!((texture.wrap, texture.nearest), ([Wrap::Repeat, Wrap::Mirror], true));
    assert_eq!(model.images[texture.image].pixels, Pixels::Bytes(vec![[1, 2, 3, 4]]));
    assert_eq!(texcoords.corners(&[], 0), [[0.0, 1.0], [2.0, 0.75], [0.0, 1.0]]);
    assert_eq!(texcoords.corners(&[], 1), [[2.0, 0.75]; 3]);
    assert_warns(&load(&resources, &[]), "a.png");
}

#[test]
fn a_prusa_project_has_volumes_in_ranges() {
    let volume = |first, last, key, value| {
        format!(
            "<volume firstid='{first}' lastid='{last}'><metadata key='{key}' value='{value}'/></volume>"
        )
    };
    let volumes = [
        volume(4, 4, "extruder", "3"),
        volume(0, 1, "volume_type", "ModelPart"),
        volume(2, 2, "volume_type", "SupportBlocker"),
        volume(3, 3, "modifier", "1"),
        volume(5, 9, "volume_type", "NegativeVolume"),
    ];
    let config = format!(
        "<config><object id='1'><metadata key='extruder' value='2'/>{}</object></config>",
        volumes.concat()
    );
    let settings =
        b"; extruder_colour = #FF0000;\"\";\"\"\r\n; filament_colour = #FFFFFF;#00FF00;#0000FF\r\n";
    let parts = [
        ("Metadata/Slic3r_PE_model.config", config.as_bytes()),
        ("Metadata/Slic3r_PE.config", settings),
    ];
    let object = object("", &["", "slic3rpe:mmu_segmentation='4'", "", "", "", ""]);
    let model = load(&object, &parts);
    assert_eq!(colors(&model), [GREEN, RED, BLUE]);
    assert_warns(&model, "negative volumes");
    assert_eq!(colors(&load(&object, &parts[..1])), [None; 3]);
    assert_warns(&load(&object, &[("Metadata/PrusaSlicer3_project.json", b"{}")]), "PrusaSlicer 3");
}

const FILAMENTS: (&str, &[u8]) = (
    "Metadata/project_settings.config",
    br##"{"filament_colour": ["#FF0000", "#00FF00", "#0000FFFF"]}"##,
);

#[test]
fn a_bambu_project_has_parts_in_components() {
    let config = b"<config><object id='1'><metadata key='extruder' value='2'/>\
        <part id='1' subtype='normal_part'/>\
        <part id='1' subtype='modifier_part'><metadata key='extruder' value='1'/></part>\
        <part id='1' subtype='normal_part'><metadata key='extruder' value='3'/></part></object>\
        <plate><metadata key='extruder' value='3'/></plate></config>";
    let component = "q:path='/3D/Objects/a.model' objectid='1'";
    let root = model(
        &(assembly(1, &[component; 3]) + &assembly(2, &[component])),
        &format!("{ITEM}<item objectid='2'/>{ITEM}"),
    );
    let part = model(&object("", &[""]), "");
    let mut parts = [
        ("3D/Objects/a.model", part.as_bytes()),
        ("Metadata/model_settings.config", config),
        FILAMENTS,
    ];
    let model = parse("a.3mf", package(&root, &parts));
    assert_eq!((colors(&model), model.meshes.len()), (vec![GREEN, BLUE, RED, GREEN, BLUE], 3));

    parts[2].1 = b"{";
    assert_warns(&parse("a.3mf", package(root, &parts)), "settings are ignored");
}

#[test]
fn a_painted_triangle_takes_the_color_that_covers_most() {
    // The last two are in quarters, and in a half and two quarters of which one is halved again.
    let codes =
        ["", "8", "0C", "zz", "0C0C483", "40C10C82"].map(|code| format!("paint_color='{code}'"));
    let model = load(&object("", &codes.each_ref().map(String::as_str)), &[FILAMENTS]);
    assert_eq!(colors(&model), [RED, GREEN, BLUE, RED, BLUE, GREEN]);
    assert_warns(&model, "several colours");
}
