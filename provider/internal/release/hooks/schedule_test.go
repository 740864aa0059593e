package hooks

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/release"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

func hook(weight int, spec, parallel string) render.Hook {
	o := objecttest.Objects(spec + ` {metadata: {annotations: {chartwave/parallel: "` + parallel + `"}}}`)[0]
	o.Namespace = ""
	manifest, _ := json.Marshal(o.Body)
	parsed, _ := render.ParseHooks(render.StoredHooks{{Manifest: string(manifest), Weight: weight, Events: []release.HookEvent{release.HookPreInstall}}})
	parsed[0].Object = o
	return parsed[0]
}

func TestSchedule(t *testing.T) {
	hooks, err := Prepare([]render.Hook{
		hook(1, "Job next", "true"), hook(0, "Job a", "true"), hook(0, "Pod b", "true"), hook(0, "Job d", ""), hook(0, "Pod c", "false"),
		hook(0, "Role y", "true"), hook(0, "ServiceAccount z", ""), hook(-1, "Job first", ""),
	}, nil)
	require.NoError(t, err)
	schedule := func(settings Settings) string { return fmt.Sprint(Schedule(hooks, render.PreInstall, settings)) }
	assert.Equal(t, "[[Job first] [ServiceAccount z] [Role y] [Pod c] [Job d] [Job a Pod b] [Job next]]", schedule(Settings{}))
	assert.Equal(t, "[[Job first] [ServiceAccount z] [Role y] [Pod c] [Job a Pod b Job d] [Job next]]", schedule(Settings{Parallel: true}))
	assert.Equal(t, "[]", schedule(Settings{Disabled: true}))
	assert.Empty(t, Schedule(hooks, render.PostInstall, Settings{}))

	_, err = Prepare([]render.Hook{hook(0, "Job a", "yes")}, nil)
	assert.ErrorContains(t, err, `annotation chartwave/parallel is "yes"; expected "true" or "false"`)
}
