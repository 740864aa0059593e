// Package provider is the plugin's RPC surface. The package run has the steps that Construct takes.
package provider

import (
	"context"
	"io"
	"log"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	sdkprovider "github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"k8s.io/klog/v2"

	chartwave "github.com/chartwave/pulumi-chartwave"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act"
)

// server is one instance of the provider, which serves one deployment.
type server struct {
	pulumirpc.UnimplementedResourceProviderServer
	host engine.Host

	lifetime context.Context
	cancel   context.CancelCauseFunc
	// active is held for reading by each Construct, so that Cancel can wait for them all.
	active sync.RWMutex
	// charts maps the URN of each chart that the program has declared to its declared.
	charts sync.Map
	// pruners maps the token of each one's old Prune part to the same.
	pruners sync.Map
	// What the charts share: of the engine, and of their runs.
	engine engine.Shared
	shared *run.Shared
	// isUpdate is set by the first chart, unless the run is a preview.
	isUpdate atomic.Bool
	// hasToldOutcomes is set by the first call of Cancel that has had any to tell.
	hasToldOutcomes atomic.Bool
}

// declared is a chart of this run, as its parts' steps reach it.
type declared struct {
	run.Parts
	log engine.Log
}

// Serve runs the plugin until the engine ends it.
func Serve() error {
	// Helm's notices quote values, secret ones too, and client-go's are about retries that succeed.
	log.SetOutput(io.Discard)
	klog.SetLogger(logr.Discard())
	return sdkprovider.Main("chartwave", func(host *sdkprovider.HostClient) (pulumirpc.ResourceProviderServer, error) {
		return New(host, 15*time.Second), nil
	})
}

// New makes an instance of the provider, for one deployment of the engine that host reaches. declarationWait is as
// in engine.Shared.
func New(host *sdkprovider.HostClient, declarationWait time.Duration) pulumirpc.ResourceProviderServer {
	s := &server{host: engine.Host{Client: host}, shared: run.NewShared(), engine: engine.Shared{DeclarationWait: declarationWait}}
	s.lifetime, s.cancel = context.WithCancelCause(context.Background())
	return s
}

func (s *server) Handshake(context.Context, *pulumirpc.ProviderHandshakeRequest) (*pulumirpc.ProviderHandshakeResponse, error) {
	return &pulumirpc.ProviderHandshakeResponse{AcceptSecrets: true, AcceptResources: true}, nil
}

func (s *server) Attach(_ context.Context, req *pulumirpc.PluginAttach) (*emptypb.Empty, error) {
	host, err := sdkprovider.NewHostClient(req.GetAddress())
	s.host = engine.Host{Client: host}
	return &emptypb.Empty{}, err
}

func (s *server) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: chartwave.Version()}, nil
}

func (s *server) GetSchema(context.Context, *pulumirpc.GetSchemaRequest) (*pulumirpc.GetSchemaResponse, error) {
	return &pulumirpc.GetSchemaResponse{Schema: chartwave.Schema}, nil
}

func (s *server) Configure(_ context.Context, req *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	if req.GetUrn() != "" && req.GetId() != "" {
		s.engine.Self = req.GetUrn() + "::" + req.GetId()
	}
	return &pulumirpc.ConfigureResponse{AcceptSecrets: true, AcceptResources: true, SupportsPreview: true}, nil
}

// Cancel ends every wait. The engine may kill the plugin as soon as it returns, so it lets the charts finish.
func (s *server) Cancel(ctx context.Context, _ *emptypb.Empty) (*emptypb.Empty, error) {
	s.cancel(engine.WhyCalledOff(ctx))
	idle := make(chan struct{})
	safely.Go(func() error {
		s.active.Lock()
		defer s.active.Unlock()
		return nil
	}, func(error) { close(idle) })
	patience := act.GracePeriod
	if deadline, ok := ctx.Deadline(); ok {
		// The engine reports a plugin that has not answered by then as one that "exited prematurely".
		patience = min(patience, time.Until(deadline)-time.Second)
	}
	select {
	case <-idle:
	case <-time.After(patience):
	}
	// The engine calls this at the end of every run, and still shows a warning.
	if outcomes := s.shared.Charts.Outcomes(); outcomes != "" && !s.hasToldOutcomes.Swap(true) {
		s.host.Log("").Warn(outcomes)
	}
	return &emptypb.Empty{}, nil
}

// guard runs one RPC until it, or the deployment, is cancelled. A panic becomes its error.
func (s *server) guard(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.lifetime, func() { cancel(context.Cause(s.lifetime)) })()
	return safely.Call(func() error { return call(ctx) })
}
