"""`postern connect` through OpenSSH, and the service's files."""
