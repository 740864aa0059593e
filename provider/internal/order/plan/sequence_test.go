package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

func grouped(spec, name, after string) string {
	return fmt.Sprintf("%s {metadata: {annotations: {helm.sh/resource-group: '%s', chartwave/depends-on-groups: '%s'}}}", spec, name, after)
}

func wavesOf(p *Plan) string {
	return strings.NewReplacer("ns/", "", "Job ", "").Replace(fmt.Sprint(p.Waves()))
}

func TestResourceGroups(t *testing.T) {
	helm := Options{OrderingAnnotations: []string{"helm"}}
	specs := []string{
		grouped("Job db", "db", ""), grouped("Job queue", "queue", `["gone"]`), grouped("Job app", "app", `["db", "queue"]`), grouped("Job app2", "app", ""),
		grouped("Job isolated", "alone", ""), grouped("Job broken", "broken", "[queu]"), "Job plain",
	}
	p := build(t, helm, specs...)
	assert.Equal(t, "[[db queue] [app app2] [broken isolated plain]]", wavesOf(p))
	assert.Len(t, p.Warnings, 2)
	assert.Contains(t, p.Warnings[0], `did you mean "queue"?`)
	assert.Len(t, build(t, Options{}, specs...).Waves(), 1, "it is opt-in")

	user := "Job user {metadata: {annotations: {helm.sh/resource-group: a}}, spec: {template: {spec: {volumes: [{configMap: {name: used}}]}}}}"
	assert.Equal(t, "[[ConfigMap used user] [b] [ConfigMap idle]]", wavesOf(build(t, helm, user, grouped("Job b", "b", "a"), "ConfigMap used", "ConfigMap idle")))

	_, err := Build(objecttest.Objects(grouped("Job a", "a", "b"), grouped("Job b", "b", "a")), helm)
	assert.ErrorContains(t, err, "dependency cycle: Job ns/b\n  waits for group a (depends-on/resource-groups annotation)\n  waits for Job "+
		"ns/a (in group a)\n  waits for group b")
}

func TestSubchartsAndTheirGroupsAreApart(t *testing.T) {
	objects := objecttest.Objects("Job top", grouped("Job db", "g", ""), "Job exporter", grouped("Job app", "h", "g"))
	for i, chart := range []string{"", "charts/db/", "charts/db/charts/metrics/", "charts/app/"} {
		objects[i].Source = "top/" + chart + "templates/a.yaml"
	}
	options := Options{OrderingAnnotations: []string{"helm"}, Subcharts: []SubchartOrder{{"", "app", false}, {"app", "db", true}, {"app", "off", true}}}
	p, err := Build(objects, options)
	require.NoError(t, err)
	assert.Equal(t, "[[db exporter] [app] [top]]", wavesOf(p))
	assert.Len(t, p.Warnings, 1)

	options.Subcharts = append(options.Subcharts, SubchartOrder{"db", "app", true})
	_, err = Build(objects, options)
	assert.ErrorContains(t, err, "waits for subchart app (depends-on in Chart.yaml)")
}
