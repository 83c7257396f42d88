//! The renders of many inputs, which are checked together and fail alone.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use octaray_scene::description::Shape;
use serde_json::json;

use super::names;
use super::single::{Plan, Session};
use crate::console::Console;
use crate::{flags, output, units};

pub(super) fn run(session: &Session, template: &Path, console: &Console) -> Result<()> {
    let inputs = names::expand(&session.args.inputs)?;
    if inputs.len() > 1 && !names::has_name(template) {
        return Err(flags::usage(format_args!(
            "{} inputs cannot all go to {}; put {{name}} in the output, as in -o 'thumbs/{{name}}.png'",
            inputs.len(),
            template.display()
        )));
    }
    let plan = |input: &PathBuf| session.plan(Some(input), template, &console.about(input));
    let mut plans = Vec::from_iter(inputs.iter().map(plan));
    if plans.iter().all(|plan| plan.is_err())
        && let Some(usage) = plans
            .iter()
            .position(|plan| plan.as_ref().is_err_and(|error| error.is::<clap::Error>()))
    {
        return plans.swap_remove(usage).map(drop);
    }
    check(&inputs, &plans, console)?;

    let (mut renders, mut failures, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
    for (input, plan) in inputs.iter().zip(plans) {
        let (console, name) = (console.about(input), input.display().to_string());
        match plan.and_then(|plan| session.render(plan, &console)) {
            Ok(mut report) => {
                outputs.extend(report["outputs"].as_array().into_iter().flatten().cloned());
                report["input"] = name.into();
                renders.push(report);
            }
            Err(error) => {
                console.error(&error);
                failures.push(json!({ "input": name, "error": Console::message(&error) }));
            }
        }
        // A signal that came while the files were written has not been acted on.
        session.signals.die_if_caught();
    }
    let all = units::count(inputs.len() as u64, "input");
    console.report(&json!({ "outputs": outputs, "renders": renders, "failures": failures }))?;
    ensure!(
        failures.is_empty(),
        "{} of {all} failed, and {} rendered",
        failures.len(),
        renders.len()
    );
    console.note(format_args!("Rendered {all}"));
    Ok(())
}

/// Refuses outputs that would replace each other, or anything that some render reads.
fn check(inputs: &[PathBuf], plans: &[Result<Plan>], console: &Console) -> Result<()> {
    let (mut read, mut files, mut owners) = (inputs.to_vec(), Vec::new(), HashMap::new());
    for (input, plan) in inputs.iter().zip(plans) {
        let Ok(plan) = plan else { continue };
        for file in &plan.files {
            // Many file systems ignore letter case, and the pictures may be copied to one.
            if let Some(other) = owners.insert(file.to_string_lossy().to_lowercase(), input) {
                let [other, input, file] = [other, input, file].map(|path| path.display());
                bail!(
                    "{other} and {input} would both be rendered to {file}, letter case aside; \
                     rename one, render them apart, or put {{ext}} in the output if their formats differ"
                );
            }
        }
        read.extend_from_slice(&plan.inputs);
        files.extend_from_slice(&plan.files);
    }
    // Only reading a model finds its textures, and only a file that exists can be one.
    if files.iter().any(|file| file.exists()) {
        let _spinner = console.spinner("Checking that no output is a texture");
        let objects = plans.iter().flatten().flat_map(|plan| &plan.description.objects);
        let models = objects.filter_map(|object| match &object.shape {
            Shape::File(file) => Some(file),
            _ => None,
        });
        read.extend(BTreeSet::from_iter(models).into_iter().flat_map(|model| companions(model)));
    }
    output::check_early(&read, &files, &[])
}

/// The files that a model refers to. Its own render reports why it cannot be read.
fn companions(model: &Path) -> Vec<PathBuf> {
    let budget = |_, bytes| octaray_scene::require_memory(bytes, "", "").map_err(|_| String::new());
    let options =
        octaray_io::Options { skip_textures: true, budget: Some(&budget), ..Default::default() };
    // A pipe can be read only once.
    let model = model.is_file().then(|| octaray_io::load(model, &options).ok()).flatten();
    model.map(|model| [model.files, model.named_files].concat()).unwrap_or_default()
}
