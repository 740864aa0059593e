package render

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

func TestAnUnknownIsSecretWhereItsFieldWillBe(t *testing.T) {
	secrets := &secrecy.Set{}
	secrets.AddStrings("hunter2")
	parse := func(text string) (body object.Fields) {
		require.NoError(t, yaml.Unmarshal([]byte(strings.NewReplacer("PLAIN", object.Unknown, "SECRET", object.UnknownSecret).Replace(text)), &body))
		return body
	}
	for name, c := range map[string]struct {
		first, second, want string
		shape               UnknownShape
	}{
		"leaves":               {"data: {a: x, b: hunter2, c: same}", "data: {a: z, b: z, c: same}", "data: {a: PLAIN, b: SECRET, c: same}", UnknownShape{}},
		"a leaf in a list":     {"spec: {l: [same, hunter2]}", "spec: {l: [same, z]}", "spec: {l: [same, SECRET]}", UnknownShape{}},
		"a map with a secret":  {"data: {a: hunter2}", "data: {b: z}", "data: PLAIN", UnknownShape{Map: true}},
		"a plain list":         {"spec: {k: v, l: [x, x]}", "spec: {k: v, l: [z]}", "spec: {k: v, l: PLAIN}", UnknownShape{InList: true}},
		"a list with a secret": {"spec: {k: v, m: {l: [x, hunter2]}}", "spec: {k: v, m: {l: [z]}}", "spec: {k: v, m: PLAIN}", UnknownShape{Map: true}},
		"a map in a list":      {"spec: {m: {l: [{a: x}]}}", "spec: {m: {l: [{b: hunter2}]}}", "spec: {m: PLAIN}", UnknownShape{Map: true}},
		"a list at the top":    {"subjects: [x, hunter2]", "subjects: [z]", "subjects: SECRET", UnknownShape{InList: true}},
	} {
		body := parse(c.first)
		assert.Equal(t, c.shape, markDifferences(body, parse(c.second), secrets), name)
		assert.Equal(t, parse(c.want), body, name)
	}
}
