package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHelmsProposedSequencing(t *testing.T) {
	l := newLab(t)
	const afterGroups = "helm.sh/depends-on/resource-groups"
	group := func(d document, name string) document { return d.annotate("helm.sh/resource-group", name) }
	// The proposal spells some annotations as lists.
	app := strings.Replace(group(deployment("app"), "app").annotate(afterGroups, "LIST").String(), "'LIST'", `["seed"]`, 1)
	l.file("crds/widget.yaml", manifest(l.widgetCRD()))
	l.chart(app, configMap("plain", ""), job("hook").hook("pre-install").annotate(afterGroups, `["app"]`),
		group(l.widget("seed"), "seed").annotate("helm.sh/readiness-success", `["{.rows} >= 10"]`).annotate("helm.sh/readiness-failure", `["{.errors} > 0"]`))
	l.file("Chart.yaml", `{apiVersion: v2, name: app, version: 1.0.0, annotations: {helm.sh/depends-on/subcharts: [queue]},
dependencies: [{name: part, alias: db, version: 1.0.0}, {name: part, alias: queue, version: 1.0.0, depends-on: [db]}]}`)
	l.file("charts/part/Chart.yaml", "{apiVersion: v2, name: part, version: 1.0.0}")
	l.file("charts/part/templates/all.yaml", manifest(deployment("{{ .Chart.Name }}").sim("start", "1s")))
	assert.NotContains(t, l.plan(), "subchart", "it is opt-in")

	l.args["orderingAnnotations"] = []any{"helm"}
	up := l.startUp()
	l.when("Deployment/queue ready")
	l.eventually("the Widget exists", func() bool { return l.get("Widget/seed") != nil })
	l.patch("Widget/seed", `{"status": {"errors": 1, "rows": 10}}`, "status")
	assert.Contains(t, l.mustFail(up.Wait()), "it met its failure condition {.errors} > 0")
	assert.Nil(t, l.get("Deployment/app"))

	l.patch("Widget/seed", `{"status": {"errors": 0}}`, "status")
	l.up()
	l.inOrder("Deployment/db ready", "Deployment/queue created", "Deployment/queue ready", "Deployment/app created", "Deployment/app ready",
		"ConfigMap/plain created")
	assert.NotContains(t, l.helm("get", "manifest", "app"), afterGroups)
	l.preview("--expect-no-changes")
	l.destroy()
	l.inOrder("ConfigMap/plain gone", "Deployment/app deleting", "Deployment/app gone", "Deployment/queue deleting", "Deployment/queue gone",
		"Deployment/db deleting")
}
