// Command pulumi-resource-kubernetes serves Pulumi's Kubernetes provider. The upstream main package embeds
// generated files that its Go module leaves out, so this one reads the schema from beside the executable.
package main

import (
	"os"

	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
)

func main() {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	schema, err := os.ReadFile(self + ".schema.json")
	if err != nil {
		panic(err)
	}
	provider.Serve("kubernetes", "v4.24.1", schema, nil)
}
