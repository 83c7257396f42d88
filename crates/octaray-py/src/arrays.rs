//! Reading arrays where they lie, whatever their strides.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;
use numpy::npyffi::_PyArray_GET_ITEM_DATA;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods, dtype};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyList, PyTuple};

pub(crate) type Array<'py> = Bound<'py, PyUntypedArray>;

/// Numbers or vectors that a user has given.
pub(crate) struct Argument<'py> {
    name: &'static str,
    is_vector: bool,
    given: Given<'py>,
}

enum Given<'py> {
    /// Of float32 or float64.
    Array(Array<'py>),
    /// One, for which an array would cost more than its query.
    Plain([f64; 3]),
}

impl<'py> Argument<'py> {
    pub fn numbers(name: &'static str, given: &Bound<'py, PyAny>) -> PyResult<Self> {
        let given =
            plain(given).map_or_else(|| array(name, given), |own| Ok(Given::Plain([own; 3])))?;
        Ok(Self { name, is_vector: false, given })
    }

    /// The last axis has their three numbers.
    pub fn vectors(name: &'static str, given: &Bound<'py, PyAny>) -> PyResult<Self> {
        let is_list =
            given.is_exact_instance_of::<PyTuple>() || given.is_exact_instance_of::<PyList>();
        let at = |index: usize| plain(&given.get_item(index).ok()?);
        let one = (is_list && given.len()? == 3).then(|| Some([at(0)?, at(1)?, at(2)?])).flatten();
        let given = one.map_or_else(|| array(name, given), |own| Ok(Given::Plain(own)))?;
        let own = Self { name, is_vector: true, given };
        match &own.given {
            Given::Array(array) if array.shape().last() != Some(&3) => {
                let shape = array.getattr("shape")?;
                Err(PyValueError::new_err(format!("{name} must have shape (..., 3), not {shape}")))
            }
            _ => Ok(own),
        }
    }

    /// The shape without the axis of vectors.
    pub fn shape(&self) -> &[usize] {
        let Given::Array(array) = &self.given else { return &[] };
        &array.shape()[..array.ndim() - usize::from(self.is_vector)]
    }
}

fn plain(given: &Bound<PyAny>) -> Option<f64> {
    let is_plain = given.is_exact_instance_of::<PyFloat>() || given.is_exact_instance_of::<PyInt>();
    is_plain.then(|| given.extract().ok()).flatten()
}

/// An array that can be read as it is. For anything else, the Python half converts it and asks again.
///
/// No Python code is called from here. It could let go of the interpreter's lock, and a daemon thread that
/// does so at exit is ended by unwinding, which would abort the process.
fn array<'py>(name: &str, given: &Bound<'py, PyAny>) -> PyResult<Given<'py>> {
    let is_readable = |array: &&Array| {
        let (kind, py) = (array.dtype(), array.py());
        kind.is_equiv_to(&if kind.itemsize() == size_of::<f32>() {
            dtype::<f32>(py)
        } else {
            dtype::<f64>(py)
        })
    };
    let array = given.cast_exact::<PyUntypedArray>().ok().filter(is_readable);
    let refusal = || PyTypeError::new_err(format!("{name} must be an array of float32 or float64"));
    array.map(|array| Given::Array(array.clone())).ok_or_else(refusal)
}

/// The shape that some arguments broadcast to.
pub(crate) fn broadcast(arguments: &[Argument]) -> PyResult<Vec<usize>> {
    let mut shape = Vec::new();
    for (place, &length) in arguments.iter().flat_map(|own| own.shape().iter().rev().enumerate()) {
        shape.resize(shape.len().max(place + 1), 1);
        if shape[place] == 1 {
            shape[place] = length;
        } else if length != 1 && length != shape[place] {
            let shown = arguments.iter().filter_map(|own| match &own.given {
                Given::Array(array) => {
                    Some(format!("{} of shape {}", own.name, array.getattr("shape").ok()?))
                }
                Given::Plain(_) => None,
            });
            let all = Vec::from_iter(shown).join(" and ");
            return Err(PyValueError::new_err(format!("{all} do not broadcast together")));
        }
    }
    shape.reverse();
    Ok(shape)
}

