// Package provider is the plugin's RPC surface, and the only package that talks to the Pulumi engine. It strings
// the internal packages together: render, plan, rollout.
package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"runtime/debug"
	"sync"
	"time"

	"github.com/go-logr/logr"
	sdkprovider "github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"k8s.io/klog/v2"

	chartwave "github.com/chartwave/pulumi-chartwave"
	"github.com/chartwave/pulumi-chartwave/provider/internal/rollout"
)

// Type tokens. Only Chart is public; the others are its parts.
const (
	chartType     = "chartwave:index:Chart"
	releaseType   = "chartwave:index:Release"
	uninstallType = "chartwave:index:Uninstall"
	crdType       = "chartwave:index:Crd"
	gateType      = "chartwave:index:Gate"
	chartV4Type   = "kubernetes:helm.sh/v4:Chart"
)

// farewell is how long an interrupted chart has to mark its revision failed.
const farewell = 10 * time.Second

// server is one instance of the provider, which serves one deployment.
type server struct {
	pulumirpc.UnimplementedResourceProviderServer
	host *sdkprovider.HostClient
	// self is the engine's reference to this instance. A chart's parts must come back to this very process.
	self string

	lifetime context.Context
	cancel   context.CancelCauseFunc
	// active is held for reading by each Construct, so that Cancel can wait for them all.
	active sync.RWMutex
	// charts maps a chart's URN to its *construction.
	charts sync.Map
	// serial is the slot that all charts share at --parallel 1.
	serial *rollout.Slots
	kinds  sharedKinds
	stack  stackCache
}

// Serve runs the plugin until the engine ends it.
func Serve() error {
	// Helm's notices quote values, secret ones too, and client-go's are about retries that succeed.
	log.SetOutput(io.Discard)
	klog.SetLogger(logr.Discard())
	return sdkprovider.Main("chartwave", func(host *sdkprovider.HostClient) (pulumirpc.ResourceProviderServer, error) {
		s := &server{host: host, serial: rollout.OneAtATime()}
		s.lifetime, s.cancel = context.WithCancelCause(context.Background())
		return s, nil
	})
}

func (s *server) Handshake(context.Context, *pulumirpc.ProviderHandshakeRequest) (*pulumirpc.ProviderHandshakeResponse, error) {
	return &pulumirpc.ProviderHandshakeResponse{AcceptSecrets: true, AcceptResources: true}, nil
}

func (s *server) Attach(_ context.Context, req *pulumirpc.PluginAttach) (*emptypb.Empty, error) {
	host, err := sdkprovider.NewHostClient(req.GetAddress())
	s.host = host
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
		s.self = req.GetUrn() + "::" + req.GetId()
	}
	return &pulumirpc.ConfigureResponse{AcceptSecrets: true, AcceptResources: true, SupportsPreview: true}, nil
}

// Cancel ends every wait. The engine may kill the plugin as soon as it returns, so it lets the charts finish.
func (s *server) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	s.cancel(errors.New("the update was cancelled"))
	idle := make(chan struct{})
	go func() {
		s.active.Lock()
		defer s.active.Unlock()
		close(idle)
	}()
	select {
	case <-idle:
	case <-time.After(farewell):
	}
	return &emptypb.Empty{}, nil
}

// guard runs one RPC until it, or the deployment, is cancelled. A panic becomes its error.
func (s *server) guard(ctx context.Context, call func(context.Context) error) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.lifetime, func() { cancel(context.Cause(s.lifetime)) })()
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("chartwave has a bug, please report it: %v\n%s", r, debug.Stack())
		}
	}()
	return call(ctx)
}

// chart returns the chart with the given URN if the program has declared it in this run, or else nil.
func (s *server) chart(urn string) *construction {
	found, _ := s.charts.Load(urn)
	c, _ := found.(*construction)
	return c
}
