//! Scenes and rays of arbitrary floats. Every kernel must answer as brute force does, which here is
//! a scene of its own for each primitive.
//!
//! ```sh
//! cargo +nightly fuzz run --no-trace-compares --no-default-features trace -- -len_control=0
//! ```
#![no_main]

use octaray::glam::{Affine3A, DAffine3, Mat3, Vec3};
use octaray::{
    Candidate, Change, Geometry, Hit, Isa, Kernel, Object, Quality, Query, Ray, Scene, Surface,
};

/// The input, continued by random bytes, so that a short one still makes a tree of several levels.
struct Source<'a> {
    bytes: &'a [u8],
    rest: fastrand::Rng,
    /// The unit of ordinary numbers.
    scale: f32,
    /// Of 256 numbers, how many are special or have arbitrary bits.
    wild: u8,
    /// Points in use. Taking them again makes shared corners, and rays through those.
    points: Vec<Vec3>,
}

impl Source<'_> {
    fn byte(&mut self) -> u8 {
        self.bytes.split_off_first().copied().unwrap_or_else(|| self.rest.u8(..))
    }

    fn below(&mut self, limit: usize) -> usize {
        usize::from(self.byte()) % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[usize::from(u16::from_le_bytes([self.byte(), self.byte()])) % choices.len()]
    }

    /// One, or any power of two.
    fn power(&mut self) -> f32 {
        match self.below(4) {
            0 => f32::from_bits(u32::from(self.byte()) << 23).max(1e-43),
            _ => 1.0,
        }
    }

    fn number(&mut self, unit: f32) -> f32 {
        let kind = self.byte();
        match (kind < self.wild, kind % 2) {
            (true, 0) => f32::from_le_bytes([(); 4].map(|()| self.byte())),
            (true, _) => {
                let special = [0.0, 1e-45, f32::MIN_POSITIVE, f32::MAX, f32::INFINITY, f32::NAN];
                self.pick(&special) * self.pick(&[1.0, -1.0])
            }
            (false, 0) => (self.below(9) as f32 - 4.0) * unit,
            (false, _) => f32::from(self.byte() as i8) / 29.0 * unit,
        }
    }

    fn vector(&mut self, unit: f32) -> Vec3 {
        Vec3::from([(); 3].map(|()| self.number(unit)))
    }

    fn old_point(&mut self) -> Vec3 {
        let index = usize::from(u16::from_le_bytes([self.byte(), self.byte()]));
        self.points[index % self.points.len()]
    }

    fn point(&mut self) -> Vec3 {
        let point = match self.below(8) {
            0 | 1 => self.old_point(),
            2 => self.old_point().midpoint(self.old_point()),
            3 | 4 => self.points[self.points.len() - 1] + self.vector(self.scale / 8.0),
            _ => self.points[0] + self.vector(self.scale),
        };
        // One point that is not finite would soon spread to all.
        self.points.extend(point.is_finite().then_some(point));
        point
    }

    /// A geometry, and each of its primitives alone.
    fn geometry(&mut self) -> Option<(Geometry, Vec<Geometry>)> {
        let count = self.pick(&[0, 1, 3, 9, 9, 20, 20, 70, 200]);
        let shape = match self.below(12) {
            0..5 => {
                let mut triangles =
                    Vec::from_iter((0..count).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]));
                // Some take an edge of the one before, and so may be stored with it.
                for index in 1..triangles.len() {
                    if self.below(2) == 1 {
                        let [_, start, end] = triangles[index - 1];
                        triangles[index] = [triangles[index][0], end, start];
                        triangles[index].rotate_left(self.below(3));
                    }
                }
                let positions = Vec::from_iter((0..3 * count).map(|_| self.point().to_array()));
                let alone = |&triangle: &[u32; 3]| Geometry::mesh(&positions, &[triangle]).unwrap();
                let mesh = match Quality::ALL.get(self.below(4)) {
                    Some(&quality) => {
                        Geometry::mesh_with_quality(&positions, &triangles, quality).unwrap()
                    }
                    None => refitted(&positions, &triangles),
                };
                return Some((mesh, triangles.iter().map(alone).collect()));
            }
            5 | 6 => {
                let sphere =
                    |_| self.point().extend(self.number(self.scale / 4.0).abs()).to_array();
                let spheres = Vec::from_iter((0..count).map(sphere));
                let alone = |&[x, y, z, radius]: &[f32; 4]| {
                    Geometry::sphere([x, y, z], radius).or_else(|_| Geometry::spheres(&[])).unwrap()
                };
                return Some((
                    Geometry::spheres(&spheres).unwrap(),
                    spheres.iter().map(alone).collect(),
                ));
            }
            7 => Geometry::sphere(self.point(), self.number(self.scale).abs()),
            8 => Geometry::plane(self.point(), self.vector(1.0)),
            9 => Geometry::quad(self.point(), self.vector(self.scale), self.vector(self.scale)),
            10 => Geometry::disk(self.point(), self.vector(1.0), self.number(self.scale).abs()),
            _ => {
                let (a, b) = (self.point(), self.point());
                Geometry::cuboid(a.min(b), a.max(b))
            }
        };
        shape.ok().map(|shape| (shape.clone(), vec![shape]))
    }

    fn transform(&mut self) -> Affine3A {
        let matrix = match self.below(5) {
            0 | 1 => return Affine3A::IDENTITY,
            2 => Mat3::IDENTITY,
            3 => Mat3::from_diagonal(self.vector(1.0) * self.power()),
            _ => {
                Mat3::from_cols(self.vector(0.5), self.vector(0.5), self.vector(0.5) * self.power())
            }
        };
        let transform = Affine3A::from_mat3_translation(matrix, self.vector(self.scale));
        let moved = [(); 4].map(|()| transform.transform_point3(self.old_point()));
        self.points.extend(moved.into_iter().filter(|point| point.is_finite()));
        transform
    }

    /// Up to 64 rays of one kind, so that some runs make a bundle or share a trunk.
    fn run(&mut self, count: usize, rays: &mut Vec<Ray>) {
        let (from, to, speed) = (self.point() * self.power(), self.point(), self.power());
        let (kind, spread) = (self.below(6), self.scale * self.pick(&[0.0, 1e-6, 0.02, 0.02]));
        let (limit, one) = (self.number(1.0), 1.0 / speed);
        let whole = f32::INFINITY;
        let (tmin, tmax) = self.pick(&[
            (0.0, whole),
            (0.0, whole),
            (0.0, one),
            (one, one),
            (-whole, whole),
            (limit, whole),
            (0.0, limit),
        ]);
        for _ in 0..count {
            let near = to + self.vector(spread);
            let (from, to) = match kind {
                0 => (from, near),
                1 => (near, from),
                2 => (from + (near - to), near),
                3 => (near, self.old_point()),
                4 => (from, self.old_point()),
                _ => (self.point(), self.old_point()),
            };
            rays.push(Ray::new(from, (to - from) * speed).with_range(tmin, tmax));
        }
    }
}

