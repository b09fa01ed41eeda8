use crate::shoot::Shoot;

#[test]
fn the_demo_leaves_a_users_folder_alone() {
    let shoot = Shoot::new();
    shoot.write("capture/actor.glb", "mine");
    shoot.run("demo -o .").fails(2, &["the demo did not make it"]);
    assert_eq!(shoot.read("capture/actor.glb"), "mine");
}
