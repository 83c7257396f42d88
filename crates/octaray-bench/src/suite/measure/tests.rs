use octaray::{Hit, Ray};
use serde_json::{Value, json};

use super::*;
use crate::Answers;
use crate::suite::{Baseline, Plan};

/// A knot, with the same rays asked for their closest hit and for any hit.
struct Fixture {
    scene: Scene,
    workloads: [Workload; 2],
}

impl Fixture {
    fn new() -> Fixture {
        let mesh = Mesh::knot(1024);
        let scene = Scene::from_mesh(&mesh.positions, &mesh.triangles).unwrap();
        let rays = View::outside(&scene.bounds()).rays(32).unwrap();
        let workloads = [("closest", Question::Closest), ("any", Question::Any)]
            .map(|(name, question)| Workload { name: name.into(), question, rays: rays.clone() });
        Fixture { scene, workloads }
    }

    fn input<'a>(&'a self, name: &'a str) -> Input<'a> {
        Input { name, hash: 7, scene: &self.scene, build_seconds: 0.5, view: None }
    }

    fn report(&self, trace: Trace) -> Report {
        let mut report = Report::new(Plan { rounds: 2, ..Plan::quick() });
        report.measure_kernels_with(&self.input("knot"), &self.workloads, trace, &|_| {}).unwrap();
        report
    }

    /// A run in which `fault` tampers with the answers of `packet8`.
    fn with_fault(&self, fault: impl Fn(&mut Answers) + Sync) -> Report {
        self.report(&|setup, scene: &Scene, rays: &[Ray], answers: &mut Answers| {
            batch_call(setup, scene, rays, answers);
            if setup.kernel == Kernel::Packet8 {
                fault(answers);
            }
        })
    }
}

fn failures(report: &Report) -> Vec<(&str, &str, usize)> {
    let failed = report.results.iter().filter(|row| row.mismatches > 0);
    failed.map(|row| (row.rays.as_str(), row.kernel, row.mismatches)).collect()
}

#[test]
fn many_rays_that_try_every_triangle_are_left_out() {
    let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
    let scene = Scene::from_mesh(&corners, &vec![[0, 1, 2]; 20_000]).unwrap();
    let input = Input { name: "pile", hash: 7, scene: &scene, build_seconds: 0.5, view: None };
    let note = |x: f32, count: usize| {
        let rays = vec![Ray::new([x, 0.9, 1.0], [0.0, 0.0, -1.0]); count];
        why_not(&input, &Workload { name: "down".into(), question: Question::Closest, rays })
    };
    assert!(note(0.9, 20_000).unwrap().contains("left out"));
    assert_eq!([note(0.9, 100), note(2.0, 20_000)], [None, None]);
}

#[test]
fn a_kernel_that_returns_one_wrong_hit_fails_the_run() {
    let fixture = Fixture::new();
    let faults: [fn(&mut Option<Hit>); 6] = [
        |hit| hit.iter_mut().for_each(|hit| hit.t = hit.t.next_up()),
        |hit| hit.iter_mut().for_each(|hit| hit.u = hit.u.next_up()),
        |hit| hit.iter_mut().for_each(|hit| hit.v = hit.v.next_down()),
        |hit| hit.iter_mut().for_each(|hit| hit.primitive += 1),
        |hit| hit.iter_mut().for_each(|hit| hit.object += 1),
        |hit| *hit = None,
    ];
    for fault in faults {
        let report = fixture.with_fault(|answers| {
            if let Answers::Closest(hits) = answers {
                fault(hits.iter_mut().find(|hit| hit.is_some()).unwrap());
            }
        });
        assert_eq!(failures(&report), [("closest", "packet8", 1)]);
        let row = report.results.iter().find(|row| row.mismatches > 0).unwrap();
        assert_eq!((row.mrays_per_second, row.speedup), (None, None));
        assert!(report.verdict().unwrap_err().to_string().starts_with("packet8 ("));
        assert!(report.text().contains("1 wrong") && report.html().contains("1 wrong"));
    }
}

#[test]
fn a_wrong_occlusion_in_a_single_pass_fails_the_run() {
    let passes = std::sync::atomic::AtomicU32::new(0);
    let report = Fixture::new().with_fault(|answers| {
        if let Answers::Any(hits) = answers {
            hits[5] ^= passes.fetch_add(1, std::sync::atomic::Ordering::Relaxed) == 1;
        }
    });
    assert_eq!(failures(&report), [("any", "packet8", 1)]);
    assert!(report.verdict().is_err());
}

