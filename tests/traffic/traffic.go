// Package traffic calls a Service on the real node all through a change, and counts the requests that fail.
package traffic

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Each request has a connection of its own, so that it goes where the Service points at that moment.
var client = &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

// Call makes one request, and returns the answer. Any status but 200 is an error.
func Call(method, url, body string) (string, error) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s: %s", method, url, response.Status, answer)
	}
	return string(answer), err
}

// Await returns once a URL answers. kube-proxy takes a moment to learn of a new Service.
func Await(url string) error {
	return wait.PollUntilContextTimeout(context.Background(), 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		_, err := Call(http.MethodGet, url, "")
		return err == nil, nil
	})
}

// Result is what has come of the requests.
type Result struct {
	Requests int
	Failures []error
}

// During makes a request every 20 ms, one at a time, until change has returned.
func During(change func(), request func() error) (result Result) {
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		wait.UntilWithContext(ctx, func(context.Context) {
			result.Requests++
			if err := request(); err != nil {
				result.Failures = append(result.Failures, fmt.Errorf("%s: %w", time.Now().Format(time.StampMilli), err))
			}
		}, 20*time.Millisecond)
	}()
	defer func() {
		stop()
		<-stopped
	}()
	change()
	return result
}