/// The numbers of an argument, as if it had been broadcast and flattened.
pub(crate) struct Operand<'a> {
    start: *const u8,
    pub is_f32: bool,
    /// The length and the stride of each axis, innermost first. Those that continue each other are one.
    axes: Vec<(usize, isize)>,
    /// The stride within a vector.
    step: isize,
    array: PhantomData<&'a ()>,
}

// SAFETY: it only reads, and borrows the array that owns the memory. As with NumPy's own loops, a program
// that writes to the array meanwhile gets some mix of the values.
unsafe impl Sync for Operand<'_> {}

impl<'a> Operand<'a> {
    /// `shape` is what it [broadcasts](broadcast) to.
    pub fn new(argument: &'a Argument, shape: &[usize]) -> Self {
        let array = match &argument.given {
            Given::Array(array) => array,
            Given::Plain(own) => {
                let (start, step) = (own.as_ptr().cast(), size_of::<f64>() as isize);
                return Self { start, is_f32: false, axes: Vec::new(), step, array: PhantomData };
            }
        };
        let (leading, is_f32) = (argument.shape(), array.dtype().itemsize() == size_of::<f32>());
        let mut own = leading.iter().zip(array.strides()).rev();
        let mut axes: Vec<(usize, isize)> = Vec::new();
        for &length in shape.iter().rev() {
            let stride =
                own.next().filter(|&(&given, _)| given == length).map_or(0, |(_, &stride)| stride);
            match axes.last_mut() {
                _ if length == 1 => {}
                Some((inner, step)) if step.checked_mul(*inner as isize) == Some(stride) => {
                    *inner = inner.saturating_mul(length);
                }
                _ => axes.push((length, stride)),
            }
        }
        assert!(!array.is_empty() || shape.contains(&0), "an empty array broadcasts to no items");
        let step = if argument.is_vector { array.strides()[leading.len()] } else { 0 };
        // SAFETY: the object is an array, and is alive.
        let start =
            unsafe { (*_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data }.cast_const().cast();
        Self { start, is_f32, axes, step, array: PhantomData }
    }

    /// Whether all items are the same one.
    pub fn is_constant(&self) -> bool {
        self.axes.iter().all(|&(_, stride)| stride == 0)
    }

    /// Gives `take` each slot with `N` numbers, for the items from `first` on.
    #[inline(always)]
    pub fn read<T, const N: usize>(
        &self,
        first: usize,
        slots: &mut [T],
        take: impl Fn(&mut T, [f64; N]),
    ) {
        if self.is_f32 {
            self.read_as::<f32, T, N>(first, slots, take);
        } else {
            self.read_as::<f64, T, N>(first, slots, take);
        }
    }

    #[inline(always)]
    fn read_as<S: Into<f64>, T, const N: usize>(
        &self,
        mut item: usize,
        mut slots: &mut [T],
        take: impl Fn(&mut T, [f64; N]),
    ) {
        const { assert!(N <= 3) };
        let (length, stride) = self.axes.first().copied().unwrap_or((1, 0));
        while !slots.is_empty() {
            let (mut rest, mut at) = (item, self.start);
            for &(length, stride) in &self.axes {
                (rest, at) = (rest / length, at.wrapping_offset((rest % length) as isize * stride));
            }
            let run = (length - item % length).min(slots.len());
            for slot in slots.split_off_mut(..run).unwrap_or_default() {
                let number = |index: usize| {
                    // SAFETY: each index was taken modulo its axis, whose stride is zero unless the
                    // array has that length too. A vector has three numbers of this type.
                    unsafe {
                        at.offset(index as isize * self.step).cast::<S>().read_unaligned().into()
                    }
                };
                take(slot, std::array::from_fn(number));
                at = at.wrapping_offset(stride);
            }
            item += run;
        }
    }

    /// Replaces the contents of `all` by what `convert` makes of some vectors.
    #[inline(always)]
    pub fn collect<T: Pod>(
        &self,
        items: Range<usize>,
        all: &mut Vec<T>,
        convert: impl Fn([f64; 3]) -> T,
    ) {
        all.resize(items.len(), T::zeroed());
        self.read(items.start, all, |slot, vector| *slot = convert(vector));
    }
}
