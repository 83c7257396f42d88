//! However a job gets its samples, it ends with the renderer's own bits.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use octaray_job::{Control, Destination, Ending, Event, Job, Task, write_picture};

use super::*;

fn small_scene(spp: u32) -> Description {
    let mut scene = Description::builtin();
    (scene.settings.size, scene.settings.spp) = ([200, 120], spp);
    scene
}

#[test]
fn a_task_that_is_stopped_again_and_again_is_always_whole_and_ends_right() {
    let (folder, scene) = (tempfile::tempdir().unwrap(), small_scene(20));
    let [path, single] = ["out.exr", "single.exr"].map(|name| folder.path().join(name));
    with_renderer(&scene, |renderer| {
        let job = Job::new(&renderer, None, 25).unwrap();
        // The first run is stopped before it has rendered anything.
        let mut stops = 0;
        loop {
            let (stop, done) = (AtomicBool::new(stops == 0), AtomicU64::new(0));
            let report = &|event: Event| {
                if let Event::Rendered(work) = event
                    && done.fetch_add(work, Ordering::Relaxed) > 90
                {
                    stop.store(true, Ordering::Relaxed);
                }
            };
            let control = Control { resume: true, stop: &stop, report, ..Control::default() };
            let task = Task::new(&job, Destination::new(&path), &[]).unwrap();
            let Ending::Stopped { picture, spp } = task.run(&control).unwrap().ending else {
                break;
            };
            assert!(if stops == 0 { spp == (1..=1) } else { *spp.start() >= 1 });
            let picture = image::open(picture).unwrap().into_rgb8();
            assert!(picture.pixels().filter(|pixel| pixel.0 == [0; 3]).count() < 8 * 24);
            stops += 1;
        }
        write_picture(&single, &render(&scene), &renderer.look(), &[]).unwrap();
    });
    assert!(std::fs::read(path).unwrap() == std::fs::read(single).unwrap());
}

#[test]
fn frames_in_memory_have_the_samples_that_are_reported() {
    let mut scene = small_scene(1000);
    (scene.settings.size, scene.settings.frames) = ([40, 40], 5);
    let mut films = Vec::new();
    scene.settings.spp = with_renderer(&scene, |renderer| {
        let job = Job::new(&renderer, None, 25).unwrap().time(Some(Duration::from_millis(200)));
        job.render(None, &AtomicBool::new(false), |film| films.push(film)).unwrap()
    });
    with_renderer(&scene, |renderer| {
        assert!((0..5).map(|frame| renderer.render(frame, Rect::whole([40, 40])).0).eq(films));
    });
}
