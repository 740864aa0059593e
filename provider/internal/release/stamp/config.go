package stamp

import (
	"cmp"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Configuration makes the ConfigMaps and Secrets that a workload uses part of its pod template.
type Configuration struct {
	Salt string
	// Objects are the chart's, and Previous those of its last revision, if that is known.
	Objects, Previous map[object.ID]*object.Object
}

// Stamp annotates a workload with the hash of its configuration. The hash goes on the pod template, which
// restarts the pods, only once it has changed: turning the option on disturbs nothing.
func (c Configuration) Stamp(workload *object.Object, live object.Fields) {
	hash := c.hash(workload, c.Objects)
	if hash == "" {
		return
	}
	workload.Body.Annotate(object.ConfigHash, hash)
	before := cmp.Or(live.Annotation(object.ConfigHash), c.hash(workload, c.Previous), hash)
	if live == nil || before != hash || live.PodTemplate().Annotation(object.ConfigHash) != "" {
		workload.Body.Set(hash, "spec", "template", "metadata", "annotations", object.ConfigHash)
	}
}

func (c Configuration) hash(workload *object.Object, objects map[object.ID]*object.Object) string {
	contents := map[string][]any{}
	for _, id := range workload.Configuration() {
		if used := objects[id]; used != nil {
			contents[id.String()] = []any{used.Body["data"], used.Body["binaryData"], used.Body["stringData"]}
		}
	}
	if len(contents) == 0 {
		return ""
	}
	return object.Hash(contents, c.Salt)
}

// Restamp makes a stamped workload roll if it uses one of the objects, which have changed since.
func Restamp(workload *object.Object, changed map[object.ID]*object.Object, salt string) {
	before := workload.Body.Annotation(object.ConfigHash)
	if hash := (Configuration{Salt: salt + before}).hash(workload, changed); before != "" && hash != "" {
		workload.Body.Annotate(object.ConfigHash, hash)
		workload.Body.Set(hash, "spec", "template", "metadata", "annotations", object.ConfigHash)
	}
}
