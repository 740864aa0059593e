package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each folder of testdata/migrations holds a stack as an earlier chartwave left it: its format, its mode, and how far its
// upgrade had come. All have the chart in testdata/migrations/chart, whose upgrade waits for the ConfigMap "go".
var migrations = []string{
	"1-children-upgrading",
	"2-children-finished", "2-children-upgrading", "2-children-rolling-back", "2-children-rolled-back",
	"2-compact-finished", "2-compact-upgrading", "2-compact-rolling-back",
}

func TestMigration(t *testing.T) {
	t.Parallel()
	for _, name := range migrations {
		t.Run(name, func(t *testing.T) {
			l, folder := newMigrationLab(t, name)
			if *recordFormat == name[:1] {
				l.recordMigration(name, folder)
				return
			}
			l.loadFixture(folder)
			l.awaitReady("Deployment/web")
			l.create(configMap("go", ""))
			password, image, hooks := l.data("Secret/password"), l.image("Deployment/web"), len(l.creations("Job"))
			dataSurvives, podsSurvive := l.survives("PersistentVolumeClaim/data", l.widgetCRDRef()), l.survives(l.names("Pod")...)
			if strings.HasSuffix(name, "upgrading") {
				l.args["values"] = Args{"version": 2}
			}
			// Transforms did not reach a compact chart's objects then, so this one must wait for the next upgrade.
			isTransformed := name == "2-compact-finished"
			if isTransformed {
				l.options = append(l.options, transforming("Deployment", labelPods))
			}

			l.previewAndUp()
			l.preview("--expect-no-changes")
			assert.NotContains(t, l.creations("Job")[hooks:], "migrate")
			if strings.HasSuffix(name, "rolling-back") {
				assert.Equal(t, "app:1", l.image("Deployment/web"))
				assert.Nil(t, l.get("Service/added"))
			} else {
				assert.Equal(t, []string{password, image}, []string{l.data("Secret/password"), l.image("Deployment/web")})
				podsSurvive()
			}

			l.args["values"] = Args{"version": 3, "slim": true}
			l.previewAndUp()
			l.preview("--expect-no-changes")
			assert.Equal(t, isTransformed, field(l.live("Deployment/web"), "spec", "template", "metadata", "labels", "team") == "shop")
			l.destroy()
			assert.Equal(t, []string{"Secret/chartwave.app.generated", "ConfigMap/go"}, l.names("Secret", "ConfigMap", "Service", "Deployment"))
			dataSurvives()
		})
	}
}

// A destroy does not run the program, so the new plugin may meet the old record there first.
func TestMigrationByADestroy(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"2-children-destroyed", "2-compact-destroyed"} {
		t.Run(name, func(t *testing.T) {
			l, folder := newMigrationLab(t, name)
			if *recordFormat == name[:1] {
				l.recordMigration(name, folder)
				return
			}
			l.loadFixture(folder)
			l.destroy()
			assert.Empty(t, l.names("Secret", "ConfigMap", "Service", "Deployment", "PersistentVolumeClaim"))
			assert.Nil(t, l.get(l.widgetCRDRef()))
		})
	}
}

func newMigrationLab(t *testing.T, name string) (l *lab, folder string) {
	l = newChildLab(t)
	l.expectKills()
	all, err := filepath.Abs("testdata/migrations")
	require.NoError(t, err)
	l.ns = "format-" + name
	l.args = Args{"chart": filepath.Join(all, "chart"), "namespace": l.ns, "createNamespace": true, "values": Args{"version": 1}}
	if strings.Contains(name, "compact") {
		l.args["compact"] = true
	}
	if strings.Contains(name, "-back") {
		l.args["rollbackOnFailure"] = true
	}
	l.args["deleteCrds"] = strings.HasSuffix(name, "destroyed")
	return l, filepath.Join(all, name)
}

// recordMigration is run with -cli and -plugin-dir, which name the earlier plugin.
func (l *lab) recordMigration(name, folder string) {
	l.Observe = nil
	l.up()
	l.args["values"] = Args{"version": 2, "fails": strings.Contains(name, "-back")}
	switch {
	case strings.HasSuffix(name, "upgrading"):
		l.args["values"] = Args{"version": 2}
		up := l.startUp()
		l.when("Deployment/web rolled")
		l.when("Deployment/waiting created")
		l.kill(up)
	case strings.HasSuffix(name, "rolling-back"):
		up := l.startUp()
		l.when("Job/before-rollback created")
		l.kill(up)
	case strings.HasSuffix(name, "rolled-back"):
		l.create(configMap("go", ""))
		require.Contains(l.t, l.upFails(), "is ready again")
		l.remove("ConfigMap/go")
	}
	require.NoError(l.t, os.MkdirAll(folder, 0o755))
	l.saveFixture(folder)
}
