use mimetic_media::Clip;
use mimetic_sample::Mount;

use crate::shoot::{Shoot, assert_near};

const JAW: &str = "mandible_depression";

#[test]
fn a_film_rate_cut_of_a_broadcast_take_lands_on_its_instants() {
    let mut shoot = Shoot::new();
    shoot.set_clock("59.94", "10:00:00:30");
    // The jaw opens steadily, so its value tells the time.
    let jaw = shoot.studio.rig.muscles().iter().position(|muscle| muscle.name == JAW).unwrap();
    shoot.film_with("s/T1", 56, |view, frame| {
        let mut activations = vec![0.0; shoot.studio.rig.muscles().len()];
        activations[jaw] = frame as f64 / 80.0;
        shoot.studio.render(view, &activations, &shoot.studio.pose(0), frame as u64)
    });
    shoot.set_clock("59.94", "11:00:00:00");
    shoot.film("s/T2", 2);
    let edl = "TITLE: REEL 1\r\nFCM: NON-DROP FRAME\r\n\r\n\
        001  AX V C 10:00:00:23 10:00:01:03 01:00:00:00 01:00:00:04\r\n* FROM CLIP NAME: sh010\r\n\
        002  AX V C 15:00:00:00 15:00:01:00 01:00:00:04 01:00:01:04\r\n* FROM CLIP NAME: sh020\r\n";
    shoot.write("cut.edl", edl);
    let run = shoot.solve("s --selects cut.edl --handles 2 --json").ok();
    assert_eq!(run.takes("first_frame frames"), "T1 15 35");
    assert!(run.events("unmatched")[0]["message"].as_str().unwrap().contains("cut.edl:6: sh020"));
    assert!(shoot.read("out/T1/curves.csv").lines().nth(1).unwrap().starts_with("15,10:00:00:45,"));

    let export = "export out -o shots --format csv,json --selects cut.edl --fps 23.976 --start-frame 1001";
    assert!(shoot.run(&format!("{export} --handles 2")).ok().stderr.contains("not found: cut.edl:6: sh020"));
    let rows = shoot.read("shots/sh010.csv");
    assert!(rows.contains("\n1001,10:00:00:21,") && rows.lines().last().unwrap().starts_with("1008,10:00:01:04,"));
    let (solved, places) = (shoot.curve("T1", JAW), (0..8).map(|frame| 22.5 + 2.5 * f64::from(frame)));
    assert_near(&solved, &(15..50).map(|frame| f64::from(frame) / 80.0).collect::<Vec<_>>(), 0.01);
    let between = |place: f64| (solved[place.floor() as usize - 15] + solved[place.ceil() as usize - 15]) / 2.0;
    assert_near(&shoot.column("shots/sh010.csv", JAW), &places.map(between).collect::<Vec<_>>(), 0.1 / 80.0);
    assert!(shoot.read("shots/sh010.json").contains("\"start_frame\":1001"));
    shoot.run(&format!("{export} --handles 8")).fails(1, &["it holds 15..49", "solve it with the same selects"]);

    assert!(shoot.run("export out/T1 -o part.csv").ok().stderr.contains("only frames 15..49 of T1's 56"));
    shoot.run("export out -o fast.csv --selects cut.edl --fps 59.94").ok();
    assert_eq!(shoot.column("fast.csv", "frame").len(), 10);

    // Edits count the take's frames, whichever part is solved or exported.
    shoot.write("edits.toml", "[[edit]]\nmuscles = 'jawOpen'\nset = [[20, 1.0]]\nblend = 0");
    shoot.run("export out/T1 -o part.csv --frames 10:00:00:49..10:00:00:51 --edits edits.toml").ok();
    assert_eq!(shoot.column("part.csv", "frame"), [19.0, 20.0, 21.0]);
    assert_eq!(shoot.column("part.csv", JAW), [shoot.curve("T1", JAW)[4], 1.0, shoot.curve("T1", JAW)[6]]);

    assert_eq!(shoot.solve("s --frames 20..30 --only T1 --json").ok().takes("status"), "T1 skipped");
    assert_eq!(shoot.solve("s --only T1 --json").ok().takes("changed first_frame frames"), "T1 [range] 0 56");
    shoot.write("cut.csv", "Selects for reel 1\nShot;Take;In;Out\na;t1;2;4\nb;T1;10:00:01:00;10:00:01:01\n");
    shoot.run("export out --selects cut.csv -o one.csv").fails(2, &["there are 2 shots", "{shot}"]);
    shoot.run("export out --selects cut.csv -o {take}_{shot}.csv").ok();
    assert_eq!(shoot.column("T1_b.csv", JAW), shoot.curve("T1", JAW)[30..32]);
    shoot.solve("s/T1 --frames 50..60").fails(2, &["outside the take"]);
}

