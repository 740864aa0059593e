package provider

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	sdkprovider "github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/chartwave/pulumi-chartwave/provider/internal/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/text"
)

// An older CLI sends a component's aliases in another field, and an aliased rename would delete the objects.
const oldestCLI = "3.243.0"

func (s *server) requireCLI(ctx context.Context) error {
	_, err := pulumirpc.NewEngineClient(s.host.EngineConn()).
		RequirePulumiVersion(ctx, &pulumirpc.RequirePulumiVersionRequest{PulumiVersionRange: ">=" + oldestCLI})
	if err != nil {
		return fmt.Errorf("chartwave needs Pulumi %s or later: %s", oldestCLI, status.Convert(err).Message())
	}
	return nil
}

// monitor is the engine's resource monitor. It is used without the Go SDK, which hides whether a registration
// was skipped, and keeps every child's outputs in memory.
type monitor struct {
	client pulumirpc.ResourceMonitorClient
	conn   *grpc.ClientConn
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
	case err != nil:
		return nil, errors.New(status.Convert(err).Message())
	case response.GetResult() != pulumirpc.Result_SUCCESS:
		return nil, errors.New("its step failed")
	}
	return response, nil
}

func (m *monitor) registerOutputs(ctx context.Context, urn string, outputs *structpb.Struct) error {
	_, err := m.client.RegisterResourceOutputs(ctx, &pulumirpc.RegisterResourceOutputsRequest{Urn: urn, Outputs: outputs})
	return err
}

// ask calls one of the engine's built-in functions.
func (m *monitor) ask(ctx context.Context, function, key, value string) (*structpb.Struct, error) {
	return m.invoke(ctx, "pulumi:pulumi:"+function, key, value)
}

// invoke calls a function that takes one string.
func (m *monitor) invoke(ctx context.Context, token, key, value string) (*structpb.Struct, error) {
	response, err := m.client.Invoke(ctx, &pulumirpc.ResourceInvokeRequest{
		Tok:  token,
		Args: &structpb.Struct{Fields: map[string]*structpb.Value{key: structpb.NewStringValue(value)}},
	})
	if err != nil {
		return nil, errors.New(status.Convert(err).Message())
	}
	return response.GetReturn(), nil
}

// reporter writes to a resource's row in the CLI. All that chartwave prints goes through its clean.
type reporter struct {
	host    *sdkprovider.HostClient
	urn     string
	secrets []*secrecy.Set
}

func (r reporter) at(urn string) reporter {
	r.urn = urn
	return r
}

func (r reporter) clean(message string) string {
	for _, secrets := range r.secrets {
		message = secrets.Redact(message)
	}
	return text.Plain(message)
}

func (r reporter) cleanError(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(r.clean(err.Error()))
}

func (r reporter) Info(message string)   { r.send(r.host.Log, diag.Info, message) }
func (r reporter) Warn(message string)   { r.send(r.host.Log, diag.Warning, message) }
func (r reporter) Status(message string) { r.send(r.host.LogStatus, diag.Info, message) }

func (r reporter) send(log func(context.Context, diag.Severity, resource.URN, string) error, severity diag.Severity, message string) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	// An engine that takes no more messages is ending, which the next registration reports.
	_ = log(ctx, severity, resource.URN(r.urn), r.clean(message))
}
