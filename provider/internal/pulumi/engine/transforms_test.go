package engine

import (
	"context"
	"errors"
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
)

// hastyMonitor answers a registration without running the transforms.
type hastyMonitor struct {
	pulumirpc.ResourceMonitorClient
	answer error
}

func (m hastyMonitor) RegisterResource(context.Context, *pulumirpc.RegisterResourceRequest, ...grpc.CallOption) (*pulumirpc.RegisterResourceResponse, error) {
	return &pulumirpc.RegisterResourceResponse{}, m.answer
}

func (hastyMonitor) RegisterStackTransform(context.Context, *pulumirpc.Callback, ...grpc.CallOption) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func TestAnEngineThatHidesATransformsResultFailsTheUpdate(t *testing.T) {
	for _, answer := range []error{nil, errors.New("unknown provider package " + noSuchPackage)} {
		c := &Component{shared: &Shared{}, monitor: &monitor{client: hastyMonitor{answer: answer}}}
		_, err := c.Transform(t.Context(), Child{Type: "kubernetes:batch/v1:Job", Name: "migrate"})
		assert.ErrorContains(t, err, "does not show chartwave what the transforms make of migrate")
	}
}
