//! `render --shard` and `octaray merge`.

use std::fs::File;
use std::io::Write;

use crate::folder::{CUBE, Folder, SCENE};

fn three_parts() -> Folder {
    let folder = Folder::new();
    for index in 1..=3 {
        folder.run(&format!("render scene.toml --shard {index}/3 -o {index}.exr"));
    }
    folder
}

#[test]
fn shards_from_different_machines_merge_to_the_single_run() {
    let folder = Folder::new();
    folder.write("elsewhere/box.obj", CUBE);
    folder.write("elsewhere/copy.toml", SCENE.replace("cube.obj", "box.obj").replace('\n', "\r\n"));
    let flags = "--integrator path --aov ids,depth --exposure 0.3 --crop 3,5,141,90";
    let machines = [
        "scene.toml --kernel scalar --isa portable --threads 1",
        "elsewhere/copy.toml --kernel bundle --threads 3",
        "scene.toml --kernel stream --quality high",
    ];
    let rays = machines.iter().zip(1..).map(|(machine, index)| {
        let report =
            folder.run(&format!("render {machine} {flags} --shard {index}/3 -o {index}.exr"));
        report["rays"].as_u64().unwrap()
    });
    let rays: u64 = rays.sum();
    for format in ["exr", "png"] {
        let report = folder.run(&format!("render scene.toml {flags} -o single.{format}"));
        assert_eq!(report["rays"], rays);
        folder.run(&format!("merge 3.exr 1.exr 2.exr -o merged.{format}"));
        folder.assert_same(&format!("single.{format}"), &format!("merged.{format}"));
    }
    folder.assert_same("single.depth.png", "merged.depth.png");
}

#[test]
fn parts_are_plain_exr_files_that_add_up_to_the_picture() {
    let folder = three_parts();
    folder.run("render scene.toml -o single.exr");
    let parts = ["1.exr", "2.exr", "3.exr"].map(|name| folder.channels(name));
    for (name, values) in folder.channels("single.exr") {
        let sum = (0..values.len()).map(|i| parts.iter().map(|part| part[&name][i]).sum::<f32>());
        assert!(sum.eq(values), "{name}");
    }
}

#[test]
fn turntables_merge_with_fewer_or_more_shards_than_frames_and_tiles() {
    let folder = Folder::new();
    let render = "render scene.toml --size 24x16 --turntable 3 --fps 5";
    folder.run(&format!("{render} -o single.gif"));
    folder.run(&format!("{render} -o single.png"));
    for count in [1, 2, 4] {
        let mut parts = String::new();
        for index in 1..=count {
            folder.run(&format!("{render} --shard {index}/{count}"));
            parts += &format!(" octaray-{index}-of-{count}.exr");
        }
        folder.run(&format!("merge {parts} -o merged.gif"));
        folder.assert_same("single.gif", "merged.gif");
        folder.run(&format!("merge {parts} -o merged.png"));
        folder.assert_same("single_0002.png", "merged_0002.png");
    }
}

#[test]
fn merge_names_every_fault_and_writes_nothing() {
    let folder = three_parts();
    folder.run("render scene.toml --shard 3/3 --seed 1 -o seed.exr");
    folder.run("render scene.toml --shard 3/4 -o cut.exr");
    folder.run("render scene.toml -o plain.exr");
    folder.write("cube.obj", CUBE.replace("v 1 1 1", "v 1 1 2"));
    folder.run("render scene.toml --shard 3/3 -o mesh.exr");
    let mut part = folder.read("3.exr");
    folder.write("copy.exr", &part);
    folder.write("short.exr", &part[..part.len() - 1]);
    let key = b"octarayPartVersion\0int\0\x04\0\0\0";
    let version = part.windows(key.len()).position(|bytes| bytes == key).unwrap() + key.len();
    part[version] = 9;
    folder.write("future.exr", part);

    folder.write("out.png", "earlier");
    for (parts, words) in [
        ("1.exr 3.exr", &["shard 2/3 is missing"][..]),
        ("3.exr", &["shards 1/3 to 2/3 are missing"]),
        ("1.exr 2.exr 3.exr copy.exr", &["copy.exr: shard 3/3 is repeated"]),
        ("seed.exr 1.exr 2.exr", &["seed.exr: from another job", "3/3 is missing"]),
        ("1.exr 2.exr mesh.exr", &["mesh.exr: from another job"]),
        ("1.exr 2.exr cut.exr", &["cut.exr: one of 4 shards"]),
        ("1.exr 2.exr future.exr", &["future.exr: part format 9"]),
        ("plain.exr short.exr gone.exr", &["plain.exr: not a", "short.exr: damaged", "gone.exr"]),
    ] {
        folder.refuses(1, &format!("merge {parts} -o out.png"), words);
        assert_eq!(folder.read("out.png"), b"earlier");
    }
    folder.refuses(1, "merge 1.exr 2.exr 3.exr -o 1.exr", &["one of the inputs"]);
}

/// This calls the library, as a process for each byte would be slow.
#[test]
fn no_damaged_byte_changes_the_picture_or_panics() {
    let folder = Folder::new();
    for index in 1..=2 {
        let flags = format!("--size 3x2 --turntable 3 --shard {index}/2 -o {index}.exr");
        folder.run(&format!("render scene.toml {flags}"));
    }
    let parts = ["1.exr", "2.exr"].map(|name| folder.path(name));
    let merge = || octaray_job::merge(&parts, &folder.path("out.apng"), Default::default());
    merge().unwrap();
    let (sound, picture) = (folder.read("1.exr"), folder.read("out.apng"));
    let mut refused = 0;
    for index in 0..sound.len() {
        let mut part = sound.clone();
        part[index] ^= 1 << (index % 8);
        // Truncating the file would make the file system flush it each time.
        File::options().write(true).open(&parts[0]).unwrap().write_all(&part).unwrap();
        match merge() {
            Ok(_) => assert_eq!(folder.read("out.apng"), picture, "byte {index}"),
            Err(error) => refused += usize::from(error.to_string().contains("1.exr")),
        }
    }
    // Only a few bytes, such as those of attributes that repeat a default, carry no meaning.
    assert!(refused > sound.len() * 8 / 10, "{refused} of {}", sound.len());
}

#[test]
fn resume_keeps_a_finished_part_but_not_another_jobs() {
    let folder = three_parts();
    assert_eq!(folder.run("render scene.toml --shard 1/3 -o 1.exr --resume")["rays"], 0);
    assert_ne!(folder.run("render scene.toml --shard 2/3 -o 1.exr --resume")["rays"], 0);
    assert_ne!(folder.run("render scene.toml --shard 3/3 -o 3.exr --resume --seed 1")["rays"], 0);
}
