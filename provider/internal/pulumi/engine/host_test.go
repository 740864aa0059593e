package engine

import (
	"context"
	"errors"
	"net"
	"os"
	"testing"

	"github.com/Masterminds/semver/v3"
	sdkprovider "github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
)

// versionedEngine stands in for CLIs that the tests cannot build. Without a version it lacks the call.
type versionedEngine struct {
	pulumirpc.UnimplementedEngineServer
	version string
}

func (e versionedEngine) RequirePulumiVersion(
	ctx context.Context, req *pulumirpc.RequirePulumiVersionRequest,
) (*pulumirpc.RequirePulumiVersionResponse, error) {
	if e.version == "" {
		return e.UnimplementedEngineServer.RequirePulumiVersion(ctx, req)
	}
	wanted, err := semver.NewConstraint(req.GetPulumiVersionRange())
	if err == nil && !wanted.Check(semver.MustParse(e.version)) {
		err = errors.New("too old")
	}
	return &pulumirpc.RequirePulumiVersionResponse{}, err
}

func TestACLIThatIsTooOldIsRefused(t *testing.T) {
	for version, accepted := range map[string]bool{"": false, "3.242.0": false, "3.259.0": false, "3.260.0": true} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		engine := grpc.NewServer()
		pulumirpc.RegisterEngineServer(engine, versionedEngine{version: version})
		go func() { _ = engine.Serve(listener) }()
		t.Cleanup(engine.Stop)
		host, err := sdkprovider.NewHostClient(listener.Addr().String())
		require.NoError(t, err)

		if err := (Host{host}).RequireCLI(t.Context()); accepted {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, "chartwave needs Pulumi 3.260.0 or later", version)
		}
	}
}

func TestTheOldestCLIIsTheOneThatTheTestsRun(t *testing.T) {
	module, err := os.ReadFile("../../../../tests/tools/pulumi-oldest/go.mod")
	require.NoError(t, err)
	assert.Contains(t, string(module), "github.com/pulumi/pulumi/pkg/v3 v"+oldestCLI+" ")
}
