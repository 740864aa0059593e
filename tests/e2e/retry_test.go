package e2e

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// These tests have chartwave's own requests go wrong.

func isOurs(r *http.Request) bool { return r.UserAgent() == "chartwave" && !r.URL.Query().Has("watch") }

// everyOtherTry matches the first of each two requests of ours with one method and path, so that each fails once.
func everyOtherTry(counted *atomic.Int32) func(*http.Request) bool {
	var failed sync.Map
	return func(r *http.Request) bool {
		key := r.Method + r.URL.String()
		if _, retried := failed.LoadAndDelete(key); retried || !isOurs(r) {
			return false
		}
		failed.Store(key, true)
		counted.Add(1)
		return true
	}
}

func TestRetryOfEveryRequest(t *testing.T) {
	for name, fault := range map[string]cluster.Fault{"a 500": cluster.ServerError, "a lost answer": cluster.LostAnswer} {
		t.Run(name, func(t *testing.T) {
			l := newCompactLab(t)
			var faults atomic.Int32
			l.throughProxy().Inject(fault, everyOtherTry(&faults))
			l.chart(l.widgetCRD(), deployment("web").versioned(), unless("version", service("old")), job("migrate").hook("pre-install,pre-upgrade"))
			l.must(l.Run(upArgs()...))
			l.args["values"] = Args{"version": 2}
			l.must(l.Run(upArgs()...))

			l.args["values"], l.args["rollbackOnFailure"] = Args{"version": 3}, true
			l.file("templates/failing.yaml", manifest(job("check").hook("post-upgrade").sim("exit", "1")))
			assert.Contains(t, l.upFails(), "what revision 2 ran is ready again, as revision 4")
			assert.Equal(t, []string{"migrate", "migrate", "migrate", "check"}, l.creations("Job"))
			assert.Equal(t, []string{"1 superseded", "2 superseded", "3 failed", "4 deployed"}, l.revisions())
			assert.Equal(t, []any{"app:2", true}, []any{l.image("Deployment/web"), l.get("Service/old") == nil})
			assert.Greater(t, faults.Load(), int32(50))
		})
	}
}

func TestRetryAfterATimeout(t *testing.T) {
	l := newLab(t)
	var first atomic.Bool
	proxy := l.throughProxy()
	proxy.Inject(cluster.Silence, func(r *http.Request) bool {
		return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/customresourcedefinitions") && !first.Swap(true)
	})
	l.Program = func(ctx *pulumi.Context) error {
		settings := Args{"kubeconfig": pulumi.ToSecret(encode(t, shared.KubeconfigFor(proxy.URL, ""))), "kubeClientSettings": Args{"timeout": 5}}
		return l.declare(ctx, kubeProvider(ctx, "impatient", settings))
	}
	l.chart(l.widgetCRD())
	l.up()
	assert.True(t, first.Load())
	l.live(l.widgetCRDRef())
}

func TestRetryGivesUpWithTheServersWords(t *testing.T) {
	l := newLab(t)
	l.throughProxy().Inject(cluster.ServerError, func(r *http.Request) bool {
		return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/customresourcedefinitions")
	})
	l.chart(l.widgetCRD())
	assert.Contains(t, l.upFails(), "etcdserver: leader changed")
}

// The engine gives a plugin five seconds to end, in which this chart cannot write its failure down.
func TestRetryNeverOutlastsTheEngine(t *testing.T) {
	l := newLab(t).onCLI()
	proxy := l.throughProxy()
	l.chart(deployment("slow").sim("needs", "ConfigMap/never"))
	l.Program = func(ctx *pulumi.Context) error {
		late := pulumi.String(l.ns).ToStringOutput().ApplyT(func(ns string) string {
			l.when("Deployment/slow created")
			proxy.Inject(cluster.Silence, isOurs)
			return ns
		})
		args := Args{"apiVersion": "v1", "kind": "ConfigMap", "metadata": Args{"name": "NOT VALID", "namespace": late}}
		return errors.Join(ctx.RegisterResource("kubernetes:core/v1:ConfigMap", "bad", stack.ToInput(args), &pulumi.CustomResourceState{}), l.declare(ctx))
	}
	output := l.upFails("-p", "8")
	assert.Contains(t, output, "NOT VALID")
	assert.NotContains(t, output, "exited prematurely")
}

func TestAChildWhoseStepFailedAfterItsWriteIsNotPutBack(t *testing.T) {
	for name, flags := range map[string]func(*lab) []string{
		"in an upgrade":  func(*lab) []string { return nil },
		"under --target": func(l *lab) []string { return []string{"--target", l.urn("ConfigMap", "/settings")} },
	} {
		t.Run(name, func(t *testing.T) {
			l := newChildLab(t)
			proxy := l.throughProxy()
			l.settlesOn(configMap("settings", "old"))
			l.chart(configMap("settings", "new"))
			heal := proxy.Inject(cluster.LostAnswer, func(r *http.Request) bool {
				return !isOurs(r) && r.Method == http.MethodPatch && !r.URL.Query().Has("dryRun")
			})
			l.upFails(flags(l)...)
			heal()
			l.up()
			assert.Equal(t, "new", l.data("ConfigMap/settings"))
			l.preview("--expect-no-changes")
		})
	}
}
