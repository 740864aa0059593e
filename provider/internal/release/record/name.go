package record

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
)

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// DeriveName makes a release name of a Pulumi resource's name. A valid one stays as it is. Any other gets a hash
// of the original, so that "My_App" and "my app" are two releases.
func DeriveName(resource string) string {
	if render.CheckReleaseName(resource) == nil {
		return resource
	}
	sum := sha256.Sum256([]byte(resource))
	stem := strings.Trim(notInName.ReplaceAllString(strings.ToLower(resource), "-"), "-")
	stem = strings.TrimRight(stem[:min(len(stem), 46)], "-")
	return fmt.Sprintf("%s-%x", cmp.Or(stem, "chart"), sum[:3])
}
