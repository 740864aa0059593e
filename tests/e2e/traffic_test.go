package e2e

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

// These tests go by the cluster's history. realnode_test.go sends real requests.

// moment is the present place in the cluster's history.
func (l *lab) moment() (version uint64) {
	for _, s := range slices.Concat(l.settled("Pod"), l.settled("Service")) {
		version = max(version, s.version)
	}
	return version
}

// hadAGap reports whether, at some moment after since, the Service web selected no pod that was ready and not told to stop.
func (l *lab) hadAGap(since uint64) bool {
	all := slices.Concat(l.settled("Pod"), l.settled("Service"))
	slices.SortStableFunc(all, func(a, b sighting) int { return cmp.Compare(a.version, b.version) })
	selector, serving := labels.Nothing(), map[types.UID]labels.Set{}
	for _, s := range all {
		if s.GetKind() == "Pod" {
			conditions, _, _ := unstructured.NestedSlice(s.Object, "status", "conditions")
			isReady := slices.ContainsFunc(conditions, func(c any) bool { return c.(Args)["type"] == "Ready" && c.(Args)["status"] == "True" })
			if delete(serving, s.GetUID()); isReady && s.event != watch.Deleted && s.GetDeletionTimestamp() == nil {
				serving[s.GetUID()] = s.GetLabels()
			}
		} else if s.GetName() == "web" {
			set, _, _ := unstructured.NestedStringMap(s.Object, "spec", "selector")
			selector = labels.SelectorFromSet(set)
		}
		served := false
		for _, set := range serving {
			served = served || selector.Matches(set)
		}
		if !served && s.version > since {
			l.t.Logf("no ready pod has %s after %s %s is %s, at %s", selector, s.GetKind(), s.GetName(), s.event, s.GetDeletionTimestamp())
			return true
		}
	}
	return false
}

// ownerless lists the ReplicaSets that no Deployment has.
func (l *lab) ownerless() (names []string) {
	for _, set := range l.list("ReplicaSet") {
		if len(set.GetOwnerReferences()) == 0 {
			names = append(names, set.GetName())
		}
	}
	return names
}

// withTier gives a workload's pods a second label, or has a Service select that too. The workload's selector stays.
func withTier(d any) string {
	return strings.NewReplacer("labels: { ", "labels: { tier: front, ", "selector: { app", "selector: { tier: front, app",
		"selector: { other", "selector: { tier: front, other").Replace(strings.TrimSpace(manifest(d)))
}

var slowWeb = deployment("web").versioned().spec("replicas: 2").sim("start", "500ms")

