package drift

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// fieldSet is the fields that one manager has below some point, as Kubernetes spells them: "f:key", "k:{identifiers}",
// "v:value", and "." for the point itself. An empty one has the point and all below it, and nil has nothing.
type fieldSet map[string]any

func (s fieldSet) child(name string) fieldSet {
	child, _ := s[name].(map[string]any)
	return child
}

func (s fieldSet) isLeaf() bool { return s != nil && len(s) == 0 }

// itemName finds the name under which the set has an item of a list, or returns "".
func (s fieldSet) itemName(item any) string {
	for name := range s {
		var identity any
		if len(name) < 2 || name[0] == 'f' || json.Unmarshal([]byte(name[2:]), &identity) != nil {
			continue
		}
		if identifies(identity, item) {
			return name
		}
	}
	return ""
}

// identifies allows for identifiers that the item leaves to their defaults.
func identifies(identity, item any) bool {
	keys, isKeyed := identity.(map[string]any)
	fields, _ := item.(map[string]any)
	if !isKeyed {
		return Satisfies(identity, item)
	}
	for key, value := range keys {
		if fields[key] == nil && key == "protocol" && value != "TCP" || !Satisfies(value, fields[key]) {
			return false
		}
	}
	return fields != nil
}

// manager is one entry of an object's managedFields.
type manager struct {
	name   string
	fields fieldSet
}

// byHand renames the managers of kubectl. Under their own names, the Kubernetes provider would take all their fields,
// and then remove those that the chart lacks: an annotation of someone's own, or the one that `rollout restart` sets.
const byHand = "by-"

func managers(live object.Fields) []manager {
	var all []manager
	for _, entry := range live.List("metadata", "managedFields") {
		if entry.Str("subresource") != "status" {
			all = append(all, manager{name: entry.Str("manager"), fields: fieldSet(entry.Map("fieldsV1"))})
		}
	}
	return all
}

// handTools are the managers of the programs besides kubectl with which people edit. Lens writes as node-fetch, and a web console as Mozilla.
var handTools = []string{"k9s", "oc", "dashboard", "headlamp", "node-fetch", "mozilla", "curl"}

// isPerson goes by the manager's name, which is all that the API server records of a writer. So it decides what is named, and no write.
func (m manager) isPerson() bool {
	name := strings.TrimSuffix(strings.ToLower(strings.TrimPrefix(m.name, byHand)), ".exe")
	return m.isKubectl() || slices.Contains(handTools, name)
}

func (m manager) isKubectl() bool {
	return strings.HasPrefix(strings.TrimPrefix(m.name, byHand), "kubectl")
}

// isDeployer reports whether the manager is Helm, under the name of whatever program embeds it. Helm marks all that it
// writes with a label and an annotation.
func (m manager) isDeployer() bool {
	metadata := m.fields.child("f:metadata")
	return slices.Contains([]string{"helm", "pulumi-resource-kubernetes"}, strings.TrimSuffix(m.name, ".exe")) ||
		!m.isKubectl() && metadata.child("f:annotations").child("f:"+object.ReleaseName) != nil &&
			metadata.child("f:labels").child("f:app.kubernetes.io/managed-by") != nil
}

func (m manager) isController() bool {
	return !m.isKubectl() && !m.isDeployer() && !strings.HasPrefix(m.name, "pulumi-") && !strings.HasPrefix(m.name, "chartwave")
}

// HasController reports whether a controller has written to an object's spec.
func HasController(live object.Fields) bool {
	return slices.ContainsFunc(managers(live), func(m manager) bool { return m.isController() && m.fields.child("f:spec") != nil })
}

// IsSetByOthers reports whether a key of a hook's Secret has a manager that is neither Helm nor chartwave.
func IsSetByOthers(secret object.Fields, key string) bool {
	return slices.ContainsFunc(managers(secret), func(m manager) bool {
		has := func(field string) bool { return m.fields.child(field).child("f:"+key) != nil }
		return m.name != object.HookManager && !m.isDeployer() && (has("f:data") || has("f:stringData"))
	})
}

// Deployers names the managers under which Helm has written to an object.
func Deployers(live object.Fields) []string {
	var names []string
	for _, m := range managers(live) {
		if m.isDeployer() {
			names = append(names, m.name)
		}
	}
	return names
}

// field is a leaf of a body, or a value that is managed as a whole, with those who manage it.
type field struct {
	path    Path
	value   any
	holders []manager
}

// fields lists the fields of a body that a chart can be said to set.
func fields(body object.Fields, all []manager) []field {
	var found []field
	var walk func(value any, path Path, sets []fieldSet)
	descend := func(value any, path Path, sets []fieldSet, name func(fieldSet) string) {
		next := make([]fieldSet, len(sets))
		for i, set := range sets {
			next[i] = set.child(name(set))
		}
		walk(value, path, next)
	}
	walk = func(value any, path Path, sets []fieldSet) {
		granular := slices.ContainsFunc(sets, func(set fieldSet) bool { return len(set) > 0 })
		whole := !granular && slices.ContainsFunc(sets, fieldSet.isLeaf)
		if entries, ok := value.(map[string]any); ok && len(entries) > 0 && !whole {
			for _, key := range slices.Sorted(maps.Keys(entries)) {
				if next := below(path, key); !isBookkeeping(next) {
					descend(entries[key], next, sets, func(fieldSet) string { return "f:" + key })
				}
			}
			return
		}
		if items, ok := value.([]any); ok && granular {
			for i, item := range items {
				descend(item, below(path, i), sets, func(set fieldSet) string { return set.itemName(item) })
			}
			return
		}
		leaf := field{path: path, value: value}
		for i, set := range sets {
			if set.isLeaf() {
				leaf.holders = append(leaf.holders, all[i])
			}
		}
		found = append(found, leaf)
	}
	sets := make([]fieldSet, len(all))
	for i, m := range all {
		sets[i] = m.fields
	}
	walk(map[string]any(Stored(body)), nil, sets)
	return found
}

// isBookkeeping reports whether a field names the object, is the server's, or is a mark of chartwave's.
func isBookkeeping(path Path) bool {
	key, _ := path[len(path)-1].(string)
	switch {
	case len(path) == 1:
		return key == "apiVersion" || key == "kind" || key == "status"
	case len(path) == 2 && path[0] == "metadata":
		return key != "labels" && key != "annotations" && key != "finalizers" && key != "ownerReferences"
	}
	return len(path) == 3 && path[1] == "annotations" && (strings.HasPrefix(key, "chartwave/") || strings.HasPrefix(key, "pulumi.com/"))
}
