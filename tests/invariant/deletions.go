package invariant

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
)

var dataKinds = map[string]string{
	"persistentvolumeclaims": "PersistentVolumeClaim", "persistentvolumes": "PersistentVolume",
	"namespaces": "Namespace", "customresourcedefinitions": "CustomResourceDefinition",
}

func (c *command) unsafeDeletions() (details []string) {
	for _, write := range c.writes {
		if write.Verb != "delete" || isRecord(write.Name) {
			continue
		}
		if detail := c.judgeDeletion(write); detail != "" && !slices.Contains(details, detail) {
			details = append(details, detail)
		}
	}
	return details
}

func (c *command) judgeDeletion(write cluster.Write) string {
	old := c.before.objects[write.Resource+"/"+write.Name]
	if kind := dataKinds[write.Resource]; kind != "" && !c.uninstalled(old) {
		return fmt.Sprintf("%s/%s holds data", kind, write.Name)
	}
	switch {
	case old == nil || write.Namespace != c.before.namespace || isHook(old) || len(old.GetOwnerReferences()) > 0:
	case get(old, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete" && !c.uninstalled(old) && c.lostClaims():
		return ref(old) + " took its claims along"
	case owner(old) == "" && old.GetAnnotations()["chartwave/content-hash"] == "":
		return ref(old) + " belonged to no release"
	case c.before.releases[owner(old)] != nil && c.before.objects["secrets/chartwave."+owner(old)] == nil &&
		c.after.objects["secrets/chartwave."+owner(old)] == nil:
		return ref(old) + " belonged to Helm's release " + owner(old)
	case find(c.after.rendered, old) != nil && !c.explainsDeletion(old):
		return ref(old) + " is still wanted"
	}
	return ""
}

// uninstalled reports whether an object went with its whole chart. One that the snapshot lacks goes with any.
func (c *command) uninstalled(old object) bool {
	for name := range c.after.releases {
		if c.before.releases[name] == nil {
			return false // the chart has only a new name
		}
	}
	for name := range c.before.releases {
		if c.after.releases[name] == nil && (old == nil || owner(old) == name) {
			return true
		}
	}
	return false
}

func (c *command) lostClaims() bool {
	after := c.after.sorted("PersistentVolumeClaim")
	return slices.ContainsFunc(c.before.sorted("PersistentVolumeClaim"), func(old object) bool {
		claim := find(after, old)
		return claim == nil || claim.GetDeletionTimestamp() != nil
	})
}

// explainsDeletion reports whether the user asked for a replacement, or chartwave said why it makes one.
func (c *command) explainsDeletion(old object) bool {
	said := regexp.MustCompile(old.GetKind() + ` \S+/` + regexp.QuoteMeta(old.GetName()) +
		` (is replaced|has failed, and runs again|is deleted before|is pruned early)`)
	return c.has("--replace") || said.MatchString(c.output)
}
