package inprocess

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"sync"
	"sync/atomic"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

// providerPool keeps a running Kubernetes provider for each configuration.
type providerPool struct {
	// logs takes the providers' log messages and drops them, since it cannot tell whose they are.
	logs        *grpc.Server
	logsAddress string
	// running maps a poolKey to the function that starts its provider once.
	running sync.Map
}

// poolKey has the home of a stack if the settings name a kubeconfig, which no other stack will use.
type poolKey struct{ home, settings string }

type kubeProvider struct {
	process    *exec.Cmd
	conn       *grpc.ClientConn
	configured *pulumirpc.ConfigureResponse
}

type logSink struct {
	pulumirpc.UnimplementedEngineServer
}

func (logSink) Log(context.Context, *pulumirpc.LogRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func newProviderPool() (pool *providerPool, err error) {
	pool = &providerPool{}
	pool.logs, pool.logsAddress, err = serve(func(server *grpc.Server) { pulumirpc.RegisterEngineServer(server, logSink{}) })
	return pool, err
}

func (p *providerPool) get(s *stack.Stack, request *pulumirpc.ConfigureRequest) (*kubeProvider, error) {
	settings := request.GetArgs().AsMap()
	key := poolKey{settings: fmt.Sprint(settings)}
	if settings["kubeconfig"] != nil {
		key.home = s.Home
	}
	start, _ := p.running.LoadOrStore(key, sync.OnceValues(func() (*kubeProvider, error) { return p.start(request) }))
	return start.(func() (*kubeProvider, error))()
}

func (p *providerPool) start(request *pulumirpc.ConfigureRequest) (*kubeProvider, error) {
	process, err := tools.Command("pulumi-resource-kubernetes", p.logsAddress)
	if err != nil {
		return nil, err
	}
	// All tests share its limit on requests.
	process.Env = append(os.Environ(), "PULUMI_K8S_CLIENT_QPS=5000", "PULUMI_K8S_CLIENT_BURST=10000")
	tools.EndWithParent(process)
	stdout, err := process.StdoutPipe()
	if err := errors.Join(err, process.Start()); err != nil {
		return nil, err
	}
	started, port := &kubeProvider{process: process}, 0
	if _, err = fmt.Fscanln(stdout, &port); err != nil {
		return nil, fmt.Errorf("read the Kubernetes provider's port: %w", err)
	}
	if started.conn, err = dial(fmt.Sprint("127.0.0.1:", port)); err != nil {
		return nil, err
	}
	started.configured, err = pulumirpc.NewResourceProviderClient(started.conn).Configure(context.Background(), request)
	return started, err
}

func (p *providerPool) stop(home string) {
	p.stopIf(func(key poolKey) bool { return key.home == home })
}

func (p *providerPool) close() {
	p.stopIf(func(poolKey) bool { return true })
	p.logs.Stop()
}

func (p *providerPool) stopIf(matches func(poolKey) bool) {
	p.running.Range(func(key, start any) bool {
		if !matches(key.(poolKey)) {
			return true
		}
		p.running.Delete(key)
		if started, _ := start.(func() (*kubeProvider, error))(); started != nil {
			_, _, _ = started.conn.Close(), started.process.Process.Kill(), started.process.Wait()
		}
		return true
	})
}

// pooledConn is one update's connection to a Kubernetes provider. Its Configure picks which.
type pooledConn struct {
	grpc.ClientConnInterface
	pool   *providerPool
	stack  *stack.Stack
	picked atomic.Pointer[kubeProvider]
}

func (c *pooledConn) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) (err error) {
	picked := c.picked.Load()
	switch {
	case path.Base(method) == "Cancel":
		return nil
	case path.Base(method) == "Configure":
		if picked, err = c.pool.get(c.stack, request.(*pulumirpc.ConfigureRequest)); err == nil {
			c.picked.Store(picked)
			proto.Merge(reply.(proto.Message), picked.configured)
		}
		return err
	case picked == nil:
		// Any provider can check and compare configurations.
		if picked, err = c.pool.get(c.stack, &pulumirpc.ConfigureRequest{AcceptSecrets: true}); err != nil {
			return err
		}
	}
	return picked.conn.Invoke(ctx, method, request, reply, options...)
}
