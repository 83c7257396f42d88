//! What a slicer's project says beside the model: which volumes are printed, and in what colour.
//!
//! In PrusaSlicer a volume is a range of its object's triangles. In Bambu Studio and OrcaSlicer it is a
//! component, called a part.

use std::collections::{HashMap, VecDeque};

use serde::Deserialize;

use super::materials::parse_color;
use super::package::Package;
use super::xml::Tag;
use crate::error::{Parsed, invalid};
use crate::loader::Loader;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Extruders count from 1, and 0 stands for that of the object.
    Printed { extruder: u32 },
    /// A modifier, a negative volume, or one that blocks or enforces supports.
    Helper,
}

impl Default for Role {
    fn default() -> Role {
        Role::Printed { extruder: 0 }
    }
}

pub(super) struct Volume {
    /// Its first and last triangles.
    pub(super) first: usize,
    pub(super) last: usize,
    pub(super) role: Role,
}

/// Those of one object of the root model.
#[derive(Default)]
pub(super) struct Settings {
    pub(super) extruder: u32,
    /// In the order of their triangles.
    pub(super) volumes: Vec<Volume>,
    /// By the object that a component places. Several components may place the same one.
    pub(super) parts: HashMap<u32, VecDeque<Role>>,
}

#[derive(Default)]
pub(super) struct Project {
    /// The colour of each extruder.
    pub(super) filaments: Vec<Option<[u8; 4]>>,
    pub(super) objects: HashMap<u32, Settings>,
}

impl Project {
    pub(super) fn read(package: &mut Package, loader: &mut Loader) -> Project {
        type Read = fn(&mut Project, &mut Package, &str, &mut Loader) -> Parsed<()>;
        let readers: [(&str, Read); 4] = [
            ("metadata/slic3r_pe.config", Project::read_prusa_colors),
            ("metadata/project_settings.config", Project::read_bambu_colors),
            ("metadata/slic3r_pe_model.config", Project::read_objects),
            ("metadata/model_settings.config", Project::read_objects),
        ];
        let mut project = Project::default();
        for (name, read) in readers {
            if package.has(name)
                && let Err(fault) = read(&mut project, package, name, loader)
            {
                loader.warn(format!("some of the slicer's settings are ignored: {fault}"));
            }
        }
        if package.has("metadata/prusaslicer3_project.json") && project.objects.is_empty() {
            loader.warn("PrusaSlicer 3's settings are ignored, so any modifiers are drawn");
        }
        for settings in project.objects.values_mut() {
            settings.volumes.sort_by_key(|volume| volume.first);
        }
        project
    }

    fn read_prusa_colors(
        &mut self,
        package: &mut Package,
        name: &str,
        _: &mut Loader,
    ) -> Parsed<()> {
        let bytes = package.read(name)?;
        let text = String::from_utf8_lossy(&bytes);
        let colors = |key: &str| {
            let list =
                text.lines().find_map(|line| line.trim_start_matches("; ").strip_prefix(key));
            let list = list.unwrap_or_default().split(';');
            list.map(|color| parse_color(color.trim_matches([' ', '"'])))
        };
        // An extruder's colour overrides its filament's.
        self.filaments = colors("extruder_colour =").collect();
        for (index, color) in colors("filament_colour =").enumerate() {
            match self.filaments.get_mut(index) {
                Some(own) => *own = own.or(color),
                None => self.filaments.push(color),
            }
        }
        Ok(())
    }

    fn read_bambu_colors(
        &mut self,
        package: &mut Package,
        name: &str,
        _: &mut Loader,
    ) -> Parsed<()> {
        #[derive(Deserialize)]
        struct Config {
            #[serde(default)]
            filament_colour: Vec<String>,
        }
        let config: Config = serde_json::from_slice(&package.read(name)?).map_err(|error| {
            invalid(format!("part `{name}` is damaged at line {}", error.line()))
        })?;
        self.filaments = config.filament_colour.iter().map(|color| parse_color(color)).collect();
        Ok(())
    }

    fn read_objects(
        &mut self,
        package: &mut Package,
        name: &str,
        loader: &mut Loader,
    ) -> Parsed<()> {
        // The object that is open, and the part in it. Without a part, it is the last volume.
        let (mut object, mut part) = (None, None);
        package.read_xml(name, &mut |tag: &Tag| {
            if tag.depth == 1 {
                object = (tag.name == "object").then(|| tag.whole("id")).transpose()?;
            }
            let Some(settings) = object.map(|id| self.objects.entry(id).or_default()) else {
                return Ok(());
            };
            let (key, value) = (tag.text("key")?, tag.text("value")?);
            match (tag.depth, tag.name) {
                (2, "metadata") if key == "extruder" => {
                    settings.extruder = value.parse().unwrap_or(0);
                }
                (2, "part") => {
                    let role = role_of(&tag.text("subtype")?, loader);
                    settings
                        .parts
                        .entry(*part.insert(tag.whole("id")?))
                        .or_default()
                        .push_back(role);
                }
                (2, "volume") => {
                    let (first, last) = (tag.whole("firstid")? as _, tag.whole("lastid")? as _);
                    settings.volumes.push(Volume { first, last, role: Role::default() });
                    part = None;
                }
                (3, "metadata") => {
                    let role = match part {
                        Some(id) => settings.parts.get_mut(&id).and_then(VecDeque::back_mut),
                        None => settings.volumes.last_mut().map(|volume| &mut volume.role),
                    };
                    match (&*key, role) {
                        ("extruder", Some(Role::Printed { extruder })) => {
                            *extruder = value.parse().unwrap_or(0);
                        }
                        ("modifier", Some(role)) if value == "1" => *role = Role::Helper,
                        ("volume_type", Some(role)) if role_of(&value, loader) == Role::Helper => {
                            *role = Role::Helper;
                        }
                        _ => {}
                    }
                }
                _ => {}
            }
            Ok(())
        })
    }
}

fn role_of(kind: &str, loader: &mut Loader) -> Role {
    match kind {
        "negative_part" | "NegativeVolume" => {
            loader.warn("negative volumes are left out, and not cut from their objects");
            Role::Helper
        }
        "modifier_part" | "support_blocker" | "support_enforcer" => Role::Helper,
        "ParameterModifier" | "SupportBlocker" | "SupportEnforcer" => Role::Helper,
        _ => Role::default(),
    }
}