func TestTraffic(t *testing.T) {
	cases := map[string]func(*testing.T, *lab){}
	for name, test := range map[string]func(l *lab){
		"a Deployment's selector changes": func(l *lab) {
			since := l.moment()
			l.chart(reselected(slowWeb), reselected(service("web")), job("check").hook("post-upgrade"))
			l.args["hooks"] = Args{"afterReady": true}
			preview := l.preview()
			assert.Contains(l.t, preview, "its old pods serve until the new ones are ready")
			assert.Contains(l.t, preview, "Service "+l.ns+"/web changes its selector when the new pods of Deployment "+l.ns+"/web are ready")
			assert.NotContains(l.t, preview, "will be down")
			l.up("--plan", l.savePlan())
			assert.False(l.t, l.hadAGap(since))
			assert.Empty(l.t, l.ownerless())
			l.preview("--expect-no-changes")
		},
		"its new pods never start, and it is rolled back": func(l *lab) {
			since, pods := l.moment(), l.podsOf("web")
			l.chart(reselected(slowWeb.image("app:missing")), reselected(service("web")))
			l.args["rollbackOnFailure"] = true
			assert.Contains(l.t, l.upFails(), "is ready again")
			l.eventually("only the old pods are left", func() bool { return assert.ObjectsAreEqual(pods, l.podsOf("web")) })
			assert.Empty(l.t, l.ownerless())
			l.chart(slowWeb, service("web"))
			l.up()
			assert.Equal(l.t, pods, l.podsOf("web"))
			assert.False(l.t, l.hadAGap(since))
			l.preview("--expect-no-changes")
		},
		"its new pods never start, and it is mended": func(l *lab) {
			since := l.moment()
			l.chart(reselected(slowWeb.image("app:missing")), reselected(service("web")))
			l.upFails()
			assert.Len(l.t, l.ownerless(), 1)
			l.chart(reselected(slowWeb), reselected(service("web")))
			assert.Contains(l.t, l.up(), "its old pods go when it is ready")
			assert.False(l.t, l.hadAGap(since))
			assert.Empty(l.t, l.ownerless())
			l.preview("--expect-no-changes")
		},
		"its new pods never start, and it is destroyed": func(l *lab) {
			l.chart(reselected(slowWeb.image("app:missing")), reselected(service("web")))
			l.upFails()
			l.destroy()
			l.eventually("no pod is left", func() bool { return len(l.list("Pod")) == 0 })
		},
		"it is killed once the old Deployment is deleted": func(l *lab) {
			since := l.moment()
			l.chart(reselected(slowWeb), reselected(service("web")))
			l.expectKills()
			reached := l.throughProxy().Swallow(func(r *http.Request) bool {
				return r.Method == http.MethodDelete && strings.HasSuffix(r.URL.Path, "/deployments/web")
			})
			up := l.startUp()
			<-reached
			l.kill(up)
			l.up()
			assert.False(l.t, l.hadAGap(since))
			assert.Empty(l.t, l.ownerless())
		},
		"a rollback's pods never start": func(l *lab) {
			l.create(configMap("schema-1", ""))
			l.chart(slowWeb.sim("needs", "ConfigMap/schema-1"), service("web"))
			l.up()
			l.remove("ConfigMap/schema-1")
			since := l.moment()
			l.chart(reselected(slowWeb), reselected(service("web")), job("test").hook("post-upgrade").sim("exit", "1"))
			l.args = l.with(Args{"rollbackOnFailure": true, "hooks": Args{"afterReady": true}, "timeoutSeconds": 15})
			assert.Contains(l.t, l.upFails(), "Service "+l.ns+"/web keeps its selector, since no pod for the other one is ready")
			assert.False(l.t, l.hadAGap(since))
		},
		"the pods gain a label that the Service selects, and need a post hook": func(l *lab) {
			since := l.moment()
			l.chart(withTier(slowWeb.sim("needs", "ConfigMap/seeded")), withTier(service("web")), configMap("seeded", "").hook("post-upgrade"))
			l.up()
			assert.False(l.t, l.hadAGap(since))
			l.preview("--expect-no-changes")
		},
		"the pods with that label never start, and it is mended": func(l *lab) {
			since := l.moment()
			l.chart(withTier(slowWeb.image("app:missing")), withTier(service("web")))
			l.upFails()
			l.chart(withTier(slowWeb), withTier(service("web")))
			assert.Contains(l.t, l.up(), "changes its selector when the new pods")
			assert.False(l.t, l.hadAGap(since))
		},
		"old and new pods cannot run together": func(l *lab) {
			since := l.moment()
			l.chart(reselected(slowWeb.spec("strategy: { type: Recreate }")), reselected(service("web")))
			assert.Contains(l.t, l.preview(), "Deployment "+l.ns+"/web will be down for a while: its old pods stop before the new ones start, since its strategy")
			l.up()
			assert.True(l.t, l.hadAGap(since))
		},
		"the workload is declared to wait for the Service": func(l *lab) {
			l.chart(withTier(slowWeb.after("/Service/web")), withTier(service("web")))
			assert.Contains(l.t, l.upFails(), "cannot change its selector without failed requests")
			l.args["rules"] = allowingDowntime("Service")
			assert.Contains(l.t, l.preview(), "Service "+l.ns+"/web will be down for a while: its selector changes before the new pods start")
			l.up()
		},
		"a numbered targetPort moves": func(l *lab) {
			l.chart(slowWeb.container("ports: [{ containerPort: 81 }]"), strings.Replace(service("web").String(), "port: 80", "port: 80, targetPort: 81", 1))
			assert.Contains(l.t, l.preview(), "Service "+l.ns+"/web will be down for a while: its targetPort moves from 80 to 81")
		},
	} {
		cases[name] = func(_ *testing.T, l *lab) {
			l.args["stuckSeconds"] = 3
			l.chart(slowWeb, service("web"))
			l.up()
			require.True(l.t, l.isReady("Deployment/web"))
			test(l)
		}
	}
	inBothModes(t, cases)
}
