package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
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
	if found, err := c.monitor.ask(ctx, "getResource", "urn", string(urn)); err == nil {
		return urn, found.At("id").Str(), nil
	}
	response, err := c.monitor.register(ctx, req, inputs)
	return urn, response.GetId(), err
}
