use mimetic_api::tools::{
    Anatomy, Atlas, CharacterFit, Edit, Factor, FileSpace, Gate, Kind, Muscle, Puppet, RigFile, Role, Vec3,
    built_in_head, check_pictures, draw_muscles, draw_shapes, fitted, load_atlas,
};
use mimetic_api::{ErrorKind, Result};
use serde_json::{Value, json};

use crate::console::{note, show, show_table};
use crate::rig_arguments::Inspect;

pub fn run(arguments: &Inspect, gate: &Gate) -> Result<()> {
    let atlas = load_atlas(arguments.reading.atlas.as_deref())?;
    let file = RigFile::character(&arguments.rig, &atlas, arguments.reading.units)?;
    let starter = arguments.starter.as_ref().map(|output| file.starter(output.as_deref(), &atlas)).transpose()?;
    let (muscles, sheet) = (arguments.muscle_picture.as_deref(), arguments.sheet.as_deref());
    check_pictures(gate, &[muscles, sheet], &[starter.as_ref().map(|(path, _)| path.as_path())])?;
    let puppet = &file.puppet;
    let is_in_doubt = puppet.rig.muscles().iter().any(|muscle| muscle.anatomy.is_none()) || puppet.scene.has_skeleton();
    let fit = (is_in_doubt || sheet.is_some()).then(|| fitted(&built_in_head(&atlas)?.rig, puppet, &atlas));
    let obstacle =
        fit.as_ref().and_then(|fit| fit.as_ref().map_or_else(|error| Some(error.cause()), |fit| fit.obstacle()));
    let fit = fit.iter().flatten().find(|_| obstacle.is_none() || puppet.scene.avatar.is_some()).map(|fit| &**fit);
    if fit.is_none() {
        puppet.check_moves().map_err(|error| error.at(file.path.display()).of_kind(ErrorKind::Rig))?;
    }
    if let Some(path) = muscles {
        draw_muscles(&file.puppet.rig.mesh, &file.head(arguments.marked.file(), "--landmarks")?, &atlas, path, gate)?;
    }
    sheet.map_or(Ok(()), |path| draw_shapes(&file, fit, path, gate))?;
    starter.iter().try_for_each(|(path, text)| Edit::begin_new(path)?.save(text))?;
    let mut found =
        describe(&file, fit.and_then(CharacterFit::framing).filter(|_| puppet.rig.muscles().is_empty()), &atlas);
    found["taken_for"] = fit.map_or(Vec::new(), |fit| taken_for(puppet, fit)).into();
    found["unmatched_because"] = obstacle.into();
    match found {
        found if arguments.json => show(format_args!("{found:#}")),
        found => tabulate(&file, &found),
    }
    warnings(&file.puppet).iter().for_each(|text| note(format_args!("warning: {text}")));
    if let Some((path, _)) = starter {
        note(format_args!("Wrote {}. Check its suggestions; it can be given wherever a rig can.", path.display()));
    }
    Ok(())
}

/// What each control was found to do, when the built-in head was matched on it.
fn taken_for(puppet: &Puppet, fit: &CharacterFit) -> Vec<Value> {
    let controls = fit.controls(puppet).into_iter().map(|(name, what, _)| (name, what));
    let turning = fit
        .turning_joints()
        .into_iter()
        .map(|(joint, part)| (puppet.scene.joints[joint].name.clone(), format!("turns {part}")));
    controls.chain(turning).map(|(name, what)| json!({"control": name, "taken_for": what})).collect()
}

fn warnings(puppet: &Puppet) -> Vec<String> {
    puppet.listing("these shapes move nothing", &puppet.idle()).into_iter().chain(puppet.side_notes()).collect()
}

