package e2e

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// These operators are not built for the tests. Each has been run through `upgradesAndGoesBack` once, and what it wrote is replayed here.

// recordedResource is a resource named "web" in three versions, of which the last fails.
type recordedResource struct {
	kind string
	// spec takes each of the versions.
	spec     string
	versions [3]string
	// cause matches the error.
	cause  string
	others []any
}

var recordedResources = []recordedResource{
	{
		kind: "Cluster", spec: "instances: 1, storage: { size: 1Gi }, imageName: 'localhost/postgres:%s'", versions: [3]string{"17.1", "17.2", "17.3"},
		cause: "a pod has been stuck in (ImagePullBackOff|ErrImagePull)",
	},
	{
		kind: "Database", spec: "cluster: { name: db }, name: shop, owner: %s", versions: [3]string{"app", "postgres", "absent"},
		cause: `role "absent" does not exist`,
	},
	{
		kind: "ScaledObject", spec: "scaleTargetRef: { name: web }, minReplicaCount: 1, triggers: [{ %s }]",
		versions: [3]string{
			"type: cron, metadata: { timezone: UTC, start: 0 1 * * *, end: 0 2 * * *, desiredReplicas: '1' }",
			"type: cron, metadata: { timezone: UTC, start: 0 3 * * *, end: 0 4 * * *, desiredReplicas: '1' }",
			"type: kubernetes-workload, metadata: { podSelector: app=web, value: many }",
		},
		cause: "Ready is False", others: []any{deployment("web")},
	},
	{
		kind: "ExternalSecret", spec: "secretStoreRef: { name: store }, data: [{ secretKey: key, remoteRef: { key: %s } }]",
		versions: [3]string{"first", "second", "absent"}, cause: "could not get secret data",
	},
	{
		kind: "SecretStore", spec: "provider: { %s }",
		versions: [3]string{
			"fake: { data: [{ key: a, value: x }] }", "fake: { data: [{ key: b, value: x }] }",
			"kubernetes: { server: { url: 'https://127.0.0.1:1' }, auth: { token: { bearerToken: { name: absent, key: token } } } }",
		},
		cause: "Ready is False",
	},
	{kind: "HelmRepository", spec: "interval: 1h, url: 'http://127.0.0.1:8099/%s'", versions: [3]string{"first", "second", "absent"}, cause: "404 Not Found"},
	{
		kind: "Gateway", spec: "gatewayClassName: traefik, listeners: [{ name: web, protocol: HTTP, %s }]",
		versions: [3]string{"port: 8000", "port: 8000, hostname: example.com", "port: 9"}, cause: "Accepted is False",
	},
	{
		kind: "HTTPRoute", spec: "parentRefs: [{ name: edge }], rules: [{ backendRefs: [{ port: 80, %s }] }]",
		versions: [3]string{"name: web", "name: web, weight: 2", "name: absent"}, cause: "ResolvedRefs is False", others: []any{service("web")},
	},
}

func (r recordedResource) chart(version int) []any {
	return append([]any{operated(r.kind, "web").spec(fmt.Sprintf(r.spec, r.versions[version]))}, r.others...)
}

// upgradesAndGoesBack takes a resource through an install, an upgrade, and a bad upgrade with its rollback.
func (l *lab) upgradesAndGoesBack(r recordedResource) {
	l.args["rollbackOnFailure"] = true
	for version := range 2 {
		assert.NotContains(l.t, l.settlesOn(r.chart(version)...), "the update goes on without")
	}
	if r.kind == "Cluster" {
		assert.Equal(l.t, "localhost/postgres:17.2", imageOf(l.live("Pod/web-1")))
	}
	l.chart(r.chart(2)...)
	assert.Regexp(l.t, `(?s)`+r.kind+` \S+/web failed: .*`+r.cause+`.*is ready again`, l.upFails())
}

var defined sync.Map

// define makes an operator's kind known to the cluster, for all tests.
func (l *lab) define(kind string) {
	once, _ := defined.LoadOrStore(kind, &sync.Once{})
	once.(*sync.Once).Do(func() {
		l.create(l.definitionOf(kind))
		go record(context.Background(), unrecordedKinds[kind])
		l.eventually("it is served", func() bool {
			_, err := l.api(kind).List(l.t.Context(), metav1.ListOptions{})
			return err == nil
		})
	})
}

func TestRecordedOperators(t *testing.T) {
	cases := map[string]func(*testing.T, *lab){}
	for _, r := range recordedResources {
		cases[r.kind] = func(t *testing.T, l *lab) {
			l.args["stuckSeconds"] = 4
			l.define(r.kind)
			require.NoError(t, replayIn(t.Context(), l.ns, r.kind, func(answers []answer, _, o *unstructured.Unstructured) *answer {
				return &answers[min(int(o.GetGeneration()), len(answers))-1]
			}))
			l.upgradesAndGoesBack(r)
		}
	}
	inBothModes(t, cases)
}
