package observe

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
)

// together is how close in time charts must start to share what the cluster was found to serve.
const together = time.Second

// Connections lets the charts of an update share a client with its discovery, their watches, and the lists that they make
// at the same moment. Its zero value is ready for use.
type Connections struct {
	mu     sync.Mutex
	latest map[cluster.Config]*connection
}

type connection struct {
	opened time.Time
	reach  func() (*cluster.Client, error)
	// watches is set once reach has succeeded. They end with the last of the users.
	watches *cluster.Watches
	lists   singleflight.Group
	users   int
	close   context.CancelFunc
}

// join gives a connection for as long as ctx lasts. A chart that has waited for something is given a new one, since that
// may have brought a CRD.
func (all *Connections) join(ctx context.Context, config cluster.Config, hasWaited bool) *connection {
	all.mu.Lock()
	defer all.mu.Unlock()
	joined := all.latest[config]
	if hasWaited || joined == nil || joined.users == 0 || time.Since(joined.opened) > together {
		lifetime, cancel := context.WithCancel(context.WithoutCancel(ctx))
		joined = &connection{opened: time.Now(), close: cancel}
		joined.reach = sync.OnceValues(func() (*cluster.Client, error) {
			client, err := cluster.Connect(lifetime, config)
			if err == nil {
				joined.watches = client.NewWatches(lifetime)
			}
			return client, err
		})
		if all.latest == nil {
			all.latest = map[cluster.Config]*connection{}
		}
		all.latest[config] = joined
	}
	joined.users++
	context.AfterFunc(ctx, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		joined.users--
		if joined.users == 0 {
			joined.close()
		}
	})
	return joined
}
