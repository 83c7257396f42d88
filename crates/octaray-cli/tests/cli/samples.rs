//! `--time`, and `--resume` to another number of samples.

use crate::folder::Folder;

const SMALL: &str = "render scene.toml --size 70x40";

impl Folder {
    fn spp(&self, args: &str) -> u64 {
        self.run(args)["spp"].as_u64().unwrap()
    }

    pub fn rays(&self, args: &str) -> u64 {
        self.run(args)["rays"].as_u64().unwrap()
    }
}

#[test]
fn the_samples_that_a_time_gave_reproduce_its_picture() {
    let folder = Folder::new();
    for (flags, file) in [
        ("--integrator path --aov normal,albedo -o {}.exr", "{}.exr"),
        ("--turntable 9 -o {}.exr", "{}_0008.exr"),
        ("--turntable 2 --shard 1/1 -o {}.exr", "{}.exr"),
    ] {
        let [timed, counted] = ["timed", "counted"].map(|name| flags.replace("{}", name));
        let spp = folder.spp(&format!("{SMALL} --time 0.4S {timed}"));
        folder.run(&format!("{SMALL} --spp {spp} {counted}"));
        folder.assert_same(&file.replace("{}", "timed"), &file.replace("{}", "counted"));
    }
    assert!(!folder.names().iter().any(|name| name.ends_with("checkpoint")));
}

#[test]
fn under_a_time_only_the_flag_limits_the_samples() {
    let folder = Folder::new();
    assert_eq!(folder.spp(&format!("{SMALL} --time 1e-6")), 1);
    assert_eq!(folder.spp(&format!("{SMALL} --time 1e-6 --turntable 9")), 1);
    assert_eq!(folder.spp(&format!("{SMALL} --time 1h30m --spp 19")), 19);
    assert!(folder.stderr(0, &format!("{SMALL} --time 1h --spp 19")).contains("19 spp"));
    // A part that has more than the scene file's and the default number is not refused.
    folder.run(&format!("{SMALL} --spp 20 --shard 1/1 -o part.exr"));
    assert_eq!(folder.spp(&format!("{SMALL} --time 1e-6 --shard 1/1 -o part.exr --resume")), 20);
    for (args, word) in [
        ("render --time 0", "above zero"),
        ("render --time -5s", "30s"),
        ("render --time 1:30", "1h30m"),
        ("render --time 5s --shard 1/2", "--spp"),
        ("submit --time 5s --dry-run", "after `--`"),
    ] {
        folder.refuses(2, args, &[word]);
    }
}

#[test]
fn a_part_takes_more_samples_and_equals_the_single_run() {
    let folder = Folder::new();
    for flags in [
        "--shard 2/3 --integrator path --aov depth,normal,albedo,ids",
        "--shard 1/2 --turntable 5 --transparent",
        "--shard 1/3 --turntable 2 --integrator heat",
        "--shard 1/1 --integrator depth --crop 3,5,50,33",
    ] {
        let all = folder.rays(&format!("{SMALL} {flags} --spp 21 -o single.exr"));
        folder.run(&format!("{SMALL} {flags} --spp 3 -o part.exr"));
        folder.run(&format!("{SMALL} {flags} --spp 18 -o part.exr --resume"));
        let last = folder.rays(&format!("{SMALL} {flags} --spp 21 -o part.exr --resume"));
        assert!(last < all / 2 || flags.contains("integrator depth"), "{flags}: {last} of {all}");
        folder.assert_same("single.exr", "part.exr");

        let fewer = format!("{SMALL} {flags} --spp 20 -o part.exr --resume");
        folder.refuses(1, &fewer, &["part.exr", "--spp 21"]);
        folder.assert_same("single.exr", "part.exr");
    }
}

