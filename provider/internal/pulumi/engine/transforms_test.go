package engine

import (
	"context"
	"errors"
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc"
)

// hastyMonitor answers a registration without running the transforms.
type hastyMonitor struct {
	pulumirpc.ResourceMonitorClient
	answer error
}

func (m hastyMonitor) RegisterResource(context.Context, *pulumirpc.RegisterResourceRequest, ...grpc.CallOption) (*pulumirpc.RegisterResourceResponse, error) {
	return &pulumirpc.RegisterResourceResponse{}, m.answer
}

func TestAnEngineThatHidesATransformsResultFailsTheUpdate(t *testing.T) {
	for _, answer := range []error{nil, errors.New("unknown provider package " + noSuchPackage)} {
		c := &Component{monitor: &monitor{client: hastyMonitor{answer: answer}}}
		_, err := c.Transform(t.Context(), &Transforms{}, Child{Type: "kubernetes:batch/v1:Job", Name: "migrate"})
		assert.ErrorContains(t, err, "does not show chartwave what the transforms make of migrate")
	}
}
