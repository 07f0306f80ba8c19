//! Reads and edits editors' MCP configuration files.