#[test]
fn a_kernel_that_does_nothing_does_not_inherit_the_answers_before_it() {
    let report =
        Fixture::new().report(&|setup, scene: &Scene, rays: &[Ray], answers: &mut Answers| {
            if setup.kernel != Kernel::Stream {
                batch_call(setup, scene, rays, answers);
            }
        });
    assert_eq!(failures(&report), [("closest", "stream", 1024), ("any", "stream", 1024)]);
}

#[test]
fn each_setup_is_timed_once_against_its_own_control() {
    let fixture = Fixture::new();
    let (kernels, isas) = (vec![Kernel::Auto, Kernel::Simd4, Kernel::Auto], Isa::available());
    let mut report = Report::new(Plan { kernels, isas, threads: vec![1, 3, 1], ..Plan::quick() });
    report.measure_kernels(&fixture.input("knot"), &fixture.workloads, &|_| {}).unwrap();
    report.verdict().unwrap();

    assert_eq!(report.results.len(), 2 * Isa::available().len() * 2 * 3);
    let hits = fixture.workloads[0].rays.iter().filter(|ray| fixture.scene.any_hit(ray)).count();
    for rows in report.results.chunks(3) {
        assert_eq!([0, 1, 2].map(|i| rows[i].kernel), ["scalar", "simd4", "auto"]);
        let median = |row: &Row| row.mrays_per_second.unwrap().median;
        for row in rows {
            assert_eq!(row.speedup, Some(median(row) / median(&rows[0])));
            assert_eq!(row.hit_rate, hits as f64 / 1024.0);
            let work = row.work.unwrap();
            assert!(work.primitives_per_ray >= row.hit_rate && work.nodes_per_ray > 0.0);
            assert!(work.lane_use > 0.0 && work.lane_use <= 1.0);
        }
    }
}

#[test]
fn a_set_without_rays_is_named_and_not_timed() {
    let fixture = Fixture::new();
    let empty = [Workload { name: "ao".into(), question: Question::Any, rays: Vec::new() }];
    let mut report = Report::new(Plan::quick());
    report.measure_kernels(&fixture.input("knot"), &empty, &|_| {}).unwrap();
    report.measure_threads(&fixture.input("knot"), &empty, &|_| {}).unwrap();
    assert!(report.results.is_empty() && report.thread_scaling.is_empty());
    assert!(report.html().contains("knot has no ao rays"));
}

#[test]
fn a_baseline_marks_only_changes_beyond_the_noise_on_the_same_work() {
    let mut report = Fixture::new().report(&batch_call);
    for row in &mut report.results {
        row.mrays_per_second = Some(Interval { median: 10.0, low: 9.9, high: 10.1 });
    }
    let mut old = serde_json::to_value(&report).unwrap();
    let intervals = [[4.9, 5.0, 5.1], [19.0, 20.0, 21.0], [6.0, 8.0, 10.0], [9.8, 9.8, 9.8]];
    for (index, [low, median, high]) in intervals.into_iter().enumerate() {
        old["results"][index]["mrays_per_second"] =
            json!({ "low": low, "median": median, "high": high });
    }
    old["results"][4]["rays_hash"] = json!("other");
    old["results"][5]["input_hash"] = json!("other");
    old["results"][6]["input"] = json!("renamed");
    report.compare_with(&serde_json::from_value::<Baseline>(old).unwrap());

    let new = serde_json::to_value(&report).unwrap();
    let verdicts = (0..7).map(|index| new["results"][index]["baseline"]["verdict"].clone());
    let expected = json!(["faster", "slower", "same", "same", null, null, "same"]);
    assert_eq!(verdicts.collect::<Value>(), expected);
    assert_eq!(new["results"][0]["baseline"]["ratio"], 2.0);
    assert!(report.text().contains("+100% faster") && report.html().contains("-50% slower"));
    assert!(report.warnings()[0].starts_with("2 of 16 results have no match"));
}

#[test]
fn names_stay_text_in_every_part_of_the_page() {
    let (mut fixture, name) = (Fixture::new(), "<script>\"a\"&\x1b[2J.ply");
    fixture.workloads[0].name = name.into();
    let input = Input { view: Some(View::outside(&fixture.scene.bounds())), ..fixture.input(name) };
    let plan = Plan { rounds: 1, thinning: 512, sizes: vec![64, 256], ..Plan::quick() };
    let mut report = Report::new(plan);
    report.measure_kernels(&input, &fixture.workloads, &|_| {}).unwrap();
    report.measure_threads(&input, &fixture.workloads, &|_| {}).unwrap();
    report.measure_sizes(&|_| {}).unwrap();
    report.verdict().unwrap();

    let page = report.html();
    assert!(page.contains("&lt;script&gt;&quot;a&quot;&amp;") && !page.contains("<script"));
    assert!(page.contains("src=\"data:image/png;base64,") && !page.contains("://"));
    assert!(!report.text().contains('\x1b'));
}
