//! Mistakes that Bevy's users report. The variant `cured` follows ecstep's advice for each.
//! Each frame prints the names of those that show in it.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use bevy_time::common_conditions::on_timer;
use bevy_transform::prelude::*;

pub fn build(app: &mut App, variant: &str) {
    crate::steady_time(app, 20);
    app.add_plugins(TransformPlugin);
    for mistake in [label, drone, mirror, scope, kite, flash, sword, shield, alarm, coins, chase, arrow] {
        mistake(app, variant == "cured");
    }
    habits(app);
}

/// It keeps the entities of the mistakes apart.
#[derive(Component)]
struct Is<const N: char>;

type The<'w, 's, D, const N: char> = Single<'w, 's, D, With<Is<N>>>;
type TheOther<'w, 's, D, const N: char, const M: char> = Single<'w, 's, D, (With<Is<N>>, Without<Is<M>>)>;

fn thing<const N: char>(name: &'static str, x: f32) -> impl Bundle {
    (Name::new(name), Is::<N>, Transform::from_xyz(x, 0.0, 0.0))
}

fn complain(name: &str, is_wrong: bool) {
    if is_wrong {
        println!("{name}");
    }
}

fn drawn_apart<const N: char, const M: char>(
    one: The<(&Name, &GlobalTransform), N>,
    other: The<&GlobalTransform, M>,
) {
    complain(one.0, one.1.translation().x != other.translation().x);
}

/// A label follows a GlobalTransform, which Bevy computes only afterwards.
fn label(app: &mut App, cured: bool) {
    fn drive(mut cart: The<&mut Transform, 'c'>) {
        cart.translation.x += 3.0;
    }
    fn place_label(cart: The<&GlobalTransform, 'c'>, mut label: The<&mut Transform, 'l'>) {
        label.translation = cart.translation();
    }
    fn place_label_now(cart: The<&Transform, 'c'>, mut label: TheOther<&mut Transform, 'l', 'c'>) {
        label.translation = cart.translation;
    }
    app.world_mut().spawn(thing::<'c'>("Cart", 0.0));
    app.world_mut().spawn(thing::<'l'>("Label", 0.0));
    app.add_systems(Last, drawn_apart::<'l', 'c'>);
    match cured {
        false => app.add_systems(Update, (drive, place_label).chain()),
        true => app.add_systems(Update, (drive, place_label_now).chain()),
    };
}

/// Physics runs in PostUpdate, and a camera eases towards its body in Update.
fn drone(app: &mut App, cured: bool) {
    fn physics(mut ball: The<&mut Transform, 'b'>) {
        ball.translation.x += 8.0;
    }
    fn ease(ball: The<&Transform, 'b'>, mut drone: TheOther<&mut Transform, 'd', 'b'>) {
        drone.translation = drone.translation.lerp(ball.translation, 0.5);
    }
    fn judge(ball: The<&GlobalTransform, 'b'>, drone: The<&GlobalTransform, 'd'>) {
        complain("Drone", ball.translation().x - drone.translation().x >= 8.0);
    }
    app.world_mut().spawn(thing::<'b'>("Ball", 0.0));
    app.world_mut().spawn(thing::<'d'>("Drone", 0.0));
    app.add_systems(PostUpdate, physics.before(TransformSystems::Propagate)).add_systems(Last, judge);
    match cured {
        false => app.add_systems(Update, ease),
        true => app.add_systems(PostUpdate, ease.after(physics).before(TransformSystems::Propagate)),
    };
}

/// A Transform is written when Bevy has already propagated it.
fn mirror(app: &mut App, cured: bool) {
    fn slide(mut mirror: The<&mut Transform, 'm'>) {
        mirror.translation.x += 5.0;
    }
    fn judge(mirror: The<(&Transform, &GlobalTransform), 'm'>) {
        complain("Mirror", mirror.0.translation != mirror.1.translation());
    }
    app.world_mut().spawn(thing::<'m'>("Mirror", 0.0));
    app.add_systems(Last, judge);
    match cured {
        false => app.add_systems(PostUpdate, slide.after(TransformSystems::Propagate)),
        true => app.add_systems(PostUpdate, slide.before(TransformSystems::Propagate)),
    };
}

