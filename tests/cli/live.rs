//! `live`'s refusals, and what needs no other program. tests/acceptance/test_live.py has the rest.

use std::net::UdpSocket;

use crate::shoot::Shoot;

const FRAMES: usize = 8;

fn filmed() -> Shoot {
    let shoot = Shoot::new();
    shoot.film("take", FRAMES);
    shoot
}

#[test]
fn every_frame_is_sent_with_the_same_bytes_on_any_threads() {
    let (shoot, socket) = (filmed(), UdpSocket::bind("127.0.0.1:0").unwrap());
    socket.set_nonblocking(true).unwrap();
    let packets = |threads: &str| {
        let live = format!("live take --rig rig.glb --every-frame --send livelink://{}", socket.local_addr().unwrap());
        crate::shoot::Run::of(shoot.command(&live).env("RAYON_NUM_THREADS", threads)).ok();
        let mut packet = [0; 1024];
        Vec::from_iter(std::iter::from_fn(|| socket.recv(&mut packet).ok().map(|length| packet[..length].to_vec())))
    };
    let alone = packets("1");
    assert!(alone.len() == FRAMES && alone[1][alone[1].len() - 244..] != alone[6][alone[6].len() - 244..]);
    assert_eq!(alone, packets("5"));
}

#[test]
fn what_cannot_work_is_refused_before_anything_is_sent_or_recorded() {
    let (shoot, socket) = (filmed(), UdpSocket::bind("127.0.0.1:0").unwrap());
    socket.set_nonblocking(true).unwrap();
    shoot.write("theirs/notes.txt", "mine");
    shoot.write("edits.toml", "[[edit]]\nmuscles = 'jawOpn'\ngain = 2");
    for (arguments, mentions) in [
        ("take --send osc://127.0.0.1:9", "neither livelink:// nor vmc://"),
        ("take --send vmc://127.0.0.1:70000", "is no address"),
        ("take --send vmc://0.0.0.0:9", "nothing can be sent"),
        ("absent.mp4", "absent.mp4"),
        ("take/first.mp4 take/second.mp4", "give the take that names both"),
        ("take --fps 30", "for cameras and streams"),
        ("file:///dev/null", "cannot come by `file`"),
        ("tcp://127.0.0.1 --rig rig.glb", "give it a port"),
        ("tcp://127.0.0.1 --size 640x480", "cannot be asked for a size"),
        ("camera:99", "no such camera"),
        ("/dev/video98 /dev/video99", "need a calibration"),
        ("/dev/video99 --every-frame", "cannot wait"),
        ("take --rig rig.glb --record theirs", "holds something already"),
        ("take --rig rig.glb --record theirs/notes.txt", "holds something already"),
        ("take --rig rig.glb --record new --edits edits.toml", "jawOpn"),
        ("take --rig rig.glb --set tracking.point=3", "point"),
    ] {
        shoot.run(&format!("live {arguments} --send vmc://{}", socket.local_addr().unwrap())).fails(2, &[mentions]);
    }
    shoot.run("live take").fails(2, &["--send"]);
    assert!(socket.recv(&mut [0]).is_err() && !shoot.path("new").exists() && shoot.read("theirs/notes.txt") == "mine");
    shoot.run("live --list").ok();
}
