package crosschart

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
)

var (
	widget  = schema.GroupKind{Group: "g", Kind: "Widget"}
	widgets = map[schema.GroupKind]object.Definition{widget: {Kind: widget, Namespaced: true, Versions: []string{"v1"}}}
)

func TestAChartSeesTheCRDsOfThoseThatItWaitedFor(t *testing.T) {
	var run Run
	join := func(urn engine.URN, dependencies ...engine.URN) *Chart {
		return run.Join(engine.Declaration{URN: urn, Dependencies: dependencies})
	}
	first, early := join("first"), join("early", "a bucket")
	first.Announce("here", widgets, []string{"g/v1"})
	first.Leave()
	for name, c := range map[string]struct {
		chart *Chart
		sees  bool
	}{
		"directly": {join("second", "first"), true}, "through a chart": {join("third", "second"), true},
		"perhaps through another resource": {join("fourth", "a bucket"), true},
		"not at all":                       {join("late"), false}, "it began too soon": {early, false},
	} {
		added, hidden := c.chart.Capabilities("here")
		if c.sees {
			assert.Equal(t, [][]string{{"g/v1", "g/v1/Widget"}, nil}, [][]string{added, hidden}, name)
		} else {
			assert.Equal(t, [][]string{nil, {"g/v1/Widget"}}, [][]string{added, hidden}, name)
		}
		added, hidden = c.chart.Capabilities("another cluster")
		assert.Empty(t, append(added, hidden...))
	}
}

func TestAKindIsAwaitedForAsLongAsAChartRenders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var run Run
		slow, asker := run.Join(engine.Declaration{URN: "slow"}), run.Join(engine.Declaration{URN: "asker"})
		time.AfterFunc(time.Minute, func() { slow.Announce("here", widgets, nil) })
		definition, found := asker.Definition(t.Context(), widget.WithVersion("v1"))
		assert.True(t, found && definition.Namespaced)
		_, found = asker.Definition(t.Context(), widget.WithVersion("v2"))
		assert.False(t, found)
	})
}
