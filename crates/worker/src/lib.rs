//! Runs a plugin's Node workers, in an operating-system sandbox.
//!
//! This crate is mechanism only. What a worker may reach comes from its [`Spec`] and its [`Delegate`].
//!
//! An isolated worker is `bwrap → keeper → node`, and a trusted one `keeper → node`. Namespaces, seccomp and
//! Landlock enforce. The scripts that are loaded into Node only make ordinary code work within them.

mod broker;
mod channel;
mod delegate;
mod failure;
mod keeper;
mod launch;
mod mask;
mod node;
mod output;
mod process;
mod request;
mod runtime;
mod seccomp;
mod sign_in;
mod spec;
mod supervisor;
mod usage;
mod view;
mod withheld;
mod workers;

pub use delegate::{Delegate, DialError, Event, Io, State, Stream};
pub use failure::{Cause, Code, Failure};
pub use node::{NoNode, NodeBinary};
pub use request::{Reply, Request, Supplies};
pub use runtime::{NoSandbox, Runtime, Sandbox, Setup};
pub use sign_in::{SignIn, SignInOutcome};
pub use spec::{Access, Limits, Mode, Mount, Spec};
pub use withheld::Withheld;
pub use workers::Workers;
