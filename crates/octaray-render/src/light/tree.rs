//! Choosing among many lights by what each may give to a point (Conty Estevez and Kulla, "Importance
//! Sampling of Many Lights with Adaptive Tree Splitting", 2018).

use glam::Vec3;
use octaray::Aabb;
use octaray_math::{Lanes, Mask, Vector};

use super::Receiver;
use crate::lanes::{GROUP, columns, least, positive};

/// Marks a link to a light, rather than to a node.
const LIGHT: u32 = 1 << 31;

/// One light or several.
#[derive(Clone, Copy)]
pub(super) struct Cluster {
    pub(super) bounds: Aabb,
    pub(super) power: f64,
    /// The mean of the normals by power. What shines to both sides counts as zero.
    pub(super) facing: Vec3,
}

/// Of each of two clusters: the centre and the radius of a sphere around it, its facing, and its share
/// of their power.
type Node = [[f32; 8]; 2];

pub(super) struct LightTree {
    nodes: Vec<Node>,
    links: Vec<[u32; 2]>,
    root: u32,
    /// Of the nodes and of the lights: twice the node above, plus the side.
    parents: [Vec<u32>; 2],
}

impl LightTree {
    /// `None` if there are no lights. Each has some power.
    pub(super) fn new(lights: &[Cluster]) -> Option<LightTree> {
        let parents = [vec![0; lights.len().checked_sub(1)?], vec![0; lights.len()]];
        let mut tree = LightTree { nodes: Vec::new(), links: Vec::new(), root: 0, parents };
        let centers = lights.iter().map(|light| light.bounds.center());
        tree.root = tree.build(lights, &mut Vec::from_iter(centers.zip(0..))).0;
        Some(tree)
    }

    /// Splits in the middle of the longest side, or at the median if that is too lopsided.
    fn build(&mut self, lights: &[Cluster], members: &mut [(Vec3, u32)]) -> (u32, Cluster) {
        if let [(_, light)] = *members {
            return (light | LIGHT, lights[light as usize]);
        }
        let bounds = members.iter().fold(Aabb::EMPTY, |bounds, own| bounds.include(own.0));
        let (axis, count) = (bounds.size().max_position(), members.len());
        let below = members.iter().filter(|own| own.0[axis] < bounds.center()[axis]).count();
        let middle = if below.min(count - below) > count / 16 { below } else { count / 2 };
        // A stable sort gives one tree with any standard library.
        members.sort_by(|a, b| a.0[axis].total_cmp(&b.0[axis]));
        let (low, high) = members.split_at_mut(middle);
        let [(left, a), (right, b)] = [low, high].map(|half| self.build(lights, half));

        let (node, power) = (self.nodes.len() as u32, a.power + b.power);
        let share = |own: &Cluster| ((own.power / power) as f32).max(1e-12);
        self.nodes.push([a, b].map(|own| {
            let ([x, y, z], [i, j, k]) = (own.bounds.center().into(), own.facing.into());
            [x, y, z, own.bounds.size().length() / 2.0, i, j, k, share(&own)]
        }));
        self.links.push([left, right]);
        for (side, link) in (0..).zip([left, right]) {
            self.parents[(link / LIGHT) as usize][(link & !LIGHT) as usize] = 2 * node + side;
        }
        let facing = a.facing * share(&a) + b.facing * share(&b);
        (node, Cluster { bounds: a.bounds.union(b.bounds), power, facing })
    }

    /// A light for each lane, and the chance of that choice. It is not above zero if none can shine there.
    #[inline(always)]
    pub(super) fn choose<F: Lanes>(&self, at: &Receiver<F>, mut u: F) -> ([usize; GROUP], F) {
        let (mut links, one) = ([self.root; GROUP], F::splat(1.0));
        let mut chance = one;
        loop {
            let open = (0..F::WIDTH).fold(0, |bits, lane| bits | (!links[lane] >> 31) << lane);
            if open == 0 {
                return (links.map(|link| (link & !LIGHT) as usize), chance);
            }
            let nodes = links.map(|link| if link < LIGHT { link as usize } else { 0 });
            let left = self.left_chance(&nodes, at);
            let is_left = u.lt(left);
            let own = F::select(is_left, left, one - left);
            u = least(F::select(is_left, u, u - left) / own, F::splat(1.0_f32.next_down()));
            chance = chance * F::select(F::Mask::from_bits(open), own, one);
            let sides = !is_left.bits();
            for lane in octaray_math::set_bits(open).map(|lane| lane % GROUP) {
                links[lane] = self.links[nodes[lane]][sides as usize >> lane & 1];
            }
        }
    }

