package drift

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Claim moves fields to chartwave's manager ahead of a write. The write then meets no conflict, and removes what the
// chart has dropped, without a force that would also override what must stay with others.
type Claim struct {
	Manager string
	// Want is about to be written, and Given, which may be nil, was last time.
	Want, Given object.Fields
	Spared      []Path
	// Leftovers are fields that chartwave never set, and that must go with one which the chart drops.
	Leftovers []Path
}

// Patch returns the merge patch that makes the claim on live, or nil if it needs none.
func (c Claim) Patch(live object.Fields) object.Fields {
	entries := object.Fields(runtime.DeepCopyJSON(map[string]any{"all": live.Get("metadata", "managedFields")})).List("all")
	ours := fieldSet{}
	var kept []object.Fields
	renamed := false
	for _, entry := range entries {
		if name := entry.Str("manager"); name != c.Manager && entry.Str("subresource") != "status" {
			c.take(fieldSet(entry.Map("fieldsV1")), ours, map[string]any(Stored(c.Want)), map[string]any(Stored(c.Given)), nil)
			if strings.HasPrefix(name, "kubectl") && entry.Str("subresource") == "" {
				entry["manager"], renamed = byHand+name, true
			}
		}
		kept = add(kept, entry)
	}
	for _, path := range c.Leftovers {
		set := ours
		for _, key := range path {
			set = set.make(fmt.Sprint("f:", key))
		}
	}
	if len(ours) == 0 && !renamed {
		return nil
	}
	patch := object.Fields{}
	if len(ours) > 0 {
		kept = add(kept, object.Fields{
			"manager": c.Manager, "operation": "Apply", "apiVersion": c.Want["apiVersion"], "fieldsType": "FieldsV1", "fieldsV1": map[string]any(ours),
		})
		// From here on the edits cannot be seen. Should the write not follow, this tells the next run to make it.
		patch.Set(nil, "metadata", "annotations", object.ContentHash)
	}
	patch.Set(slices.DeleteFunc(kept, func(entry object.Fields) bool { return len(entry.Map("fieldsV1")) == 0 }), "metadata", "managedFields")
	return patch
}

// Yield prepares a body for a forced write that must leave the ignored fields as they are in live.
func Yield(body, live object.Fields, ignored []string, ours string) {
	CopyFields(body, live, ignored)
	patterns := Patterns(ignored)
	for _, f := range fields(body, managers(live)) {
		// To send another manager's value back could undo its next write.
		if len(f.holders) > 0 && covered(patterns, f.path) && !slices.ContainsFunc(f.holders, func(m manager) bool { return m.name == ours }) {
			Set(body, f.path, nil)
		}
	}
}

func (s fieldSet) make(name string) fieldSet {
	if s.child(name) == nil {
		s[name] = map[string]any{}
	}
	return s.child(name)
}

// take moves, from theirs to ours, the fields below path that want or given has.
func (c Claim) take(theirs, ours fieldSet, want, given any, path Path) {
	for name := range theirs {
		wanted, step := theirs.find(name, want)
		had, earlier := theirs.find(name, given)
		if step == nil {
			step = earlier
		}
		next := below(path, step)
		switch child := theirs.child(name); {
		case name == "." || covered(c.Spared, next):
		case covered(c.Leftovers, next), takesWhole(name, path, wanted, had) && !slices.ContainsFunc(c.Spared, next.Contains),
			child.isLeaf() && (wanted != nil || had != nil):
			union(ours.make(name), child)
			delete(theirs, name)
		case wanted != nil || had != nil || slices.ContainsFunc(c.Leftovers, next.Contains):
			taken := fieldSet{}
			c.take(child, taken, wanted, had, next)
			if len(taken) == 0 {
				continue
			}
			if len(child) == 0 || len(child) == 1 && child["."] != nil {
				union(taken, child)
				delete(theirs, name)
			}
			union(ours.make(name), taken)
		}
	}
}

// takesWhole reports whether an item of a list is claimed with all that others have added to it. Their fields would
// keep half of a dropped item alive, and would give an env var or a volume a second source.
func takesWhole(name string, list Path, wanted, had any) bool {
	if name[0] != 'k' {
		return false
	}
	hasOneSource := list[len(list)-1] == "env" || list[len(list)-1] == "volumes"
	return wanted == nil && had != nil || wanted != nil && hasOneSource
}

// find returns the part of a value that one of the set's names stands for, and the step to it.
func (s fieldSet) find(name string, value any) (part, step any) {
	if key, isKey := strings.CutPrefix(name, "f:"); isKey {
		return object.At(value, key), key
	}
	items, _ := value.([]any)
	for i, item := range items {
		if (fieldSet{name: s[name]}).itemName(item) != "" {
			return item, i
		}
	}
	return nil, nil
}

// findAll is find for several values. It leaves out those that lack the part.
func (s fieldSet) findAll(name string, values []any) (parts []any) {
	for _, value := range values {
		if part, _ := s.find(name, value); part != nil {
			parts = append(parts, part)
		}
	}
	return parts
}

func union(into, from fieldSet) {
	for name := range from {
		union(into.make(name), from.child(name))
	}
}

// add adds an entry to managedFields, or its fields to the entry that has the same identity.
func add(entries []object.Fields, entry object.Fields) []object.Fields {
	for _, other := range entries {
		if !slices.ContainsFunc([]string{"manager", "operation", "subresource"}, func(key string) bool { return other.Str(key) != entry.Str(key) }) &&
			(entry.Str("operation") == "Apply" || other.Str("apiVersion") == entry.Str("apiVersion")) {
			union(fieldSet(other.Map("fieldsV1")), fieldSet(entry.Map("fieldsV1")))
			return entries
		}
	}
	return append(entries, entry)
}