/// A Transform is made from a GlobalTransform, which is late on either side of the propagation.
fn scope(app: &mut App, cured: bool) {
    fn sight(cart: The<&GlobalTransform, 'c'>, mut scope: The<&mut Transform, 'o'>) {
        scope.translation = cart.translation();
    }
    fn sight_now(cart: The<&Transform, 'c'>, mut scope: TheOther<&mut Transform, 'o', 'c'>) {
        scope.translation = cart.translation;
    }
    app.world_mut().spawn(thing::<'o'>("Scope", 0.0));
    app.add_systems(Last, drawn_apart::<'o', 'c'>);
    match cured {
        false => app.add_systems(PostUpdate, sight.after(TransformSystems::Propagate)),
        true => app.add_systems(PostUpdate, sight_now.before(TransformSystems::Propagate)),
    };
}

/// A system of FixedUpdate follows what moves in Update.
fn kite(app: &mut App, cured: bool) {
    fn stroll(mut child: The<&mut Transform, 'p'>) {
        child.translation.x += 1.5;
    }
    fn tug(child: The<&Transform, 'p'>, mut kite: TheOther<&mut Transform, 'i', 'p'>) {
        kite.translation.x = child.translation.x;
    }
    app.world_mut().spawn(thing::<'p'>("Child", 0.0));
    app.world_mut().spawn(thing::<'i'>("Kite", 0.0));
    app.add_systems(Update, stroll).add_systems(Last, drawn_apart::<'i', 'p'>);
    match cured {
        false => app.add_systems(FixedUpdate, tug),
        true => app.add_systems(Update, tug.after(stroll)),
    };
}

/// The GlobalTransform of a new entity is still at the origin.
fn flash(app: &mut App, cured: bool) {
    fn fire(mut commands: Commands) {
        commands.spawn(thing::<'g'>("Gun", 7.0));
    }
    fn emit(mut commands: Commands, guns: Query<&GlobalTransform, Added<Is<'g'>>>) {
        for gun in &guns {
            commands.spawn(thing::<'f'>("Flash", gun.translation().x));
        }
    }
    fn emit_now(mut commands: Commands, guns: Query<Entity, Added<Is<'g'>>>, helper: TransformHelper) {
        for gun in guns.iter().flat_map(|gun| helper.compute_global_transform(gun)) {
            commands.spawn(thing::<'f'>("Flash", gun.translation().x));
        }
    }
    app.add_systems(Last, drawn_apart::<'f', 'g'>);
    match cured {
        false => app.add_systems(PreUpdate, (fire.run_if(run_once), emit).chain()),
        true => app.add_systems(PreUpdate, (fire.run_if(run_once), emit_now).chain()),
    };
}

/// One system of Startup looks for what another spawns.
fn sword(app: &mut App, cured: bool) {
    fn spawn_knight(mut commands: Commands) {
        commands.spawn(thing::<'k'>("Knight", 0.0));
    }
    fn arm(mut commands: Commands, knights: Query<Entity, With<Is<'k'>>>) {
        for knight in &knights {
            commands.entity(knight).with_child(Name::new("Sword"));
        }
    }
    app.add_systems(Last, |knight: The<Has<Children>, 'k'>| complain("Sword", !*knight));
    match cured {
        false => app.add_systems(Startup, (spawn_knight, arm)),
        true => app.add_systems(Startup, (spawn_knight, arm.after(spawn_knight))),
    };
}

#[derive(Component, Reflect)]
struct Count(u32);

/// A marker is still a command at its reader's turn, and is gone by the next.
fn shield(app: &mut App, cured: bool) {
    #[derive(Component)]
    struct Struck;
    fn strike(mut commands: Commands, shield: The<Entity, 's'>) {
        commands.entity(*shield).insert(Struck);
    }
    fn dent(mut struck: Query<&mut Count, With<Struck>>) {
        struck.iter_mut().for_each(|mut dents| dents.0 += 1);
    }
    fn recover(mut commands: Commands, struck: Query<Entity, With<Struck>>) {
        struck.iter().for_each(|one| _ = commands.entity(one).remove::<Struck>());
    }
    app.world_mut().spawn((thing::<'s'>("Shield", 0.0), Count(0)));
    app.add_systems(PostUpdate, recover);
    app.add_systems(Last, |dents: The<&Count, 's'>| complain("Shield", dents.0 == 0));
    match cured {
        false => app.add_systems(Update, (strike, dent)),
        true => app.add_systems(Update, (strike, dent.after(strike))),
    };
}