/// A mesh in a tree that was built for its positions in reverse.
fn refitted(positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> Geometry {
    let reversed = Vec::from_iter(positions.iter().rev().copied());
    let mut scene = Scene::new([Geometry::deformable_mesh(&reversed, triangles).unwrap()]).unwrap();
    scene.update([Change::Vertices(0, positions)]).unwrap();
    scene.object(0).unwrap().geometry.clone()
}

/// One primitive alone, with the numbers that it has in the whole scene.
struct Part {
    scene: Scene,
    object: u32,
    primitive: u32,
    /// Whether its second and third corner are swapped.
    is_mirrored: bool,
}

impl Part {
    /// If its object has been merged in a scene with transforms, it becomes the triangle that came of that.
    fn follow(&mut self, whole: &Scene) {
        let object = whole.object(self.object).unwrap();
        if object.merged
            && whole.objects().any(|own| own.merged && own.transform != DAffine3::IDENTITY)
        {
            self.is_mirrored = object.transform.matrix3.determinant() < 0.0;
            let corners = whole.triangle(self.object, self.primitive).unwrap_or_default();
            let indices = if self.is_mirrored { [0, 2, 1] } else { [0, 1, 2] };
            self.scene = Scene::from_mesh(&corners.map(Into::into), &[indices]).unwrap();
        }
    }
}

fn bits(hit: &Hit) -> [u32; 5] {
    // The coordinates on a plane can overflow, and the bits of a NaN are not specified.
    let [u, v] = [hit.u, hit.v].map(|value| if value.is_nan() { !0 } else { value.to_bits() });
    [hit.t.to_bits(), u, v, hit.object, hit.primitive]
}

/// For each ray, the first hit of each part, closest first.
fn brute_force(parts: &[Part], rays: &[Ray], cull: bool) -> Vec<Vec<Hit>> {
    let hits_of = |ray: &Ray| {
        let mut hits = Vec::from_iter(parts.iter().filter_map(
            |&Part { ref scene, object, primitive, is_mirrored }| {
                let hit = scene.query().cull_back_faces(cull).closest_hit(ray)?;
                let (u, v) = if is_mirrored { (hit.v, hit.u) } else { (hit.u, hit.v) };
                Some(Hit { object, primitive, u, v, ..hit })
            },
        ));
        // The sort is stable, and the parts are in the order of ties.
        hits.sort_by(|a, b| a.t.partial_cmp(&b.t).unwrap());
        hits
    };
    rays.iter().map(hits_of).collect()
}

fn check_closest_and_any(query: Query<'_>, rays: &[Ray], expected: &[Option<Hit>]) {
    for isa in Isa::available() {
        for kernel in Kernel::ALL.iter().copied() {
            let query = query.kernel(kernel).isa(isa);
            let (closest, any) = (query.closest_hits(rays), query.any_hits(rays));
            for (index, (ray, expected)) in rays.iter().zip(expected).enumerate() {
                let found = closest[index];
                assert!(
                    found.as_ref().map(bits) == expected.as_ref().map(bits)
                        && any[index] == expected.is_some(),
                    "{kernel} {isa} {ray:?}: {found:?} and {}, not {expected:?}",
                    any[index]
                );
            }
            assert_eq!(
                query.closest_hit(&rays[0]).as_ref().map(bits),
                expected[0].as_ref().map(bits)
            );
            assert_eq!(query.any_hit(&rays[0]), expected[0].is_some());
        }
    }
}

fn check_all_hits(scene: &Scene, query: Query<'_>, ray: &Ray, firsts: &[Hit]) {
    let all = query.all_hits(ray);
    for isa in Isa::available() {
        for kernel in [Kernel::Scalar, Kernel::Simd4, Kernel::Simd8] {
            let other = query.kernel(kernel).isa(isa).all_hits(ray);
            assert!(other.iter().map(bits).eq(all.iter().map(bits)), "{kernel} {isa} {ray:?}");
        }
    }
    assert!(all.is_sorted_by(|a, b| a.t <= b.t), "{ray:?} {all:?}");
    for hit in &all {
        let same = |first: &&Hit| (first.object, first.primitive) == (hit.object, hit.primitive);
        assert!(firsts.iter().find(same).is_some_and(|first| first.t <= hit.t), "{ray:?} {hit:?}");
        assert!(ray.tmin <= hit.t && hit.t <= ray.tmax && hit.t.is_finite(), "{ray:?} {hit:?}");
        std::hint::black_box(scene.surface(ray, hit).spawn(-ray.direction));
    }
    // A hit is left out only where the ray meets an edge or a corner.
    for first in firsts.iter().filter(|first| !all.iter().any(|hit| bits(hit) == bits(first))) {
        assert!(
            first.u.min(first.v).min(1.0 - first.u - first.v) < 1e-3,
            "{ray:?} {first:?} {all:?}"
        );
    }
}

fn check_surfaces(scene: &Scene, rays: &[Ray], hits: &[Option<Hit>]) {
    let hits = Vec::from_iter(hits.iter().map(|hit| hit.unwrap_or(Hit::MISS)));
    let mut surfaces = vec![Surface::NONE; rays.len()];
    scene.query().write_surfaces(rays, &hits, &mut surfaces).unwrap();
    for ((ray, hit), surface) in rays.iter().zip(&hits).zip(surfaces) {
        // As text, where all NaN are equal.
        assert_eq!(format!("{surface:?}"), format!("{:?}", scene.surface(ray, hit)));
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((seed, bytes)) = bytes.split_first_chunk() else { return };
    let rest = fastrand::Rng::with_seed(u16::from_le_bytes(*seed).into());
    let mut source = Source { bytes, rest, scale: 1.0, wild: 0, points: Vec::new() };
    (source.scale, source.wild) = (source.power(), source.pick(&[0, 0, 2, 16, 128]));
    let distance = source.scale * source.pick(&[0.0, 0.0, 1e3, 1e6]);
    let center = Some(source.vector(distance)).filter(|center| center.is_finite());
    source.points.push(center.unwrap_or_default());

    let (mut objects, mut parts) = (Vec::new(), Vec::new());
    for _ in 0..source.pick(&[1, 1, 2, 3, 12]) {
        let Some((geometry, primitives)) = source.geometry() else { continue };
        for _ in 0..source.pick(&[1, 1, 3, 12, 70]) {
            let (transform, hidden) = (source.transform(), source.below(16) == 1);
            let object =
                Object::new(geometry.clone()).transform(transform).mask(1 << u32::from(hidden));
            if parts.len() + primitives.len() > 250 || Scene::new([object.clone()]).is_err() {
                continue;
            }
            for (primitive, alone) in (0..).zip(&primitives).filter(|_| !hidden) {
                let scene = Scene::new([Object::new(alone.clone()).transform(transform)]).unwrap();
                parts.push(Part {
                    scene,
                    object: objects.len() as u32,
                    primitive,
                    is_mirrored: false,
                });
            }
            objects.push(object);
        }
    }
    let scene =
        if source.below(2) == 1 { Scene::merged(objects) } else { Scene::new(objects) }.unwrap();
    parts.iter_mut().for_each(|part| part.follow(&scene));

    let mut rays = Vec::new();
    // At worst every pair of a ray and a part needs exact arithmetic, on every kernel.
    let count = source.pick(&[1, 5, 13, 13, 30, 64, 90]).min(12 + 1000 / (1 + parts.len()));
    while rays.len() < count {
        source.run((count - rays.len()).min(64), &mut rays);
    }
    let cull = source.below(4) == 1;
    let query = scene.query().mask(1).cull_back_faces(cull).sequential();
    let hits = brute_force(&parts, &rays, cull);
    let nth = |n: usize| Vec::from_iter(hits.iter().map(|hits| hits.get(n).copied()));
    let name = |hit: &Hit| (hit.object, hit.primitive);
    let not_the_first = |found: &Candidate| name(&found.hit) != name(&hits[found.ray][0]);
    match source.below(6) {
        1 => check_closest_and_any(query.skip(&nth(0)), &rays, &nth(1)),
        2 => check_closest_and_any(query.filter(&not_the_first), &rays, &nth(1)),
        _ => check_closest_and_any(query, &rays, &nth(0)),
    }
    check_surfaces(&scene, &rays, &nth(0));
    for (ray, firsts) in rays.iter().zip(&hits).take(4) {
        check_all_hits(&scene, query, ray, firsts);
    }
});
