package scenarios

import _ "embed" // For the schema.

// `make docs` generates this file from the types and their comments.
//
//go:embed schema.json
var schemaJSON string

// Schema returns a JSON Schema for scenario files, with which an editor can
// complete and check them. It describes the usual spelling; Parse takes more.
func Schema() string { return schemaJSON }
