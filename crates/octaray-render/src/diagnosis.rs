//! Why a picture would come out black or empty.

use glam::Vec3;

use crate::camera::Probe;
use crate::frame::Frame;
use crate::trial::Trial;

/// Radiance below this is at most 7 of 255 in sRGB.
const BLACK: f32 = 0.002;

/// Returns a warning if there is cause for one. An integrator that shows no lights has no trial.
pub(crate) fn diagnose(frame: &Frame, probe: &Probe, trial: Option<&Trial>) -> Option<String> {
    if probe.points.is_empty() {
        return unseen(frame);
    }
    let brightest = trial?.brightest() * libm::exp2f(frame.settings.exposure);
    if brightest >= BLACK {
        return None;
    }
    let rig = &frame.rig;
    let is_night = rig.suns.is_empty() && rig.dome.is_black();
    let has_emitters = frame.world.emitters.is_some();
    let cause = if brightest > 0.0 {
        let stops = -libm::log2f(brightest).round();
        format!(
            "its light is too weak; strengthen it, or raise the exposure by about {stops} stops"
        )
    } else if is_night && rig.lamps.all.is_empty() && !has_emitters {
        "the background is black and nothing gives light; add a light, or remove the background to \
         get studio lighting"
            .into()
    } else if probe.enclosed && rig.lamps.all.is_empty() && !has_emitters {
        "the camera is inside a closed shape that the sky cannot reach; move it out, or put a light \
         inside"
            .into()
    } else if has_emitters && frame.view.section.cuts() {
        "no light reaches what the camera sees; an emissive plane or implicit surface gives none where \
         the section cuts it away"
            .into()
    } else if has_emitters {
        "no light reaches what the camera sees; an emissive surface shines only on the side of its \
         normal, so check which way it faces"
            .into()
    } else {
        "no light reaches what the camera sees; check that the lights have strength and are not \
         behind or inside a surface"
            .into()
    };
    Some(format!("the picture will be black: {cause}"))
}

/// Explains a view in which the probe hit nothing.
fn unseen(frame: &Frame) -> Option<String> {
    let (assembly, view) = (frame.world.assembly(), &frame.view);
    if frame.world.shading.instances.is_empty() {
        return Some("the picture will be empty: the scene has no objects".into());
    }
    let bounds = frame.world.subject.bounds;
    let cause = if bounds.is_empty() && !frame.world.has_plane {
        "every triangle of the scene has no area or a coordinate that is not finite".into()
    } else if bounds.is_empty() {
        "the camera does not face the scene's planes".into()
    } else if view.section.cuts() {
        "the section plane leaves nothing in view; move it, or cut away its other side".into()
    } else {
        let offset = bounds.center() - Vec3::from(view.eye);
        let problem = if offset.dot(view.forward.into()) < 0.0 {
            "behind the camera"
        } else {
            "outside the view, edge-on or too small to see"
        };
        let [x, y, z] = (bounds.center().as_dvec3() + assembly.origin).to_array().map(|c| c as f32);
        format!(
            "the scene is {problem}; it lies around {x},{y},{z} and is {} across. Without an eye \
             and a target it is framed automatically",
            bounds.size().max_element()
        )
    };
    Some(format!("the picture will be empty or nearly so: {cause}"))
}
