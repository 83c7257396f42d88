//! `EXT_meshopt_compression` and `KHR_meshopt_compression`.

use meshoptimizer_rs::{Error, Limits, Workspace, codec};

use super::schema::Meshopt;
use crate::error::{Parsed, invalid};

pub(super) fn decode(view: &Meshopt, source: &[u8]) -> Parsed<Vec<u8>> {
    unpack(view, source).map_err(|error| invalid(format!("the meshopt data is damaged: {error}")))
}

fn unpack(view: &Meshopt, source: &[u8]) -> Result<Vec<u8>, Error> {
    let (count, stride) = (view.count.0, view.byte_stride.0);
    // The caller has its own limit.
    let workspace = &mut Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX });
    let mut bytes = match view.mode.as_str() {
        "ATTRIBUTES" => codec::decode_vertex_buffer(count, stride, source, workspace)?,
        "TRIANGLES" => codec::decode_index_buffer(count, stride, source, workspace)?,
        "INDICES" => codec::decode_index_sequence(count, stride, source, workspace)?,
        _ => return Err(Error::InvalidParameter),
    };
    match view.filter.as_deref() {
        None | Some("NONE") => {}
        Some("OCTAHEDRAL") => codec::decode_filter_oct(&mut bytes, count, stride, workspace)?,
        Some("QUATERNION") => codec::decode_filter_quat(&mut bytes, count, stride, workspace)?,
        Some("EXPONENTIAL") => codec::decode_filter_exp(&mut bytes, count, stride, workspace)?,
        Some("COLOR") => codec::decode_filter_color(&mut bytes, count, stride, workspace)?,
        Some(_) => return Err(Error::InvalidParameter),
    }
    Ok(bytes)
}
