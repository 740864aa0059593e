package cluster

import (
	"context"
	"errors"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// ErrTimeout is what Poll returns when its time is up.
var ErrTimeout = errors.New("the time is up")

// Poll asks, less and less often, until condition is done or fails, the time is up, or ctx ends.
func Poll(ctx context.Context, timeout time.Duration, condition func() (done bool, err error)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, ErrTimeout)
	defer cancel()
	pace := wait.Backoff{Duration: 20 * time.Millisecond, Factor: 2, Cap: time.Second, Steps: math.MaxInt}
	err := pace.DelayFunc().Until(ctx, true, true, func(context.Context) (bool, error) { return condition() })
	if err != nil && errors.Is(err, ctx.Err()) {
		return context.Cause(ctx)
	}
	return err
}
