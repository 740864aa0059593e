package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"
)

// monitor is the engine's resource monitor. It is used without the Go SDK, which hides whether a registration
// was skipped, and keeps every child's outputs in memory.
type monitor struct {
	client pulumirpc.ResourceMonitorClient
	conn   *grpc.ClientConn
}

// The ways in which the engine calls a chart off. ErrEnded is its answer to a registration, which does not say why.
var (
	ErrEnded       = errors.New("Pulumi has ended the update, since this step or another failed")
	ErrCancelled   = errors.New("the update was cancelled")
	ErrOtherFailed = errors.New("another resource failed")
)

// ErrStepFailed is the answer to a registration only if the engine goes on after that, as with --continue-on-error.
var ErrStepFailed = errors.New("its step failed")

// ErrSkipped is the same for a step that the engine has not tried.
var ErrSkipped = errors.New("it was not started, since a resource that it depends on has failed")

// WhyCalledOff reads the context of the engine's call of Cancel. That allows 30 seconds after Ctrl-C, and 5 when the
// engine closes its plugins, which finds a chart at work only if the update has failed.
func WhyCalledOff(ctx context.Context) error {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < 10*time.Second {
		return ErrOtherFailed
	}
	return ErrCancelled
}

func dialMonitor(address string) (*monitor, error) {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()), rpcutil.GrpcChannelOptions())
	if err != nil {
		return nil, fmt.Errorf("reach the Pulumi engine: %w", err)
	}
	return &monitor{client: pulumirpc.NewResourceMonitorClient(conn), conn: conn}, nil
}

// register declares a resource with the given inputs, and returns when the engine has done its step.
func (m *monitor) register(
	ctx context.Context, req *pulumirpc.RegisterResourceRequest, inputs map[string]any,
) (*pulumirpc.RegisterResourceResponse, error) {
	var err error
	if req.Object, err = structpb.NewStruct(inputs); err != nil {
		return nil, err
	}
	// Without this entry the engine takes every input to depend on every dependency, and replacing a ConfigMap
	// would replace the Deployment that mounts it.
	req.PropertyDependencies = map[string]*pulumirpc.RegisterResourceRequest_PropertyDependencies{"metadata": {}}
	req.AcceptSecrets, req.AcceptResources, req.AliasSpecs = true, true, true
	req.SupportsPartialValues, req.SupportsResultReporting = true, true
	response, err := m.client.RegisterResource(ctx, req)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case status.Code(err) == codes.Unavailable:
		return nil, ErrEnded
	case err != nil:
		return nil, errors.New(status.Convert(err).Message())
	case response.GetResult() == pulumirpc.Result_FAIL:
		return nil, ErrStepFailed
	case response.GetResult() != pulumirpc.Result_SUCCESS:
		// Only older engines have this third result.
		return nil, ErrSkipped
	}
	return response, nil
}

func (m *monitor) registerOutputs(ctx context.Context, urn URN, outputs *structpb.Struct) error {
	_, err := m.client.RegisterResourceOutputs(ctx, &pulumirpc.RegisterResourceOutputsRequest{Urn: string(urn), Outputs: outputs})
	return err
}

// resource reads one that this run has registered or refreshed.
func (m *monitor) resource(ctx context.Context, urn URN) (Value, error) {
	return m.invoke(ctx, "pulumi:pulumi:getResource", "urn", string(urn))
}

// invoke calls a function that takes one string.
func (m *monitor) invoke(ctx context.Context, token, key, value string) (Value, error) {
	response, err := m.client.Invoke(ctx, &pulumirpc.ResourceInvokeRequest{
		// The state has all of the stack's resources, and any of them may have a string that is not UTF-8.
		Tok: token, AcceptResources: true, AcceptsByteString: true,
		Args: &structpb.Struct{Fields: map[string]*structpb.Value{key: structpb.NewStringValue(value)}},
	})
	if err != nil {
		return Value{}, errors.New(status.Convert(err).Message())
	}
	return Struct(response.GetReturn()), nil
}
