//! Points, boxes and segments, in pixels with y downwards.

use std::ops::{Add, Mul, Sub};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Xy {
    pub x: f64,
    pub y: f64,
}

pub const fn xy(x: f64, y: f64) -> Xy {
    Xy { x, y }
}

impl Add for Xy {
    type Output = Xy;
    fn add(self, other: Xy) -> Xy {
        xy(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Xy {
    type Output = Xy;
    fn sub(self, other: Xy) -> Xy {
        xy(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f64> for Xy {
    type Output = Xy;
    fn mul(self, by: f64) -> Xy {
        xy(self.x * by, self.y * by)
    }
}

impl Xy {
    pub fn dot(self, other: Xy) -> f64 {
        self.x * other.x + self.y * other.y
    }

    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    pub fn unit(self) -> Xy {
        self * (1.0 / self.length().max(1e-9))
    }

    /// A quarter turn, from rightwards to upwards.
    pub fn normal(self) -> Xy {
        xy(self.y, -self.x)
    }

    pub fn max(self, other: Xy) -> Xy {
        xy(self.x.max(other.x), self.y.max(other.y))
    }

    pub fn min(self, other: Xy) -> Xy {
        xy(self.x.min(other.x), self.y.min(other.y))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Rect {
    pub centre: Xy,
    pub size: Xy,
}

impl Rect {
    pub fn low(self) -> Xy {
        self.centre - self.size * 0.5
    }

    pub fn high(self) -> Xy {
        self.centre + self.size * 0.5
    }

    /// The least box that holds these points.
    pub fn around(points: impl IntoIterator<Item = Xy>) -> Rect {
        let corners = points.into_iter().map(|it| (it, it)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = corners.unwrap_or_default();
        Rect { centre: (low + high) * 0.5, size: high - low }
    }

    pub fn grown(self, by: f64) -> Rect {
        Rect { size: self.size + xy(by, by) * 2.0, ..self }
    }

    pub fn meets(self, other: Rect) -> bool {
        let (apart, reach) = (self.centre - other.centre, (self.size + other.size) * 0.5);
        apart.x.abs() < reach.x && apart.y.abs() < reach.y
    }

    /// How far it reaches from its centre along a unit vector.
    pub fn reach(self, along: Xy) -> f64 {
        (self.size.x * along.x.abs() + self.size.y * along.y.abs()) / 2.0
    }

    pub fn is_cut_by(self, from: Xy, to: Xy) -> bool {
        let across = (to - from).normal();
        self.meets(Rect { centre: (from + to) * 0.5, size: (to - from).max(from - to) })
            && (from - self.centre).dot(across).abs() <= self.reach(across)
    }

    pub fn is_on(self, path: &[Xy]) -> bool {
        path.array_windows().any(|&[from, to]| self.is_cut_by(from, to))
    }
}

/// Whether two segments cross away from their ends.
pub fn cross([a, b]: [Xy; 2], [c, d]: [Xy; 2]) -> bool {
    let parts = |p: Xy, q: Xy, r: Xy, s: Xy| (r - p).dot((q - p).normal()) * (s - p).dot((q - p).normal()) < -1e-9;
    parts(a, b, c, d) && parts(c, d, a, b)
}

/// The point at this share of a path's length, and the path's direction there.
pub fn along(path: &[Xy], share: f64) -> (Xy, Xy) {
    let mut left = share * path.array_windows().map(|&[from, to]| (to - from).length()).sum::<f64>();
    for &[from, to] in path.array_windows() {
        if left <= (to - from).length() {
            return (from + (to - from).unit() * left, (to - from).unit());
        }
        left -= (to - from).length();
    }
    (path.last().copied().unwrap_or_default(), xy(1.0, 0.0))
}

/// A cubic Bézier curve as a path of short segments.
pub fn curve([a, b, c, d]: [Xy; 4]) -> Vec<Xy> {
    const PIECES: u8 = 28;
    let at = |t: f64, s: f64| a * (s * s * s) + b * (3.0 * s * s * t) + c * (3.0 * s * t * t) + d * (t * t * t);
    (0..=PIECES).map(|piece| f64::from(piece) / f64::from(PIECES)).map(|t| at(t, 1.0 - t)).collect()
}

/// A coordinate to a tenth of a pixel, in as few characters as it takes.
pub fn number(value: f64) -> String {
    ((value * 10.0).round() / 10.0 + 0.0).to_string()
}
