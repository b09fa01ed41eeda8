//! The viewer's server. tests/acceptance/test_viewer.py drives its page.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::shoot::Shoot;

struct Viewer {
    process: Child,
    host: String,
}

impl Drop for Viewer {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

impl Viewer {
    fn of(shoot: &Shoot) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mimetic"));
        command.args(["view", "out", "--no-browser", "--character", "rig.glb"]).current_dir(shoot.path(""));
        let mut process = command.env("MIMETIC_CACHE", shoot.cache.path()).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self { process, host: line.split('/').nth(2).unwrap().to_owned() }
    }

    /// `head` is the method, the address and any further lines. Gives the status, and the answer if that is JSON.
    fn send(&self, host: &str, head: &[&str], body: &str) -> (u16, Value) {
        let (mut stream, mut answer) = (TcpStream::connect(&self.host).unwrap(), Vec::new());
        let more: String = head[1..].iter().map(|line| format!("{line}\r\n")).collect();
        write!(stream, "{} HTTP/1.1\r\nHost: {host}\r\n{more}Content-Length: {}\r\n\r\n{body}", head[0], body.len())
            .unwrap();
        stream.shutdown(Shutdown::Write).and_then(|()| stream.read_to_end(&mut answer)).unwrap();
        let answer = String::from_utf8_lossy(&answer);
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.parse().unwrap_or_default())
    }

    fn get(&self, address: &str) -> (u16, Value) {
        self.send(&self.host, &[&format!("GET {address}")], "")
    }

    /// A change, by a page that shows the take as it is now.
    fn ask(&self, mut action: Value) -> String {
        action["take"] = "take".into();
        action["revision"] = self.get("/api/take?take=take").1["revision"].clone();
        action.to_string()
    }

    fn post(&self, body: &str) -> (u16, Value) {
        self.send(&self.host, &["POST /api/change", "Content-Type: application/json"], body)
    }

    #[track_caller]
    fn change(&self, action: Value, status: u16) {
        let answer = self.post(&self.ask(action));
        assert_eq!(answer.0, status, "{}", answer.1);
    }
}

fn solved() -> Shoot {
    let shoot = Shoot::new();
    shoot.film("take", 20);
    shoot.solve("take --set loss.rest.weight=0.001").ok();
    shoot
}

fn edit() -> Value {
    json!({ "action": "add", "kind": "edit", "fields": { "muscles": "jawOpen", "gain": 1.5 } })
}

#[test]
fn only_its_own_page_is_answered_and_only_about_the_sessions_takes() {
    let shoot = solved();
    shoot.copy("out/take", "secret");
    let viewer = Viewer::of(&shoot);
    let (before, body, own) = (shoot.snapshot(""), viewer.ask(edit()), &viewer.host);
    assert!(own.starts_with("127.0.0.1:"));
    assert_eq!(viewer.get("/api/curves?take=take").0, 200);
    assert_eq!(viewer.send("other.example", &["GET /api/session"], "").0, 403);
    for stranger in
        ["Origin: http://other.example", "Origin: null", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site"]
    {
        assert_eq!(viewer.send(own, &["GET /api/session", stranger], "").0, 403);
        assert_eq!(viewer.send(own, &["POST /api/change", "Content-Type: application/json", stranger], &body).0, 403);
    }
    assert_eq!(viewer.send(own, &["POST /api/change", "Content-Type: text/plain"], &body).0, 403);
    for address in ["/../rig.glb", "/take/curves.csv", "/api/curves?take=../secret", "/api/curves?take=%2E%2E%2Fsecret"]
    {
        assert_eq!(viewer.get(address).0, 404, "{address}");
    }
    assert!(shoot.snapshot("") == before);
}

#[test]
fn a_change_is_in_the_takes_file_and_the_command_gives_the_same_and_it_is_undone() {
    let shoot = solved();
    shoot.write("take/take.toml", &format!("# Mine.\n{}", shoot.read("take/take.toml")));
    let (viewer, before) = (Viewer::of(&shoot), ["take/take.toml", "out/take/curves.csv"].map(|file| shoot.read(file)));
    let pin = json!({ "type": "pin", "muscles": "jawOpen", "value": 0.9, "range": "5..8" });
    viewer.change(json!({ "action": "weigh", "loss": "sparsity", "weight": 0.02 }), 200);
    viewer.change(json!({ "action": "add", "kind": "constraint", "fields": pin }), 200);
    assert!(shoot.read("take/take.toml").starts_with("# Mine.\n"));
    assert!((shoot.curve("take", "mandible_depression")[6] - 0.9).abs() < 0.02);
    shoot.run("solve take --rig rig.glb --set loss.rest.weight=0.001 -o again").ok();
    assert_eq!(shoot.read("again/take/curves.csv"), shoot.read("out/take/curves.csv"));
    let compared = shoot.run("compare out/take v1 v3").ok().stdout;
    assert!(compared.contains("version 1 fits the pictures better") && compared.contains("differ most"), "{compared}");

    // What cannot be solved is not left in the file.
    let text = shoot.read("take/take.toml");
    viewer.change(json!({ "action": "weigh", "loss": "nonsense", "weight": 1 }), 400);
    assert_eq!(shoot.read("take/take.toml"), text);
    (0..2).for_each(|_| viewer.change(json!({ "action": "undo" }), 200));
    assert_eq!(["take/take.toml", "out/take/curves.csv"].map(|file| shoot.read(file)), before);
}

#[test]
fn a_file_that_changed_outside_and_a_locked_take_are_left_alone() {
    let shoot = solved();
    let viewer = Viewer::of(&shoot);
    viewer.change(edit(), 200);
    let (stale, mine) = (viewer.ask(edit()), shoot.read("out/edits.toml") + "# Mine.\n");
    shoot.write("out/edits.toml", &mine);
    assert_eq!(viewer.post(&stale).0, 409);
    (0..2).for_each(|_| viewer.change(json!({ "action": "undo" }), 409));
    assert_eq!(shoot.read("out/edits.toml"), mine);

    shoot.run("lock out/take").ok();
    let before = shoot.snapshot("");
    viewer.change(json!({ "action": "weigh", "loss": "sparsity", "weight": 0.02 }), 409);
    assert!(shoot.snapshot("") == before);
}
