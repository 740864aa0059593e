package argo

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

func withStrategy(strategy string) *object.Object {
	return objecttest.Objects("Rollout web {spec: {strategy: {" + strategy + "}}}")[0]
}

func TestARolloutNamesWhatArgoWritesTo(t *testing.T) {
	route := func(kind, namespace, name, label string) *object.Object {
		metadata := map[string]any{"namespace": namespace, "name": name, "labels": map[string]any{"a": label}}
		return object.New(object.Fields{"apiVersion": "gateway.networking.k8s.io/v1", "kind": kind, "metadata": metadata}, "")
	}
	routes := []*object.Object{
		route("HTTPRoute", "ns", "chosen", "x"), route("HTTPRoute", "ns", "other", "y"),
		route("HTTPRoute", "far", "other", "x"), route("GRPCRoute", "ns", "other", "x"),
	}
	for strategy, want := range map[string][]string{
		"canary: {}": nil,
		"blueGreen: {activeService: a, previewService: b}":                                              {"Service ns/a", "Service ns/b"},
		"canary: {stableService: a, trafficRouting: {nginx: {stableIngress: i}}}":                       {"Service ns/a"},
		"canary: {trafficRouting: {istio: {virtualService: {name: v}, destinationRule: {name: d}}}}":    {"DestinationRule ns/d", "VirtualService ns/v"},
		"canary: {trafficRouting: {istio: {virtualServices: [{name: v.edge.svc.cluster.local}]}}}":      {"VirtualService edge/v"},
		"canary: {trafficRouting: {traefik: {weightedTraefikServiceName: t}}}":                          {"TraefikService ns/t", "TraefikService ns/t"},
		"canary: {trafficRouting: {plugins: {argoproj-labs/gatewayAPI: {httpRoute: h, namespace: e}}}}": {"HTTPRoute e/h"},
		"canary: {trafficRouting: {plugins: {argoproj-labs/gatewayAPI: {grpcRoutes: [{name: g}]}}}}":    {"GRPCRoute ns/g"},

		"canary: {trafficRouting: {plugins: {argoproj-labs/gatewayAPI: {httpRouteSelector: {matchLabels: {a: x}}}}}}": {"HTTPRoute ns/chosen"},
	} {
		var names []string
		for id := range Shares(routes, withStrategy(strategy)) {
			names = append(names, id.String())
			assert.NotEmpty(t, Paths(id), id)
		}
		assert.ElementsMatch(t, want, names, strategy)
	}
}

func TestOnlyAPauseWithoutAnEndWaitsForApproval(t *testing.T) {
	for strategy, want := range map[string]bool{
		"blueGreen: {}": false, "blueGreen: {autoPromotionEnabled: false}": true,
		"canary: {steps: [{setWeight: 5}, {pause: {duration: 1m}}]}": false, "canary: {steps: [{pause: {duration: 1m}}, {pause: {}}]}": true,
	} {
		assert.Equal(t, want, WaitsForApproval(withStrategy(strategy).Body), strategy)
	}
}
