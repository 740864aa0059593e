package engine

import (
	"context"
	"errors"
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
)

// backendWithOneStack answers for the stack "dev" alone, and notes each name that it is asked for.
type backendWithOneStack struct {
	pulumirpc.ResourceMonitorClient
	asked []string
}

func (b *backendWithOneStack) Invoke(_ context.Context, req *pulumirpc.ResourceInvokeRequest, _ ...grpc.CallOption) (*pulumirpc.ResourceInvokeResponse, error) {
	name := Struct(req.GetArgs()).At("stackName").Str()
	if b.asked = append(b.asked, name); name != "dev" {
		return nil, errors.New("no answer for " + name)
	}
	return &pulumirpc.ResourceInvokeResponse{}, nil
}

func TestOnlyASelfManagedBackendIsAskedForTheBareNameOfTheStack(t *testing.T) {
	for organization, want := range map[string]struct {
		asked []string
		err   string
	}{
		"organization": {asked: []string{"organization/p/dev", "dev"}},
		"acme":         {asked: []string{"acme/p/dev"}, err: "read the stack's state: no answer for acme/p/dev"},
	} {
		c, err := OpenComponent(&pulumirpc.ConstructRequest{
			Type: ChartType, Name: "app", Organization: organization, Project: "p", Stack: "dev", MonitorEndpoint: "127.0.0.1:1",
		}, &Shared{})
		require.NoError(t, err)
		t.Cleanup(c.Close)
		backend := &backendWithOneStack{}
		c.monitor.client = backend

		if _, err = c.ReadState(t.Context()); want.err == "" {
			assert.NoError(t, err)
		} else {
			assert.EqualError(t, err, want.err)
		}
		assert.Equal(t, want.asked, backend.asked)
	}
}
