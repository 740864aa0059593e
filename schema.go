// Package chartwave holds the provider's schema, which also gives everything that is built its version.
package chartwave

import (
	_ "embed"
	"encoding/json"
)

// Schema is the provider's public API.
//
//go:embed schema.json
var Schema string

// Version is the version of the plugin, the command and the SDKs.
func Version() string {
	var schema struct{ Version string }
	if err := json.Unmarshal([]byte(Schema), &schema); err != nil {
		panic("schema.json is not JSON: " + err.Error())
	}
	return schema.Version
}
