//! What the window, the command line and MCP ask of the host, and its answers.
