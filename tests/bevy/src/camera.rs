//! The camera should stay over the player, but it is always one frame behind.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::prelude::*;
use bevy_transform::prelude::*;

#[derive(Component)]
struct Player;

#[derive(Component)]
struct Camera;

pub fn build(app: &mut App, variant: &str) {
    crate::steady_time(app, 20);
    app.add_plugins(TransformPlugin).add_systems(Startup, set_up).add_systems(Last, report);
    match variant {
        "cured" => app.add_systems(Update, (move_player, follow_player.after(move_player))),
        "chained" => app.add_systems(Update, (follow_player, move_player).chain()),
        _ => app.add_systems(Update, (move_player, follow_player)),
    };
}

fn set_up(mut commands: Commands) {
    commands.spawn((Name::new("Hero"), Player, Transform::default()));
    commands.spawn((Name::new("Eye"), Camera, Transform::from_xyz(0.0, 4.0, 0.0)));
}

fn move_player(time: Res<Time>, mut players: Query<&mut Transform, With<Player>>) {
    for mut player in &mut players {
        player.translation.x += 100.0 * time.delta_secs();
    }
}

fn follow_player(
    player: Single<&Transform, With<Player>>,
    mut camera: Single<&mut Transform, (With<Camera>, Without<Player>)>,
) {
    camera.translation.x = player.translation.x;
}

fn report(player: Single<&Transform, With<Player>>, camera: Single<&Transform, With<Camera>>) {
    println!("player {} camera {}", player.translation.x, camera.translation.x);
}
