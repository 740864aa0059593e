package inprocess

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	pulumihost "github.com/pulumi/pulumi/pkg/v3/host"
	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/env"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	sdkprovider "github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/chartwave/pulumi-chartwave/provider"
)

// host is Pulumi's own plugin host, but that it starts no provider.
type host struct {
	plugin.Host
	run *run

	mu        sync.Mutex
	instances []instance
}

// instance is one of chartwave's providers.
type instance struct {
	server *grpc.Server
	conn   *grpc.ClientConn
	engine *sdkprovider.HostClient
}

func (r *run) newHost(ctx context.Context, sink, status diag.Sink, debugging plugin.DebugContext) (plugin.Host, error) {
	inner, err := pulumihost.New(ctx, sink, status, debugging, nil, nil, nil, nil)
	return &host{Host: inner, run: r}, err
}

func (h *host) Provider(ctx *plugin.Context, descriptor workspace.PluginDescriptor, _ env.Env) (plugin.Provider, error) {
	switch descriptor.Name {
	case "kubernetes":
		conn := &pooledConn{pool: h.run.providers, stack: h.run.stack}
		return plugin.NewProviderWithClient(ctx, pulumirpc.NewResourceProviderClient(conn), false), nil
	case "chartwave":
		conn, err := h.startChartwave()
		return plugin.NewProviderWithClient(ctx, pulumirpc.NewResourceProviderClient(conn), false), err
	}
	return nil, fmt.Errorf("only the CLI can start the provider %q", descriptor.Name)
}

func (h *host) startChartwave() (*grpc.ClientConn, error) {
	engine, err := sdkprovider.NewHostClient(h.ServerAddr())
	if err != nil {
		return nil, err
	}
	// A program in this process declares its resources at once, so no test need sit out the plugin's 15 seconds.
	chartwave := provider.New(engine, 3*time.Second)
	server, address, err := serve(func(server *grpc.Server) { pulumirpc.RegisterResourceProviderServer(server, chartwave) })
	if err != nil {
		return nil, err
	}
	conn, err := dial(address)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.instances = append(h.instances, instance{server, conn, engine})
	return conn, nil
}

// The time that Pulumi's host gives a provider after Ctrl-C, and when it closes it. chartwave tells the two apart by it.
const (
	cancelTime = 30 * time.Second
	closeTime  = 5 * time.Second
)

func (h *host) SignalCancellation() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.cancel(cancelTime)
}

func (h *host) cancel(limit time.Duration) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	for _, i := range h.instances {
		_, failed := pulumirpc.NewResourceProviderClient(i.conn).Cancel(ctx, &emptypb.Empty{})
		err = errors.Join(err, failed)
	}
	return err
}

func (h *host) closeProviders() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.cancel(closeTime); err != nil {
		fmt.Fprintln(h.run.output, "error: chartwave exited prematurely:", err)
	}
	for _, i := range h.instances {
		i.server.Stop()
		_, _ = i.conn.Close(), i.engine.Close()
	}
	h.instances = nil
}

func (h *host) ReleaseContext(ctx *plugin.Context) error {
	h.closeProviders()
	return h.Host.ReleaseContext(ctx)
}

func (h *host) Close() error {
	h.closeProviders()
	return h.Host.Close()
}

func serve(register func(*grpc.Server)) (server *grpc.Server, address string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, "", err
	}
	server = grpc.NewServer(grpc.MaxRecvMsgSize(1 << 30))
	register(server)
	go func() { _ = server.Serve(listener) }()
	return server, listener.Addr().String(), nil
}

func dial(address string) (*grpc.ClientConn, error) {
	return grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()), rpcutil.GrpcChannelOptions())
}
