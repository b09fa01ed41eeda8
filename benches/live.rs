//! The live path on a file, for live.py: `live INPUT RIG|- paced|every FOLDER`.
//!
//! It prints the run's times. In the folder go the first camera's 68 landmarks, the activations and the vertices in
//! capture space, for every frame. One that was dropped or had no face is shown as the one before, as a receiver would.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use mimetic_core::{Camera, Curve, FrameState, HeadFrame, Vec3};
use mimetic_files::Gate;
use mimetic_live::{Event, Live, Request};
use mimetic_rig::Rig;
use mimetic_shoot::Overrides;

// As in the binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

struct Kept {
    frame: usize,
    at: Instant,
    rig: Arc<Rig>,
    state: FrameState,
    head: HeadFrame,
    camera: Camera,
}

impl Kept {
    fn vertices(&self) -> Vec<Vec3> {
        let pose = self.head.pose(&self.state.slip).cast::<f32>();
        self.rig.posed(&self.state.activations).iter().map(|at| pose.transform_point(&(*at).into()).coords).collect()
    }
}

fn write(kept: &[Kept], folder: &Path) {
    let frames = 0..=kept[kept.len() - 1].frame;
    let shown = Vec::from_iter(frames.map(|frame| &kept[kept.partition_point(|own| own.frame <= frame).max(1) - 1]));
    let save = |name: &str, values: &dyn Fn(&Kept) -> Vec<f32>| {
        let bytes: Vec<u8> = shown.iter().flat_map(|own| values(own)).flat_map(f32::to_le_bytes).collect();
        Gate::new(true).write(&folder.join(name), |out| out.write_all(&bytes)).unwrap();
    };
    save("activations.f32", &|own| own.state.activations.iter().map(|value| *value as f32).collect());
    if kept[0].rig.reading.landmarks.is_empty() {
        return save("vertices.f32", &|own| own.vertices().iter().flatten().copied().collect());
    }
    save("tracks.f32", &|own| {
        let (vertices, landmarks) = (own.vertices(), own.rig.reading.landmarks.iter());
        landmarks.flat_map(|at| own.camera.project(&vertices[*at as usize].cast())).map(|part| part as f32).collect()
    });
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [input, rig, pace, folder] = &arguments[..] else {
        return println!("usage: live INPUT RIG|- paced|every FOLDER");
    };
    let request = Request {
        inputs: vec![input.into()],
        overrides: Overrides { rig: (rig != "-").then(|| rig.into()), ..Overrides::default() },
        subject: "bench".to_owned(),
        every_frame: pace == "every",
        ..Request::default()
    };
    let (began, kept, arkit) = (Instant::now(), Mutex::new(Vec::<Kept>::new()), Mutex::new(Vec::new()));
    let live = Live::new(request, &mimetic::Registry::built_in(), mimetic_authoring::sketch).unwrap();
    let keep = |event: Event| {
        let (Event::Solved(solved), Some(shown)) = (event, live.board.shown()) else { return };
        let mut kept = kept.lock().unwrap();
        let same =
            kept.last().map(|last| last.rig.clone()).filter(|rig| rig.mesh.vertices[0] == solved.rig.mesh.vertices[0]);
        let (rig, camera) = (same.unwrap_or_else(|| solved.rig.clone().into()), solved.cameras[0].clone());
        kept.push(Kept {
            frame: solved.frame,
            at: Instant::now(),
            rig,
            state: solved.state.clone(),
            head: solved.head,
            camera,
        });
        let values = Vec::from_iter(shown.played.arkit.iter().map(|Curve { values, .. }| values[0]));
        arkit.lock().unwrap().push((solved.frame, values));
    };
    live.run(&keep).unwrap();
    let (seconds, kept, tally) = (began.elapsed().as_secs_f64(), kept.into_inner().unwrap(), live.board.tally());
    write(&kept, folder.as_ref());
    let report = serde_json::json!({
        "seconds": seconds, "ready_seconds": (kept[0].at - began).as_secs_f64(), "sent": tally.sent, "dropped": tally.dropped,
        "half_ms": tally.delay(0.5), "most_ms": tally.delay(0.95), "arkit": arkit.into_inner().unwrap(),
        "shapes": &mimetic_formats::live_link::SHAPES[..],
        "muscles": live.actor.rig.muscles().iter().map(|muscle| &muscle.source).collect::<Vec<_>>(),
    });
    println!("{report}");
}