/// The seconds at which a file's click comes, and its length.
fn click(shoot: &Shoot, file: &str) -> [f64; 2] {
    let samples = shoot.decode(file, "-ac 1 -ar 48000 -f s8");
    [samples.iter().position(|sample| (*sample as i8).unsigned_abs() > 30).unwrap(), samples.len()]
        .map(|at| at as f64 / 48e3)
}

#[test]
fn sound_and_an_upright_plate_keep_step_with_the_curves() {
    let shoot = Shoot::mounted(Mount { side_by_side: true, roll: 90.0, ..Mount::default() });
    shoot.film("T1", 12);
    shoot.solve("T1").ok();
    let export = |flags: &str| shoot.run(&format!("export out/T1 -o x/T1.csv --frames 3..8 {flags}"));
    export("--sound").fails(1, &["neither camera recorded sound"]);

    // Each has a click at frame 6.
    let tone = |at: f64| format!("-f lavfi -i aevalsrc=gte(t\\,{at})*lt(t\\,{at}+0.01):s=48000:d={}", at + 1.0);
    shoot.ffmpeg(&format!(
        "-i T1/second.mp4 {} -c:v copy -c:a pcm_s16le -timecode 10:00:00:00 T1/second.mov",
        tone(0.2)
    ));
    shoot.edit("T1/take.toml", "second.mp4", "second.mov");
    shoot.write("sound/notes.txt", "");
    for (file, hour) in [("early", 9), ("right", 10)] {
        shoot.ffmpeg(&format!(
            "{} -write_bext 1 -metadata time_reference={} sound/{file}.wav",
            tone(2.2),
            (hour * 3600 - 2) * 48_000_u64
        ));
    }
    for flags in ["--sound --plate", "--sound-from sound --plate"] {
        export(flags).ok();
        ["x/T1.wav", "x/T1.mov"].iter().for_each(|file| assert_near(&click(&shoot, file), &[0.1, 0.2], 1e-3));
        assert_near(&[mimetic_media::recorded_span(&shoot.path("x/T1.wav")).unwrap().start], &[36_000.1], 1e-4);
    }
    export("--sound-from sound/early.wav").fails(1, &["no sound here has this take's timecode"]);
    assert!(export("--handles 1").ok().stderr.contains("T1.mov is from an earlier export"));
    shoot.run("export out/T1 -o T1/second.csv --plate").fails(2, &["second.mov: this is one of the inputs"]);

    let plate = Clip::open(&shoot.path("x/T1.mov")).unwrap();
    assert_eq!((plate.size(), plate.periods(), plate.timecode), ([576, 720], 6, "10:00:00:03".parse().ok()));
    let (level, shown) = (
        Shoot::mounted(Mount { side_by_side: true, ..Mount::default() }),
        shoot.decode("x/T1.mov", "-pix_fmt gray -f rawvideo"),
    );
    // The lens is 3 pixels off centre, which a turn moves.
    let miss = |(view, frame): (usize, usize)| {
        let upright = level.studio.film(view, frame).pixels;
        let shifted = |[x, y]: [usize; 2]| {
            upright.iter().zip(&shown[x + 576 * y..]).map(|(a, b)| u64::from(a.abs_diff(*b))).sum::<u64>()
        };
        let back = |[x, y]: [usize; 2]| {
            upright[x + 576 * y..].iter().zip(&shown).map(|(a, b)| u64::from(a.abs_diff(*b))).sum::<u64>()
        };
        [shifted([7, 0]), shifted([0, 7]), back([7, 0]), back([0, 7])].into_iter().min().unwrap() as f64
            / upright.len() as f64
    };
    let nearest = (0..2)
        .flat_map(|view| [2, 3, 4].map(|frame| (miss((view, frame)), frame)))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .unwrap();
    assert!(nearest.0 < 3.0 && nearest.1 == 3, "{nearest:?}");
}