    /// With which a light is [chosen](Self::choose).
    pub(super) fn chance(&self, at: &Receiver<f32>, light: usize) -> f32 {
        let (mut link, mut chance) = (light as u32 | LIGHT, 1.0);
        while link != self.root {
            let parent = self.parents[(link / LIGHT) as usize][(link & !LIGHT) as usize];
            link = parent / 2;
            let left = self.left_chance(&[link as usize; GROUP], at);
            chance *= if parent.is_multiple_of(2) { left } else { 1.0 - left };
        }
        positive(chance)
    }

    /// It is NaN where neither side can shine.
    #[inline(always)]
    fn left_chance<F: Lanes>(&self, nodes: &[usize; GROUP], at: &Receiver<F>) -> F {
        let left = importance(columns(|lane| self.nodes[nodes[lane]][0]), at);
        left / (left + importance(columns(|lane| self.nodes[nodes[lane]][1]), at))
    }
}

/// About the irradiance from a cluster. It is zero only where that is.
#[inline(always)]
fn importance<F: Lanes>([x, y, z, radius, i, j, k, power]: [F; 8], at: &Receiver<F>) -> F {
    let (offset, facing, quarter) =
        (Vector::new(x, y, z) - at.origin, Vector::new(i, j, k), F::splat(0.25));
    let distance2 = offset.dot(offset) + radius * radius * quarter;
    let (inverse, unity) = (F::splat(1.0) / distance2.sqrt(), facing.dot(facing).sqrt());
    let aimed = least(positive((unity * radius - facing.dot(offset)) * inverse), unity);
    let emitted = aimed + positive(F::splat(1.0) - unity) * quarter;
    power * emitted * at.slant(offset, radius, inverse) * inverse * inverse
}

#[cfg(test)]
mod tests {
    use octaray_math::hash::{hash, unit};

    use super::*;

    #[test]
    fn lights_are_chosen_with_their_chances_and_none_that_shines_is_left_out() {
        let random = |key: u32| Vec3::from([0, 1, 2].map(|i| unit(hash(3 * key + i)) - 0.5));
        let light = |i: u32| {
            let (center, facing) = (10.0 * random(i), random(i + 100).normalize());
            let bounds = Aabb { min: center - 0.1, max: center + 0.1 };
            Cluster { bounds, power: f64::from(1 + i % 5), facing: facing * (i % 2) as f32 }
        };
        let lights = Vec::from_iter((0..50).map(light));
        let tree = LightTree::new(&lights).unwrap();
        for (origin, normal) in (200..210).map(|i| (12.0 * random(i), random(i + 50).normalize())) {
            let at = Receiver { origin: Vector::splat(origin), normal: Vector::splat(normal) };
            let mut shares = [0.0; 50];
            for u in (0..10_000).map(|step| (step as f32 + 0.5) / 1e4) {
                if let ([light, ..], chance @ 1e-30..) = tree.choose::<f32>(&at, u) {
                    assert!((chance / tree.chance(&at, light) - 1.0).abs() < 1e-4);
                    shares[light] += 1e-4;
                }
            }
            for (index, light) in lights.iter().enumerate() {
                let (chance, offset) = (tree.chance(&at, index), light.bounds.center() - origin);
                assert!((shares[index] - chance).abs() < 3e-4, "{} {chance}", shares[index]);
                assert!(chance > 0.0 || normal.dot(offset) < 0.0 || light.facing.dot(offset) > 0.0);
            }
        }
    }
}
