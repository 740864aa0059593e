package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
)

// These tests cut a replacement short at each of its writes.

func forbidden(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusForbidden)
	_, _ = w.Write([]byte(`{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 403, "reason": "Forbidden", "message": "not now"}`))
}

// firstWriteAfter matches one write: the first whose path has the text then, after one whose path has the text first.
func firstWriteAfter(first, then string) func(*http.Request) bool {
	var armed, spent atomic.Bool
	return func(r *http.Request) bool {
		if r.Method == http.MethodGet || r.URL.Query().Has("dryRun") {
			return false
		}
		if armed.Load() {
			return strings.HasSuffix(r.URL.Path, then) && !spent.Swap(true)
		}
		armed.Store(strings.HasSuffix(r.URL.Path, first))
		return false
	}
}

func TestAReplacementThatIsCutShort(t *testing.T) {
	store := func(size string) document { return statefulSet("db").spec(ownClaims(size)) }
	scaledAnd := func(then func(*lab, *cluster.Proxy)) func(*testing.T, *lab) {
		return func(_ *testing.T, l *lab) {
			l.expectKills()
			proxy := l.throughProxy()
			l.chart(store("1Gi"), configMap("a", "1"))
			l.up()
			l.scale("kubectl", "StatefulSet/db", 2)
			l.patchAs("kubectl-annotate", "StatefulSet/db", `{"metadata": {"annotations": {"team": "shop"}}}`)
			l.awaitReady("StatefulSet/db")
			l.chart(store("2Gi"), configMap("a", "1"))
			then(l, proxy)
		}
	}
	hasWhatOthersSet := func(l *lab) {
		assert.Equal(l.t, 2, l.replicas("StatefulSet/db"))
		assert.Equal(l.t, "shop", l.live("StatefulSet/db").GetAnnotations()["team"])
	}
	orphansStay := func(l *lab) {
		l.orphanDatabasePods()
		l.chart(configMap("a", "1"))
		l.up()
		assert.Subset(l.t, l.names("Pod"), []string{"Pod/db-0", "Pod/db-1"})
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"before its note is stored": scaledAnd(func(l *lab, proxy *cluster.Proxy) {
			l.chart(store("2Gi"), job("first").hook("pre-upgrade"))
			proxy.Inject(forbidden, firstWriteAfter("/jobs", "/secrets"))
			assert.Contains(l.t, l.upFails(), "not now")
			orphansStay(l)
		}),
		"at the creation, and is rolled back": scaledAnd(func(l *lab, proxy *cluster.Proxy) {
			l.args["rollbackOnFailure"] = true
			proxy.Inject(forbidden, firstWriteAfter("/statefulsets/db", "/statefulsets/db"))
			assert.Contains(l.t, l.upFails(), "is ready again")
			hasWhatOthersSet(l)
		}),
		"as it hands over what others had added": scaledAnd(func(l *lab, proxy *cluster.Proxy) {
			stop := proxy.Inject(forbidden, func(r *http.Request) bool {
				return r.URL.Query().Get("fieldManager") == "chartwave-carried" && !r.URL.Query().Has("dryRun")
			})
			l.upFails()
			stop()
			l.up()
			l.settlesOn(store("2Gi").image("db:2"))
			hasWhatOthersSet(l)
		}),
		"after it is done": scaledAnd(func(l *lab, _ *cluster.Proxy) {
			l.chart(store("2Gi"), job("last").hook("post-upgrade").sim("run", "3s"))
			up := l.startUp()
			l.when("Job/last created")
			l.kill(up)
			hasWhatOthersSet(l)
			orphansStay(l)
		}),
	})
}