/// An entity stands for an event, and is despawned before its reader's next turn.
fn alarm(app: &mut App, cured: bool) {
    fn shout(mut commands: Commands) {
        commands.spawn((Name::new("Noise"), Is::<'n'>));
    }
    fn listen(noises: Query<(), With<Is<'n'>>>, mut heard: The<&mut Count, 'a'>) {
        noises.iter().for_each(|()| heard.0 += 1);
    }
    fn hush(mut commands: Commands, noises: Query<Entity, With<Is<'n'>>>) {
        noises.iter().for_each(|one| commands.entity(one).despawn());
    }
    app.world_mut().spawn((thing::<'a'>("Alarm", 0.0), Count(0)));
    app.add_systems(Update, shout).add_systems(PostUpdate, hush);
    app.add_systems(Last, |heard: The<&Count, 'a'>| complain("Alarm", heard.0 == 0));
    match cured {
        false => app.add_systems(PreUpdate, listen),
        true => app.add_systems(PostUpdate, listen.before(hush)),
    };
}

/// Messages expire while their reader waits for its timer.
fn coins(app: &mut App, cured: bool) {
    #[derive(Message)]
    struct Coin(u32);
    fn mint(mut coins: MessageWriter<Coin>, mut minted: Local<u32>) {
        *minted += 1;
        coins.write(Coin(*minted));
    }
    fn bank(mut coins: MessageReader<Coin>, mut banked: Local<u32>) {
        for coin in coins.read() {
            *banked += 1;
            complain("Coin", coin.0 != *banked);
        }
    }
    app.add_message::<Coin>().add_systems(Update, mint);
    match cured {
        false => app.add_systems(Update, bank.after(mint).run_if(on_timer(Duration::from_millis(80)))),
        true => app.add_systems(Update, bank.after(mint)),
    };
}

/// A hound that has reached its goal has no direction.
fn chase(app: &mut App, cured: bool) {
    fn run(mut hound: The<&mut Transform, 'h'>) {
        let way = -hound.translation;
        hound.translation += way.normalize();
    }
    fn run_or_rest(mut hound: The<&mut Transform, 'h'>) {
        let way = -hound.translation;
        hound.translation += way.normalize_or_zero();
    }
    app.world_mut().spawn(thing::<'h'>("Hound", 2.0)).with_child(thing::<'t'>("Tail", 1.0));
    app.add_systems(Last, |tail: The<&GlobalTransform, 't'>| complain("Hound", tail.translation().is_nan()));
    match cured {
        false => app.add_systems(Update, run),
        true => app.add_systems(Update, run_or_rest),
    };
}

/// An arrow is spawned with the direction of a vector that has no length.
fn arrow(app: &mut App, cured: bool) {
    let loose = move |mut commands: Commands| {
        let aim = Transform::IDENTITY.translation;
        let way = if cured { aim.normalize_or_zero() } else { aim.normalize() };
        commands.spawn((Name::new("Arrow"), Is::<'w'>, Transform::from_translation(way)));
    };
    app.add_systems(Update, loose.run_if(run_once));
    app.add_systems(Last, |arrow: The<&Transform, 'w'>| complain("Arrow", arrow.translation.is_nan()));
}

/// These are no mistakes, although each system runs before a change to what it reads.
fn habits(app: &mut App) {
    #[derive(Component, Reflect)]
    struct Speed {
        x: f32,
    }
    #[derive(Component, Reflect)]
    struct Previous(f32);
    fn steer(hare: The<&Transform, 'r'>, mut fox: The<(&Transform, &mut Speed), 'x'>) {
        fox.1.x = (hare.translation.x - fox.0.translation.x) / 4.0;
    }
    fn remember(mut hare: Single<(&Transform, &mut Previous)>) {
        hare.1.0 = hare.0.translation.x;
    }
    fn advance(mut animals: Query<(&mut Transform, &Speed)>) {
        animals.iter_mut().for_each(|(mut place, speed)| place.translation.x += speed.x);
    }
    fn judge(hare: Single<(&Transform, &Previous)>) {
        complain("Hare", hare.0.translation.x == hare.1.0);
    }
    app.world_mut().spawn((thing::<'r'>("Hare", 10.0), Speed { x: 2.5 }, Previous(10.0)));
    app.world_mut().spawn((thing::<'x'>("Fox", 0.0), Speed { x: 0.0 }));
    app.add_systems(Update, ((steer, remember), advance).chain()).add_systems(Last, judge);
}
