// Command pulumi-resource-kubernetes serves Pulumi's Kubernetes provider for the tests.
//
// The newest version that is published as a Go module is 4.24, and users have 4.32 or later. So this program wraps 4.24
// and changes the two things in which 4.32 differs for chartwave: it creates with a plain create (create.go), and it
// keeps nulls (nulls.go). With CHARTWAVE_TEST_PROVIDER=4.24 it changes nothing.
package main

import (
	"os"
	_ "unsafe" // for go:linkname

	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
	"google.golang.org/grpc"
)

// serverOptions are given to every gRPC server of the process. The provider offers no other way to its own.
//
//go:linkname serverOptions google.golang.org/grpc.globalServerOptions
var serverOptions []grpc.ServerOption

func main() {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	// The upstream main package embeds the schema, which its Go module leaves out.
	schema, err := os.ReadFile(self + ".schema.json")
	if err != nil {
		panic(err)
	}
	if os.Getenv("CHARTWAVE_TEST_PROVIDER") != "4.24" {
		serverOptions = append(serverOptions, grpc.ChainUnaryInterceptor(new(wrapper).intercept))
	}
	provider.Serve("kubernetes", "v4.24.1", schema, nil)
}
