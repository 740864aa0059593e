package cluster

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// retries spreads five tries over four seconds.
var retries = wait.Backoff{Steps: 5, Duration: 100 * time.Millisecond, Factor: 3, Jitter: 0.1}

// retrier sends a request again after a server's error, a timeout or a lost connection. client-go does that only for
// reads, and for answers with a Retry-After.
//
// A write whose answer was lost may have been done. Its second try then meets a conflict, or an object that exists.
type retrier struct {
	next http.RoundTripper
	// timeout limits each try.
	timeout time.Duration
}

func (r retrier) RoundTrip(request *http.Request) (response *http.Response, err error) {
	stopped := wait.ExponentialBackoffWithContext(request.Context(), retries, func(context.Context) (bool, error) {
		response, err = r.try(request) //nolint:bodyclose // try has read and closed it
		return err == nil && !isPassingFailure(request, response), nil
	})
	if response == nil && err == nil {
		return nil, stopped
	}
	return response, err
}

// isPassingFailure is false for a dry run: a webhook that is yet to be installed fails each with a 500, which is no
// reason to refuse an update, or to wait.
func isPassingFailure(request *http.Request, response *http.Response) bool {
	return response.StatusCode >= http.StatusInternalServerError && response.Header.Get("Retry-After") == "" && !request.URL.Query().Has("dryRun")
}

// try reads the whole answer, since the connection may be lost in the middle of it.
func (r retrier) try(request *http.Request) (response *http.Response, err error) {
	ctx, cancel := context.WithTimeout(request.Context(), r.timeout)
	defer cancel()
	request = request.Clone(ctx)
	if request.GetBody != nil {
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	if response, err = r.next.RoundTrip(request); err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}
