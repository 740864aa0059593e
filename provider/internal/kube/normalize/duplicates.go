package normalize

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// listKeys gives, for the lists of built-in kinds that are merged item by item, the fields that tell their items apart.
var listKeys = map[string][]string{
	"env": {"name"}, "volumes": {"name"}, "imagePullSecrets": {"name"}, "secrets": {"name"}, "resourceClaims": {"name"},
	"schedulingGates": {"name"}, "volumeMounts": {"mountPath"}, "volumeDevices": {"devicePath"}, "hostAliases": {"ip"},
	"ports": {"containerPort", "protocol"}, "topologySpreadConstraints": {"topologyKey", "whenUnsatisfiable"},
	"ownerReferences": {"uid"}, "finalizers": nil,
}

// dropDuplicates keeps the last of the items of a list that have one key, which is the one that a container sees.
func dropDuplicates(o *object.Object, chart []*object.Object) (notes []string) {
	var walk func(value any, path string)
	walk = func(value any, path string) {
		items, _ := value.([]any)
		for i, item := range items {
			walk(item, fmt.Sprintf("%s[%d]", path, i))
		}
		fields, _ := value.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			at := strings.TrimPrefix(path+"."+key, ".")
			list, isList := fields[key].([]any)
			if keys, merged := listKeys[key]; merged && isList {
				fields[key] = lastOfEach(list, keys, func(identity string, dropped, kept object.Fields) {
					notes = append(notes, fmt.Sprintf("%s has %s twice; the last one counts", at, identity))
					if key == "hostAliases" {
						earlier, _ := dropped["hostnames"].([]any)
						later, _ := kept["hostnames"].([]any)
						kept["hostnames"] = slices.Concat(earlier, later)
					} else if name := dropped.Str("name"); key == "ports" && name != "" && name != kept.Str("name") {
						numberPort(name, dropped["containerPort"], fields, o, chart)
					}
				})
			}
			walk(fields[key], at)
		}
	}
	walk(map[string]any(o.Body), "")
	return notes
}

func lastOfEach(list []any, keys []string, drop func(identity string, dropped, kept object.Fields)) []any {
	identities, last := make([]string, len(list)), map[string]int{}
	for i, item := range list {
		identities[i] = identify(item, keys)
		last[identities[i]] = i
	}
	kept := list[:0:0]
	for i, item := range list {
		if identities[i] == "" || last[identities[i]] == i {
			kept = append(kept, item)
			continue
		}
		dropped, _ := item.(map[string]any)
		winner, _ := list[last[identities[i]]].(map[string]any)
		drop(identities[i], dropped, winner)
	}
	return kept
}

// identify returns "" for an item that lacks its key: then this is another list of the same name.
func identify(item any, keys []string) string {
	fields, _ := item.(map[string]any)
	name, _ := item.(string)
	if len(keys) > 0 && fields[keys[0]] != nil {
		name = fmt.Sprint(fields[keys[0]])
		for _, key := range keys[1:] {
			name += "/" + cmp.Or(object.Fields(fields).Str(key), "TCP")
		}
	}
	if strings.Contains(name, object.Unknown) {
		return ""
	}
	return name
}

// numberPort makes the container's probes, and the Services that select its pod, use the number of a port whose name
// has been dropped.
func numberPort(name string, number any, container object.Fields, o *object.Object, chart []*object.Object) {
	for _, probe := range []string{"livenessProbe", "readinessProbe", "startupProbe"} {
		for _, handler := range []string{"httpGet", "tcpSocket"} {
			if user := container.Map(probe, handler); user["port"] == name {
				user["port"] = number
			}
		}
	}
	for _, service := range chart {
		selector := labels.Set(service.Body.StringMap("spec", "selector"))
		if !service.Is(object.Service) || service.Namespace != o.Namespace || !selector.AsSelector().Matches(labels.Set(o.Body.PodTemplate().Labels())) {
			continue
		}
		for _, port := range service.Body.List("spec", "ports") {
			if port["targetPort"] == name {
				port["targetPort"] = number
			}
		}
	}
}
