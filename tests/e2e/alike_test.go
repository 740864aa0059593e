package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The first secret is installed twice, which tells what differs in any two installs.
func TestTwoSecretsGiveTheSameOutputAndTheSamePlainState(t *testing.T) {
	l := newLab(t)
	random := rand.New(rand.NewPCG(1, 2))
	steps := []string{
		"b64enc", "sha256sum", "upper", "len", "trunc 3", "urlquery", `splitList ":" | len`, `splitList ":" | last`, "b32enc", "initials",
	}
	notes := ""
	for i := range 12 {
		pipeline := ".Values.secret"
		for range 1 + random.IntN(3) {
			pipeline += " | toString | " + steps[random.IntN(len(steps))]
		}
		pipeline += []string{"", "", ` | toString | contains "a"`}[i%3]
		l.file(fmt.Sprintf("templates/c%d.yaml", i), fmt.Sprintf(
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d}, data: {open: turquoise, key: {{ %s | toString | toJson }} }}", i, pipeline))
		notes += "{{ " + pipeline + " }}\n"
	}
	l.file("templates/NOTES.txt", notes)
	var seen [3]map[string]string
	for i, secret := range []string{"kiwi:plum", "Another one: of a greater length: 7", "kiwi:plum"} {
		l.args["values"], seen[i] = Args{"secret": pulumi.ToSecret(secret)}, map[string]string{}
		for line := range strings.Lines(l.preview("--diff")) {
			seen[i][strings.TrimSpace(line)] += "shown"
		}
		l.up()
		var state any
		require.NoError(t, json.Unmarshal([]byte(l.saveState()), &state))
		notePlainLeaves(seen[i], "", state)
		l.destroy()
	}
	assert.Contains(t, fmt.Sprint(seen[0]), "turquoise")
	assert.Len(t, seen[1], len(seen[0]))
	for where, text := range seen[0] {
		if seen[2][where] == text {
			assert.Equal(t, text, seen[1][where], where)
		}
	}
}

// notePlainLeaves goes by their paths, in which a resource has its URN.
func notePlainLeaves(leaves map[string]string, path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		if value[resource.SigKey] == resource.SecretSig {
			leaves[path] = "[secret]"
			return
		}
		for key, below := range value {
			notePlainLeaves(leaves, path+"."+key, below)
		}
	case []any:
		for i, item := range value {
			step := fmt.Sprint(i)
			if fields, _ := item.(map[string]any); fields["urn"] != nil {
				step = fmt.Sprint(fields["urn"])
			} else if text, _ := item.(string); strings.HasPrefix(text, "urn:") {
				step = text
			}
			notePlainLeaves(leaves, path+"."+step, item)
		}
	default:
		leaves[path] = fmt.Sprint(value)
	}
}
