// Package argo reads from a Rollout what Argo Rollouts does with it: which other objects it writes to, and whether it will wait for a person. It is pure.
package argo

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

const (
	// HashLabel tells the pods of one version from those of another. Argo adds it to the selectors of Services, and to Istio's subsets.
	HashLabel = "rollouts-pod-template-hash"
	// ManagedBy is the annotation in which Argo names the Rollout on those.
	ManagedBy = "argo-rollouts.argoproj.io/managed-by-rollouts"
	// Version is that of a Rollout's API.
	Version = "v1alpha1"
)

var (
	virtualService  = schema.GroupKind{Group: "networking.istio.io", Kind: "VirtualService"}
	destinationRule = schema.GroupKind{Group: "networking.istio.io", Kind: "DestinationRule"}
	// Argo writes to one of these, as a flag of its controller says.
	traefikServices = []schema.GroupKind{{Group: "traefik.io", Kind: "TraefikService"}, {Group: "traefik.containo.us", Kind: "TraefikService"}}
	// gatewayRoutes are by the key under which the Gateway API's plugin is told of one.
	gatewayRoutes = map[string]string{"httpRoute": "HTTPRoute", "grpcRoute": "GRPCRoute", "tcpRoute": "TCPRoute", "tlsRoute": "TLSRoute"}
)

// Paths lists the fields of an object in which Argo may have a share. Kubernetes manages each as a whole, so nothing records which part is whose.
// For nginx, Argo makes an Ingress of its own.
func Paths(id object.ID) []string {
	switch {
	case id.Is(object.Service):
		return []string{"spec.selector"}
	case id.Is(virtualService):
		return []string{"spec.http", "spec.tls", "spec.tcp"}
	case id.Is(destinationRule):
		return []string{"spec.subsets"}
	case id.Is(traefikServices...):
		return []string{"spec.weighted.services"}
	case IsGatewayRoute(id):
		return []string{"spec.rules"}
	}
	return nil
}

// IsGatewayRoute reports whether an object is one that a Rollout may choose by its labels.
func IsGatewayRoute(id object.ID) bool {
	return id.Group == object.Gateway.Group && strings.HasSuffix(id.Kind, "Route")
}

// HasHashes reports whether an object is of a kind into which Argo writes those.
func HasHashes(id object.ID) bool { return id.Is(object.Service, destinationRule) }

// Share is Argo's part of one object, besides its hashes.
type Share struct {
	// Targets are the Services and the subsets between which it sets the weights.
	Targets []string
	// Canaries are the Services among those that lead to the newest version.
	Canaries []string
	// Routes names the routes of a VirtualService in which it does so, if not in all. AddedRoutes names those that it makes itself.
	Routes, AddedRoutes []string
	// ManagedBy names the live Rollout of a Service or a DestinationRule. Argo watches and cleans up only those with that annotation.
	ManagedBy string
	// StableHash is set for the Service that a live Rollout keeps on its promoted version. Without it, that would select all versions, and Argo would
	// promote the newest.
	StableHash string
	// LeavingPods is the template of a Service's Rollout, if that is to be deleted. Argo writes nothing to a Service that does not select it.
	LeavingPods object.Fields
}

// Shares gives the objects to which Argo writes for some Rollouts: those that they name, and those of the given routes that they select.
func Shares(routes []*object.Object, rollouts ...*object.Object) map[object.ID]*Share {
	shares := map[object.ID]*Share{}
	for _, rollout := range rollouts {
		addShares(shares, rollout, routes)
	}
	return shares
}

func addShares(shares map[object.ID]*Share, rollout *object.Object, selectable []*object.Object) {
	blueGreen, canary := rollout.Body.Map("spec", "strategy", "blueGreen"), rollout.Body.Map("spec", "strategy", "canary")
	routing := canary.Map("trafficRouting")
	istio, gateway := routing.Map("istio"), routing.Map("plugins", "argoproj-labs/gatewayAPI")
	services := []string{
		blueGreen.Str("activeService"), blueGreen.Str("previewService"), canary.Str("stableService"), canary.Str("canaryService"),
		canary.Str("pingPong", "pingService"), canary.Str("pingPong", "pongService"),
	}
	targets := append(slices.Clone(services), istio.Str("destinationRule", "stableSubsetName"), istio.Str("destinationRule", "canarySubsetName"))
	targets = slices.DeleteFunc(targets, func(name string) bool { return name == "" })
	add := func(kind schema.GroupKind, namespace, name string, routes ...string) {
		if name == "" {
			return
		}
		id := object.Named(kind, cmp.Or(namespace, rollout.Namespace), name)
		share := cmp.Or(shares[id], &Share{})
		share.Targets, share.Routes, shares[id] = append(share.Targets, targets...), append(share.Routes, routes...), share
		share.Canaries = append(share.Canaries, canary.Str("canaryService"))
		for _, route := range routing.List("managedRoutes") {
			share.AddedRoutes = append(share.AddedRoutes, route.Str("name"))
		}
	}
	for _, name := range services {
		add(object.Service, "", name)
	}
	for _, service := range append(istio.List("virtualServices"), istio.Map("virtualService")) {
		name, namespace, _ := strings.Cut(service.Str("name"), ".")
		add(virtualService, strings.Split(namespace, ".")[0], name, service.Strings("routes")...)
	}
	add(destinationRule, "", istio.Str("destinationRule", "name"))
	for _, kind := range traefikServices {
		add(kind, "", routing.Str("traefik", "weightedTraefikServiceName"))
	}
	namespace := cmp.Or(gateway.Str("namespace"), rollout.Namespace)
	for key, kind := range gatewayRoutes {
		for _, route := range append(gateway.List(key+"s"), object.Fields{"name": gateway[key]}) {
			add(schema.GroupKind{Group: object.Gateway.Group, Kind: kind}, namespace, route.Str("name"))
		}
		for _, route := range selectable {
			if route.Kind == kind && route.Namespace == namespace && object.Selects(gateway[key+"Selector"], route.Body.Labels()) {
				add(route.GroupKind(), namespace, route.Name)
			}
		}
	}
}

// WaitsForApproval reports whether a new version of a Rollout comes to a step that only a person ends.
func WaitsForApproval(rollout object.Fields) bool {
	return rollout.Get("spec", "paused") == true || rollout.Get("spec", "strategy", "blueGreen", "autoPromotionEnabled") == false ||
		slices.ContainsFunc(rollout.List("spec", "strategy", "canary", "steps"), func(step object.Fields) bool {
			return step["pause"] != nil && step.Get("pause", "duration") == nil
		})
}

// ActiveService names the Service of a blue-green Rollout's promoted version, or is "".
func ActiveService(rollout object.Fields) string {
	return rollout.Str("spec", "strategy", "blueGreen", "activeService")
}

// StableService gives the Service that a live Rollout keeps on its promoted version, and that version's hash.
func StableService(live object.Fields) (service object.ID, hash string) {
	name := cmp.Or(ActiveService(live), live.Str("spec", "strategy", "canary", "stableService"))
	return object.Named(object.Service, live.ID().Namespace, name), live.Str("status", "stableRS")
}

// HasStablePods reports whether a live Rollout has had a version promoted. Its first skips all steps.
func HasStablePods(live object.Fields) bool { return live.Str("status", "stableRS") != "" }

// IsUnpromoted reports whether a live Rollout's stable pods are of an earlier version than its newest.
func IsUnpromoted(live object.Fields) bool {
	return HasStablePods(live) && live.Str("status", "stableRS") != live.Str("status", "currentPodHash")
}
