//! The control socket and MCP.
