package invariant

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
)

// UpdateBegins is the line that ends the preview of an `up`.
const UpdateBegins = "Updating (dev):"

// wholesale matches a preview that announces writes without naming each object.
var wholesale = regexp.MustCompile(`chartwave:index:Objects \S+ (create|delete|replace)|Rolling back: |` +
	`shows its last release as it is|previewing without the cluster`)

// unannounced lists the writes of a preview, and those of an update that its own preview did not name.
func (c *command) unannounced() (details []string) {
	preview, _, updated := strings.Cut(c.output, UpdateBegins)
	previewedFirst := c.isUpdate() && !c.has("--skip-preview")
	for _, write := range c.writes {
		var detail string
		switch {
		case c.isPreview() || previewedFirst && !updated:
			detail = fmt.Sprintf("%s/%s was written by a preview", write.Resource, write.Name)
		case previewedFirst && !c.failed && !c.announces(preview, write):
			detail = fmt.Sprintf("%s/%s was written, and the preview did not name it", write.Resource, write.Name)
		}
		if detail != "" && !slices.Contains(details, detail) {
			details = append(details, detail)
		}
	}
	return details
}

func (c *command) announces(preview string, write cluster.Write) bool {
	key := write.Resource + "/" + write.Name
	before, after := c.before.objects[key], c.after.objects[key]
	// A hook may come and go within the update, and the preview only counts those that are no Job or Pod.
	hook := before == nil && after == nil || before != nil && isHook(before) || after != nil && isHook(after)
	switch {
	case isRecord(write.Name), wholesale.MatchString(preview):
		return true
	case write.Resource == "namespaces" && write.Verb == "create" && write.Name == c.after.namespace:
		return true // createNamespace is an input of the Release, which the preview shows
	case hook && regexp.MustCompile(`hooks to run|: runs |chartwave:index:Release \S+ delete|the old record is dropped`).MatchString(preview):
		return true
	case strings.Contains(preview, "supporting object") && before != nil && after != nil && before.GetUID() == after.GetUID():
		return true // a hook may borrow its namesake
	case write.Resource == "replicasets" && before == nil:
		write.Name = write.Name[:max(0, strings.LastIndex(write.Name, "-"))] // that of its Deployment
	case write.Resource == "pods" && before != nil && len(before.GetOwnerReferences()) > 0:
		write.Name = before.GetOwnerReferences()[0].Name
	}
	// In a compact chart's row, the next object's kind can follow a name at once: "+ConfigMap ns/a-Deployment ns/b".
	return regexp.MustCompile(`[ /:]` + regexp.QuoteMeta(write.Name) + `([^\w-]|-[A-Z]|$)`).MatchString(preview)
}
