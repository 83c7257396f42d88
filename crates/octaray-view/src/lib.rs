//! The page and the server of `octaray view`.
//!
//! The page owns the view, and asks for every frame: a coarse *draft* while the camera moves, and then
//! the steps of a *refinement*. So the server works only while a page waits for it, and a slow link
//! holds no backlog of frames.
//!
//! This crate is internal: any release may change its API.

#![forbid(unsafe_code)]

mod draft;
mod error;
mod frame;
mod gate;
mod interior;
mod refinement;
mod routes;
mod server;
mod tabs;
mod view;
mod viewer;

pub use server::Server;
pub use viewer::Viewer;
