package engine

import (
	"maps"
	"slices"
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

func TestADiffShowsBookkeepingOnlyIfItShowsNothingElse(t *testing.T) {
	inputs := func(digest string, key any) map[string]any {
		return map[string]any{"digest": digest, "Secret ns/a.b": map[string]any{"data": map[string]any{"key": key}}}
	}
	const path = `["Secret ns/a.b"].data.key`
	for name, c := range map[string]struct {
		news          map[string]any
		hidden, shown []string
	}{
		"no change":            {news: inputs("1", Secret("old"))},
		"the digest alone":     {news: inputs("2", Secret("old")), shown: []string{"digest"}},
		"a secret":             {news: inputs("2", Secret("new")), shown: []string{path}},
		"secrecy alone":        {news: inputs("1", "old")},
		"an unknown":           {news: inputs("2", object.Unknown), shown: []string{path}},
		"a hidden field":       {news: inputs("2", Secret("new")), hidden: []string{`["Secret ns/a.b"].data`}, shown: []string{path, "digest"}},
		"another hidden field": {news: inputs("2", Secret("new")), hidden: []string{`["Secret ns/a"]`}, shown: []string{path}},
		"an object that goes":  {news: map[string]any{"digest": "2"}, shown: []string{`["Secret ns/a.b"]`}},
	} {
		t.Run(name, func(t *testing.T) {
			req := &pulumirpc.DiffRequest{OldInputs: Encode(inputs("1", Secret("old"))).wire.GetStructValue(), News: Encode(c.news).wire.GetStructValue()}
			diff, err := DiffInputs(req, "digest", c.hidden)
			require.NoError(t, err)
			assert.Equal(t, c.shown != nil, diff.GetChanges() == pulumirpc.DiffResponse_DIFF_SOME)
			assert.Equal(t, c.shown, slices.Sorted(maps.Keys(diff.GetDetailedDiff())))
		})
	}
}
