//! Well-known formats that are not read, so that an error can name them and a way to convert them.

use crate::ErrorKind;
use crate::error::Fault;

const BLENDER: &str = "import it into Blender and export it as GLB";
const ASSIMP: &str = "convert it with `assimp export FILE model.glb`";
const FREECAD: &str = "open it in FreeCAD and export it as STL, 3MF or glTF";
const OWN: &str = "export it as STL, OBJ, 3MF or glTF from the program that made it";
const POINTS: &str = "reconstruct a surface in CloudCompare or MeshLab, and save it as PLY";
const VOLUME: &str = "extract a surface in 3D Slicer or ParaView, and save it as STL or PLY";
const PARAVIEW: &str = "extract its surface in ParaView, and save it as PLY";
const SLICED: &str = "use the model that it was sliced from";
const UNPACK: &str = "unpack it first";

/// What it is, its extensions, its signatures and the remedy. A signature starts the file, or after `*`
/// is anywhere near the start. The first row that fits counts.
#[rustfmt::skip]
const FORMATS: &[(&str, &str, &[&[u8]], &str)] = &[
    ("an FBX file", "fbx", &[b"Kaydara FBX Binary", b"; FBX ", b"*FBXHeaderExtension:"], BLENDER),
    ("an IFC building model", "ifc ifczip ifcxml", &[b"*(('IFC"], "convert it with `IfcConvert FILE model.glb`"),
    ("a STEP file", "step stp stpz p21", &[b"ISO-10303-21"], FREECAD),
    ("an IGES file", "iges igs", &[b"*S      1\n", b"*S      1\r", b"*S0000001"], FREECAD),
    ("a USD file", "usd usda usdc usdz", &[b"#usda ", b"PXR-USDC"], BLENDER),
    ("a Collada file", "dae zae", &[b"*<COLLADA"], ASSIMP),
    ("a 3DS file", "3ds", &[], ASSIMP),
    ("a Blender file", "blend blend1", &[b"BLENDER-v", b"BLENDER_v", b"BLENDER17-"], "open it in Blender and export it as GLB"),
    ("a SketchUp file", "skp", &[b"\xff\xfe\xff\x0eS\0k\0e\0t\0c\0h\0U\0p\0"], OWN),
    ("a DXF drawing", "dxf", &[b"AutoCAD Binary DXF", b"*0\nSECTION\n", b"*0\r\nSECTION\r"], FREECAD),
    ("a DWG drawing", "dwg", &[b"AC101", b"AC102", b"AC103"], OWN),
    ("a Rhino 3DM file", "3dm", &[b"3D Geometry File Format"], OWN),
    ("a SolidWorks file", "sldprt sldasm", &[], OWN),
    ("an Inventor file", "ipt iam", &[], OWN),
    ("a Fusion file", "f3d f3z", &[], OWN),
    ("a CATIA file", "catpart catproduct cgr 3dxml", &[b"V5_CFV2"], OWN),
    ("a Creo, NX or Solid Edge file", "prt asm par psm", &[b"#UGC:"], OWN),
    ("a Parasolid file", "x_t x_b", &[b"***PARASOLID"], OWN),
    ("an ACIS file", "sat sab", &[b"ACIS BinaryFile"], OWN),
    ("a JT file", "jt", &[], OWN),
    ("a Revit file", "rvt rfa", &[], OWN),
    ("a FreeCAD or Open CASCADE file", "fcstd brep", &[b"DBRep_DrawableShape"], FREECAD),
    ("an OpenSCAD script", "scad", &[], "convert it with `openscad -o model.stl FILE`"),
    ("a 3ds Max file", "max", &[], OWN),
    ("a Maya file", "ma mb", &[b"//Maya ASCII"], OWN),
    ("a Cinema 4D file", "c4d", &[], OWN),
    ("a ZBrush file", "ztl zpr", &[], OWN),
    ("a LightWave file", "lwo lws", &[], ASSIMP),
    ("an AMF file", "amf", &[b"*<amf"], "open it in PrusaSlicer and export it as 3MF"),
    ("an X3D or VRML file", "x3d x3dv x3db x3dz wrl wrz vrml", &[b"#VRML ", b"#X3D ", b"*<X3D"], "open it in MeshLab and export it as PLY or OBJ"),
    ("an Alembic file", "abc", &[b"Ogawa"], BLENDER),
    ("a Draco file", "drc", &[b"DRACO"], "convert it with `draco_decoder -i FILE -o model.ply`"),
    ("a MagicaVoxel file", "vox", &[b"VOX "], OWN),
    ("a VTK file", "vtk vtp vtu vti vts vtr vtm", &[b"# vtk DataFile", b"*<VTKFile"], PARAVIEW),
    ("a Gmsh mesh", "msh", &[b"$MeshFormat"], "export it as STL from Gmsh"),
    ("G-code", "gcode gco bgcode", &[b"GCDE", b";FLAVOR:"], SLICED),
    ("a LAS or LAZ point cloud", "las laz", &[b"LASF"], POINTS),
    ("an E57 point cloud", "e57", &[b"ASTM-E57"], POINTS),
    ("a PCD point cloud", "pcd", &[b"# .PCD"], POINTS),
    ("a point cloud", "xyz pts ptx", &[], POINTS),
    ("a cloud of Gaussian splats", "splat ksplat spz", &[], "export a mesh from the program that made it"),
    ("a volume image", "dcm nii nrrd mha vdb", &[b"NRRD000"], VOLUME),
    ("a material library", "mtl", &[], "give the OBJ file that uses it"),
    ("an archive", "7z rar tar tgz xz bz2 zst", &[b"7z\xbc\xaf", b"Rar!\x1a", b"\xfd7zXZ"], UNPACK),
];

/// The error for a file that starts with `head`, if it has a known signature or extension.
pub(crate) fn refusal(head: &[u8], extension: Option<&str>) -> Option<Fault> {
    let head = &head[..head.len().min(1024)];
    let fits = |signature: &&[u8]| match signature.strip_prefix(b"*") {
        Some(mark) => memchr::memmem::find(head, mark).is_some(),
        None => head.trim_ascii_start().starts_with(signature),
    };
    let signed = FORMATS.iter().find(|(_, _, signatures, _)| signatures.iter().any(fits));
    let named = || FORMATS.iter().find(|row| row.1.split(' ').any(|own| Some(own) == extension));
    let (what, _, _, remedy) = signed.or_else(named)?;
    Some(
        ErrorKind::Unsupported(format!("this is {what}, which is not read as a model; {remedy}"))
            .into(),
    )
}