#[test]
fn parts_with_unequal_samples_merge_only_as_unfinished() {
    let folder = Folder::new();
    folder.run(&format!("{SMALL} --spp 2 --shard 1/2 -o 1.exr"));
    folder.run(&format!("{SMALL} --spp 5 --shard 2/2 -o 2.exr"));
    folder.refuses(1, "merge 1.exr 2.exr -o a.exr", &["1.exr: has 2 samples", "--resume --spp 5"]);
    assert!(folder.stderr(0, "merge --unfinished 1.exr 2.exr -o a.exr").contains("2 to 5 spp"));
    folder.run(&format!("{SMALL} --spp 5 --shard 1/2 -o 1.exr --resume"));
    assert_eq!(folder.spp("merge 1.exr 2.exr -o a.exr"), 5);
    folder.run(&format!("{SMALL} --spp 5 -o single.exr"));
    folder.assert_same("single.exr", "a.exr");
}

#[cfg(unix)]
mod stopped {
    use super::*;
    use crate::checkpoints::{RENDER, TERM};

    impl Folder {
        fn most_spp(&self, checkpoint: &str) -> u64 {
            let report = self.run(&format!("merge --unfinished {checkpoint} -o so-far.exr"));
            report["most_spp"].as_u64().unwrap()
        }
    }

    #[test]
    fn a_checkpoint_goes_on_to_any_number_that_it_has_not_passed() {
        for (first, flags, file) in [
            ("--spp 8", "", "frame-1.exr"),
            ("--spp 100000 --bit-depth 16", "", "frame-1.exr"),
            ("--time 1h --spp 100000", "", "frame-1.exr"),
            ("--spp 4", "--size 64x64 --turntable 30", "frame-2.exr"),
            ("--time 1h --spp 4", "--size 64x64 --turntable 30", "frame-2.exr"),
        ] {
            let (folder, render) = (Folder::new(), format!("{RENDER} --size 320x192 {flags}"));
            let checkpoint = folder.interrupt(&format!("{render} {first} -o out.apng"), file, TERM);
            let spp = folder.most_spp(&checkpoint) + 1;
            let all = folder.rays(&format!("{render} --spp {spp} -o single.apng"));
            assert!(folder.rays(&format!("{render} --spp {spp} -o out.apng --resume")) < all);
            folder.assert_same("single.apng", "out.apng");
            assert_eq!(folder.checkpoint(), None);
        }
    }

    #[test]
    fn a_trial_leaves_the_checkpoint_of_a_long_render_alone() {
        for flags in ["--size 96x64", "--size 96x64 --turntable 2"] {
            let (folder, render) = (Folder::new(), format!("{RENDER} {flags} -o out.apng"));
            let checkpoint =
                folder.interrupt(&format!("{render} --spp 100000"), "frame-1.exr", TERM);
            let (frame, most) = (format!("{checkpoint}/frame-1.exr"), folder.most_spp(&checkpoint));
            let saved = folder.read(&frame);
            folder.run(&format!("{render} --spp 1 -o single.apng"));
            let message =
                folder.stderr(0, &format!("{render} --spp 1 --resume --checkpoint-every 0"));
            assert!(message.contains(&format!("--spp {most} or more")), "{message}");
            folder.assert_same("single.apng", "out.apng");
            folder.run(&format!("{render} --spp {}", most + 1));
            folder.run(&format!("{render} --time 0.05 --spp 100000 --checkpoint-every 0"));
            let second = folder.interrupt(&format!("{render} --spp 99999"), "frame-1.exr", TERM);
            assert!(folder.read(&frame) == saved);
            let names = folder.names().into_iter().filter(|name| name.ends_with(".checkpoint"));
            assert_eq!(Vec::from_iter(names), [second, checkpoint]);
        }
    }

    #[test]
    fn a_trial_runs_beside_a_long_render() {
        let (folder, render) = (Folder::new(), format!("{SMALL} --turntable 2 -o out.apng"));
        let (mut long, checkpoint) =
            folder.start(&format!("{render} --spp 1000000"), "frame-1.exr");
        let trial = folder.command(&render).output();
        long.kill().and_then(|()| long.wait()).unwrap();
        assert!(trial.unwrap().status.success() && folder.checkpoint() == Some(checkpoint));
    }
}
