package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// registerOnce declares a resource without a parent, unless another chart has done that in this run. It returns the
// resource's URN and ID. A second registration would end the update, and the other chart may be in another process, as
// each of a program's chartwave providers is. So the charts take turns, through a file.
func (c *Component) registerOnce(ctx context.Context, req *pulumirpc.RegisterResourceRequest, inputs map[string]any) (URN, string, error) {
	urn := c.newURN("", req.GetType(), req.GetName())
	key := sha256.Sum256([]byte(c.req.GetMonitorEndpoint() + string(urn)))
	lock := flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("chartwave-%d-%x.lock", os.Getuid(), key[:8])))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return "", "", err
	}
	defer os.Remove(lock.Path())
	defer lock.Close()
	first, err := c.monitor.isFirstToClaim(ctx, "chartwave declares "+string(urn))
	if err != nil {
		return "", "", err
	}
	if !first {
		found, err := c.monitor.ask(ctx, "getResource", "urn", string(urn))
		return urn, found.At("id").Str(), err
	}
	response, err := c.monitor.register(ctx, req, inputs)
	return urn, response.GetId(), err
}

// isFirstToClaim is true once in a run for each name. It registers a resource hook that nothing uses, since the engine
// refuses a second of the same name and goes on. getResource cannot tell: it also finds what was only refreshed.
func (m *monitor) isFirstToClaim(ctx context.Context, name string) (bool, error) {
	_, err := m.client.RegisterResourceHook(ctx, &pulumirpc.RegisterResourceHookRequest{Name: name, Callback: &pulumirpc.Callback{Target: "127.0.0.1:0"}})
	if err != nil && strings.Contains(err.Error(), "already registered") {
		return false, nil
	}
	return err == nil, err
}
