package drift

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/argo"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

func TestArgosPartOfAFieldIsKept(t *testing.T) {
	spelt := strings.NewReplacer("HASH", argo.HashLabel+": h", "100/0", "[{name: old, weight: 100}, {name: new, weight: 0}]",
		"70/30", "[{name: old, weight: 70}, {name: new, weight: 30}]")
	value := func(text string) any { return objecttest.Body("Widget w {spec: " + spelt.Replace(text) + "}")["spec"] }
	istio := func(name, old, canary string) string {
		return "{name: " + name + ", route: [{destination: {host: old.ns.svc}, weight: " + old + "}, {destination: {host: new}, weight: " + canary + "}]}"
	}
	const byHeader = "{matches: [{headers: [x]}], backendRefs: [{name: new}]}"
	for name, c := range map[string]struct{ key, given, wanted, live, merged string }{
		"a selector":              {"selector", "{a: x}", "{b: x}", "{a: x, edit: x, HASH}", "{b: x, HASH}"},
		"before Argo has written": {"selector", "{a: x}", "{b: x}", "{a: x}", "{b: x}"},
		"subsets": {
			"subsets", "[{name: old}]", "[{name: first}, {name: old}]",
			"[{name: old, labels: {HASH}}]", "[{name: first}, {name: old, labels: {HASH}}]",
		},
		"an experiment's subset": {
			"subsets", "[{name: old}]", "[{name: old}]",
			"[{name: old}, {name: x, labels: {HASH}}]", "[{name: old}, {name: x, labels: {HASH}}]",
		},
		"Traefik's weights": {"services", "100/0", "100/0", "70/30", "70/30"},
		"a rule that is added": {
			"rules", "[{backendRefs: 100/0}]", "[{a: x, backendRefs: 100/0}, {backendRefs: 100/0}]",
			"[{backendRefs: 70/30}]", "[{a: x, backendRefs: 70/30}, {backendRefs: 70/30}]",
		},
		"another Service's weight": {
			"rules", "[{backendRefs: [{name: x, weight: 1}]}]", "[{backendRefs: [{name: x, weight: 2}]}]",
			"[{backendRefs: [{name: x, weight: 1}]}]", "[{backendRefs: [{name: x, weight: 2}]}]",
		},
		"a rule of the plugin's": {
			"rules", "[{backendRefs: 100/0}]", "[{backendRefs: 100/0}]",
			"[{backendRefs: 70/30}, " + byHeader + "]", "[{backendRefs: 70/30}, " + byHeader + "]",
		},
		"its second": {
			"rules", "[{backendRefs: 100/0}]", "[{backendRefs: 100/0}]",
			"[{backendRefs: 70/30}, {name: header-1, backendRefs: [{name: new}]}]", "[{backendRefs: 70/30}, {name: header-1, backendRefs: [{name: new}]}]",
		},
		"a rule for the stable version alone": {
			"rules", "[{backendRefs: [{name: old}]}]", "[{a: x, backendRefs: [{name: old}]}]",
			"[{backendRefs: [{name: old, weight: 70}]}]", "[{a: x, backendRefs: [{name: old, weight: 70}]}]",
		},
		"a rule for the canary alone": {
			"rules", "[{backendRefs: [{name: new, weight: 1}]}]", "[{backendRefs: [{name: new, weight: 0}]}]",
			"[{backendRefs: [{name: new, weight: 1}]}]", "[{backendRefs: [{name: new, weight: 0}]}]",
		},
		"a rule that is dropped": {
			"rules", "[{backendRefs: 100/0}, " + byHeader + "]", "[{backendRefs: 100/0}]",
			"[{backendRefs: 70/30}, " + byHeader + "]", "[{backendRefs: 70/30}]",
		},
		"Istio's routes": {
			"http", "[" + istio("main", "100", "0") + ", " + istio("other", "100", "0") + "]",
			"[" + istio("other", "50", "50") + ", " + istio("main", "100", "0") + "]",
			"[{name: header}, " + istio("main", "70", "30") + ", " + istio("other", "100", "0") + "]",
			"[{name: header}, " + istio("other", "50", "50") + ", " + istio("main", "70", "30") + "]",
		},
	} {
		share := &argo.Share{Targets: []string{"old", "new"}, Canaries: []string{"new"}, Routes: []string{"main"}, AddedRoutes: []string{"header"}}
		shared, wanted := Shared{Keys: []string{"spec", c.key}, Given: value(c.given), Argo: share}, value(c.wanted)
		merged := shared.Merge(wanted, value(c.live))
		assert.Equal(t, value(c.merged), merged, name)
		assert.Equal(t, wanted, value(c.wanted), "%s: the chart's body is shared", name)
		assert.Equal(t, merged, shared.Merge(wanted, merged), "%s: a retry", name)
		assert.True(t, object.IsUnknown(shared.Merge(object.Unknown, value(c.live))), name)
	}
}
