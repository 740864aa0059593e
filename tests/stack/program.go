package stack

import (
	"context"
	"net"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
)

// languageHost runs a Go function as a Pulumi program, as the Automation API does, so that nothing is compiled.
type languageHost struct {
	pulumirpc.UnimplementedLanguageRuntimeServer
	program pulumi.RunFunc
}

func serveProgram(program pulumi.RunFunc) (address string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	server := grpc.NewServer()
	pulumirpc.RegisterLanguageRuntimeServer(server, &languageHost{program: program})
	go func() { _ = server.Serve(listener) }()
	return listener.Addr().String(), server.Stop, nil
}

func (*languageHost) GetRequiredPlugins(context.Context, *pulumirpc.GetRequiredPluginsRequest) (*pulumirpc.GetRequiredPluginsResponse, error) {
	return &pulumirpc.GetRequiredPluginsResponse{}, nil
}

func (*languageHost) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: "1.0.0"}, nil
}

func (h *languageHost) Run(ctx context.Context, req *pulumirpc.RunRequest) (*pulumirpc.RunResponse, error) {
	program, err := pulumi.NewContext(ctx, pulumi.RunInfo{
		EngineAddr: req.GetArgs()[0], MonitorAddr: req.GetMonitorAddress(), Config: req.GetConfig(), ConfigSecretKeys: req.GetConfigSecretKeys(),
		Organization: req.GetOrganization(), Project: req.GetProject(), Stack: req.GetStack(), Parallel: req.GetParallel(), DryRun: req.GetDryRun(),
	})
	if err != nil {
		return nil, err
	}
	defer program.Close()
	response := &pulumirpc.RunResponse{}
	if err := pulumi.RunWithContext(program, h.program); err != nil {
		response.Error = err.Error()
	}
	return response, nil
}

// The types of the resources that stand for a chart.
const (
	Manifests = "chartwave:index:Manifests"
	Chartwave = "chartwave:index:Chart"
	ChartV4   = "kubernetes:helm.sh/v4:Chart"
)

// Args are a resource's inputs: plain values, assets and outputs, in maps and lists. They are untyped so that
// one set serves both charts, and so that a test can pass what an SDK would not.
type Args = map[string]any

// Chart is a chart of either type. Each output has a field, as in the SDK, or an unknown one would lose its secretness.
type Chart struct {
	pulumi.ResourceState
	Name       pulumi.AnyOutput `pulumi:"name"`
	Namespace  pulumi.AnyOutput `pulumi:"namespace"`
	Version    pulumi.AnyOutput `pulumi:"version"`
	Revision   pulumi.AnyOutput `pulumi:"revision"`
	Notes      pulumi.AnyOutput `pulumi:"notes"`
	Resources  pulumi.AnyOutput `pulumi:"resources"`
	Plan       pulumi.AnyOutput `pulumi:"plan"`
	Addresses  pulumi.AnyOutput `pulumi:"addresses"`
	AllCurrent pulumi.AnyOutput `pulumi:"allCurrent"`
	Fields     pulumi.AnyOutput `pulumi:"fields"`
	Images     pulumi.AnyOutput `pulumi:"images"`
}

// Outputs has all of them.
func (c *Chart) Outputs() pulumi.Map {
	return pulumi.Map{
		"name": c.Name, "namespace": c.Namespace, "version": c.Version, "revision": c.Revision, "notes": c.Notes, "resources": c.Resources,
		"plan": c.Plan, "addresses": c.Addresses, "allCurrent": c.AllCurrent, "fields": c.Fields, "images": c.Images,
	}
}

// NewChart declares a chart of either type.
func NewChart(ctx *pulumi.Context, chartType, name string, args Args, options ...pulumi.ResourceOption) (*Chart, error) {
	chart := &Chart{}
	return chart, ctx.RegisterRemoteComponentResource(chartType, name, ToInput(args), chart, options...)
}

// ToInput converts untyped inputs.
func ToInput(value any) pulumi.Input {
	switch v := value.(type) {
	case pulumi.Input:
		return v
	case Args:
		inputs := pulumi.Map{}
		for key, child := range v {
			inputs[key] = ToInput(child)
		}
		return inputs
	case []any:
		inputs := pulumi.Array{}
		for _, child := range v {
			inputs = append(inputs, ToInput(child))
		}
		return inputs
	}
	return pulumi.ToOutput(value)
}
