//! Everything that leaves the machine, and the credentials it carries.