fn tabulate(file: &RigFile, found: &Value) {
    let face = &found["face"];
    show(format_args!("{}: {} vertices, {} triangles", file.path.display(), found["vertices"], found["triangles"]));
    file.declared_in.iter().for_each(|toml| show(format_args!("It is read as {} declares.", toml.display())));
    show(format_args!("Its unit is {}, and its up axis is {}.", cell(&found["units"]), cell(&found["up_axis"])));
    show(format_args!(
        "The face is {} mm wide and {} mm high; forward is {} and up is {}.",
        face["width_mm"], face["height_mm"], face["forward"], face["up"]
    ));
    if let Some(cause) = found["unmatched_because"].as_str() {
        show(format_args!("As a character, it goes by names alone: {cause}."));
    }
    let tables = [
        (
            "muscles",
            &[
                "name",
                "source",
                "in_atlas",
                "side",
                "kind",
                "facs",
                "region",
                "peak_mm",
                "antagonists",
                "joint",
                "work_of",
            ][..],
        ),
        ("controls", &["muscle", "control", "at"]),
        ("taken_for", &["control", "taken_for"]),
        ("left_out", &["source"]),
        ("in_betweens", &["source", "muscle", "at"]),
        ("correctives", &["source", "muscles", "at"]),
        ("regions", &["name", "vertices", "muscles"]),
        ("seams", &["name", "gaps_at_rest_mm"]),
    ];
    for (key, columns) in tables {
        let rows = found[key].as_array().map_or(&[][..], Vec::as_slice);
        show(format_args!("\n{}: {}", key.replace('_', "-"), rows.len()));
        if !rows.is_empty() {
            show_table(columns, rows.iter().map(|row| columns.iter().map(|column| cell(&row[column])).collect()));
        }
    }
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(flag) => if *flag { "yes" } else { "no" }.to_owned(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

fn describe(RigFile { puppet, anatomy, .. }: &RigFile, framing: Option<Anatomy>, atlas: &Atlas) -> Value {
    let anatomy = framing.as_ref().unwrap_or(anatomy);
    let (rig, space) = (&puppet.rig, puppet.scene.space);
    let unit = FileSpace::UNITS.iter().find(|(_, size)| (size / space.millimetres - 1.0).abs() < 1e-6);
    let controls = rig.muscles().iter().flat_map(|muscle| {
        muscle.controls.iter().map(|setting| json!({"muscle": muscle.name, "control": setting.name, "at": setting.at}))
    });
    let rounded = |value: f32| (f64::from(value) * 100.0).round() / 100.0 + 0.0;
    let direction = |axis: Vec3| [axis.x, axis.y, axis.z].map(rounded);
    let name = |muscle: &usize| &rig.muscles()[*muscle].name;
    let (mut muscles, mut in_betweens, mut correctives) = (Vec::new(), Vec::new(), Vec::new());
    for (shape, role) in rig.mesh.shapes.iter().zip(&rig.reading.roles) {
        match role {
            Role::Primary(index) => {
                let muscle @ Muscle { side, facs, region, joint, .. } = &rig.muscles()[*index];
                muscles.push(json!({
                    "name": muscle.name, "source": shape.name, "in_atlas": muscle.anatomy.is_some(),
                    "kind": atlas.physique(muscle).and_then(|physique| physique.kind).map(|kind| Kind::NAMES[kind as usize]),
                    "side": side, "facs": facs, "region": region, "peak_mm": rounded(shape.peak()),
                    "antagonists": muscle.antagonists.iter().map(name).collect::<Vec<_>>(),
                    "mirror": muscle.mirror.as_ref().map(name), "joint": joint, "work_of": muscle.muscles,
                }));
            }
            Role::InBetween(Factor { muscle, at }) => {
                in_betweens.push(json!({"source": shape.name, "muscle": name(muscle), "at": at}))
            }
            Role::Corrective(factors) => {
                let (muscles, at): (Vec<_>, Vec<_>) =
                    factors.iter().map(|factor| (name(&factor.muscle), factor.at)).unzip();
                correctives.push(json!({"source": shape.name, "muscles": muscles, "at": at}));
            }
        }
    }
    let regions = anatomy.regions.iter().map(|region| {
        json!({"name": region.name, "vertices": region.skin.iter().filter(|inside| **inside).count(), "muscles": region.muscles.len()})
    });
    json!({
        "vertices": rig.mesh.vertices.len(),
        "triangles": rig.mesh.triangles.len(),
        "units": unit.map_or(format!("{} mm", space.millimetres), |(name, _)| (*name).to_owned()),
        "up_axis": (["x", "y", "z"][space.axes.row(1).transpose().iamax()]),
        "face": {
            "width_mm": anatomy.size.x.round() as i64, "height_mm": anatomy.size.y.round() as i64,
            "forward": direction(anatomy.axes[2]), "up": direction(anatomy.axes[1]),
        },
        "muscles": muscles,
        "controls": controls.collect::<Vec<_>>(),
        "left_out": puppet.left_out.iter().map(|name| json!({"source": name})).collect::<Vec<_>>(),
        "in_betweens": in_betweens,
        "correctives": correctives,
        "seams": anatomy.seams.iter().map(|seam| json!({"name": seam.name, "gaps_at_rest_mm": seam.gaps.iter().map(|gap| rounded(gap.rest)).collect::<Vec<_>>()})).collect::<Vec<_>>(),
        "regions": regions.collect::<Vec<_>>(),
        "warnings": warnings(puppet),
    })
}
