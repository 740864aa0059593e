package drift

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/argo"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file tells Argo Rollouts' part of a selector or of a list of routes from the chart's.

func (s Shared) mergeArgos(wanted, live any) any {
	if wanted == nil || object.HasUnknown(wanted) {
		return wanted
	}
	merged := runtime.DeepCopyJSONValue(wanted)
	switch s.Keys[len(s.Keys)-1] {
	case "selector":
		selector, isMap := merged.(map[string]any)
		movesAway := s.Argo.LeavingPods != nil && !s.Argo.LeavingPods.HasLabels(object.Fields(selector).StringMap())
		hash, _ := object.At(live, argo.HashLabel).(string)
		if hash = cmp.Or(hash, s.Argo.StableHash); isMap && !movesAway && hash != "" {
			selector[argo.HashLabel] = hash
		}
		return merged
	case "subsets":
		return s.mergeSubsets(merged, live)
	case "services":
		return s.mergeDestinations(merged, live, items(s.Given))
	}
	return s.mergeRoutes(merged, live)
}

func items(list any) []object.Fields { return object.Fields{"items": list}.List("items") }

// mergeSubsets keeps the hashes, and the subsets of experiments.
func (s Shared) mergeSubsets(wanted, live any) any {
	merged, _ := wanted.([]any)
	for _, subset := range items(live) {
		hash := subset.Get("labels", argo.HashLabel)
		isNamesake := func(other object.Fields) bool { return other.Str("name") == subset.Str("name") }
		switch i := slices.IndexFunc(items(wanted), isNamesake); {
		case hash == nil:
		case i >= 0:
			items(wanted)[i].Set(hash, "labels", argo.HashLabel)
		case !slices.ContainsFunc(items(s.Given), isNamesake):
			merged = append(merged, map[string]any(subset))
		}
	}
	return merged
}

// destinationsKey is where a route has its destinations: Istio's, or the Gateway API's.
func destinationsKey(route object.Fields) string {
	if route["route"] != nil {
		return "route"
	}
	return "backendRefs"
}

// target names the subset or the Service that a destination leads to.
func (s Shared) target(destination object.Fields) string {
	if subset := destination.Str("destination", "subset"); slices.Contains(s.Argo.Targets, subset) {
		return subset
	}
	host, _, _ := strings.Cut(destination.Str("destination", "host"), ".")
	return cmp.Or(host, destination.Str("name"))
}

// targets lists those of Argo's that a route leads to.
func (s Shared) targets(route object.Fields) (names []string) {
	for _, destination := range route.List(destinationsKey(route)) {
		if name := s.target(destination); slices.Contains(s.Argo.Targets, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// isWeighted reports whether Argo sets a route's weights. The Gateway API's plugin sets that of each target, unless it is the canary alone.
func (s Shared) isWeighted(route object.Fields) bool {
	if route["backendRefs"] != nil {
		return s.targets(route) != nil && !s.isCanaryAlone(route)
	}
	name := route.Str("name")
	return len(s.targets(route)) > 1 && (name == "" || s.Argo.Routes == nil || slices.Contains(s.Argo.Routes, name))
}

func (s Shared) isCanaryAlone(route object.Fields) bool {
	backends := route.List("backendRefs")
	return len(backends) == 1 && slices.Contains(s.Argo.Canaries, backends[0].Str("name"))
}

// isAdded reports whether Argo has made a route, for a header or for mirroring. The Gateway API's plugin numbers the names of its rules, or gives
// them none, and each leads to the canary alone.
func (s Shared) isAdded(route object.Fields) bool {
	isGiven := slices.ContainsFunc(items(s.Given), func(given object.Fields) bool { return Satisfies(map[string]any(route), map[string]any(given)) })
	return slices.Contains(s.Argo.AddedRoutes, route.Str("name")) || s.Argo.AddedRoutes != nil && s.isCanaryAlone(route) && !isGiven
}

// mergeRoutes keeps the weights, and the routes that Argo has added. The weights between two targets are the same in all routes, so
// a route that the chart adds or moves gets them too.
func (s Shared) mergeRoutes(wanted, live any) any {
	var before, after []any
	var given, weighted []object.Fields
	for _, route := range items(s.Given) {
		given = append(given, route.List(destinationsKey(route))...)
	}
	for i, route := range items(live) {
		switch isWanted := slices.ContainsFunc(items(wanted), func(other object.Fields) bool { return Satisfies(map[string]any(route), map[string]any(other)) }); {
		case s.isAdded(route) && !isWanted && i == len(before):
			before = append(before, map[string]any(route))
		case s.isAdded(route) && !isWanted:
			after = append(after, map[string]any(route))
		case s.isWeighted(route):
			weighted = append(weighted, route)
		}
	}
	for _, route := range items(wanted) {
		i := slices.IndexFunc(weighted, func(other object.Fields) bool { return slices.Equal(s.targets(other), s.targets(route)) })
		if key := destinationsKey(route); i >= 0 && s.isWeighted(route) {
			route[key] = s.mergeDestinations(route[key], weighted[i][key], given)
		}
	}
	routes, _ := wanted.([]any)
	return slices.Concat(before, routes, after)
}

// mergeDestinations keeps the weights, and the destinations of experiments.
func (s Shared) mergeDestinations(wanted, live any, given []object.Fields) any {
	merged, _ := wanted.([]any)
	for _, destination := range items(live) {
		isSame := func(other object.Fields) bool { return s.target(other) == s.target(destination) }
		switch i := slices.IndexFunc(items(wanted), isSame); {
		case i < 0 && !slices.ContainsFunc(given, isSame):
			merged = append(merged, map[string]any(destination))
		case i >= 0 && slices.Contains(s.Argo.Targets, s.target(destination)):
			Set(items(wanted)[i], Path{"weight"}, destination["weight"])
		}
	}
	return merged
}
