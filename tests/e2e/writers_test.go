package e2e

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// In these tests two writers meet.

func TestAnotherWriter(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"upgrades with Helm during the render": func(t *testing.T, l *lab) {
			l.chart(`{{ $_ := lookup "v1" "ConfigMap" .Release.Namespace "signal" }}`, configMap("settings", "{{ .Values.by }}"))
			l.up()
			// Helm's own render asks too.
			var asked atomic.Bool
			l.throughProxy().Intercept.Store(new(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if strings.HasSuffix(r.URL.Path, "/configmaps/signal") && !asked.Swap(true) {
					l.helm("upgrade", "app", l.dir, "--set", "by=helm")
				}
				server.ServeHTTP(w, r)
			}))
			l.Observe, l.args["values"] = nil, Args{"by": "pulumi"}
			assert.Contains(t, l.upFails(), "has been changed by someone else")
			assert.Equal(t, "helm", l.data("ConfigMap/settings"))
			assert.Equal(t, []string{"1 superseded", "2 deployed"}, l.revisions())
		},
		"rolls back with Helm during a wait": func(t *testing.T, l *lab) {
			later := configMap("later", "{{ .Values.by }}").after("apps/Deployment/web")
			l.args["values"] = Args{"by": "first"}
			l.settlesOn(deployment("web"), later)
			l.chart(deployment("web"), later, job("migrate").hook("pre-upgrade").sim("needs", "ConfigMap/go"))
			l.Observe, l.args["values"], l.args["rollbackOnFailure"] = nil, Args{"by": "second"}, true
			up := l.startUp()
			l.when("Job/migrate created")
			l.helm("rollback", "app", "1")
			l.create(configMap("go", ""))
			assert.Contains(t, l.mustFail(up.Wait()), "has been changed by someone else")
			assert.Equal(t, "first", l.data("ConfigMap/later"))
			assert.Equal(t, "3 deployed", l.revisions()[2])
		},
		"takes an object that has left the chart, during a hook": func(t *testing.T, l *lab) {
			l.settlesOn(configMap("settings", "1"), configMap("moved", "1"))
			l.chart(configMap("settings", "2"), job("migrate").hook("pre-upgrade").sim("needs", "ConfigMap/go"))
			l.Observe = nil
			up := l.startUp()
			l.when("Job/migrate created")
			l.giveTo("other", "ConfigMap/moved")
			defer l.survives("ConfigMap/moved")()
			l.create(configMap("go", ""))
			// chartwave's own deletion spares it. The engine's must be stopped.
			if output, err := up.Wait(); err != nil {
				assert.Contains(t, output, "has changed during this update")
				l.up()
			}
			l.preview("--expect-no-changes")
		},
		"installs the release anew during a pre-delete hook": func(t *testing.T, l *lab) {
			l.settlesOn(configMap("settings", "1"), job("backup").hook("pre-delete").sim("needs", "ConfigMap/go"))
			l.Observe = nil
			destroy, err := l.Start("destroy", "--skip-preview")
			require.NoError(t, err)
			l.when("Job/backup created")
			l.helm("uninstall", "app", "--no-hooks")
			l.helm("install", "app", l.dir)
			defer l.survives("ConfigMap/settings")()
			l.create(configMap("go", ""))
			assert.Contains(t, l.mustFail(destroy.Wait()), "anew")
		},
		"is another stack that installs the same release": func(t *testing.T, l *lab) {
			l.chart(configMap("settings", "first"), job("migrate").hook("pre-install").sim("needs", "ConfigMap/go"))
			l.Observe = nil
			up := l.startUp()
			l.when("Job/migrate created")
			other := newSerialLab(t)
			other.Observe, other.args["namespace"] = nil, l.ns
			other.chart(configMap("settings", "second"))
			other.upFails()
			other.destroy()
			l.create(configMap("go", ""))
			l.must(up.Wait())
			assert.Equal(t, "first", l.data("ConfigMap/settings"))
		},
		"is a second run of the stack": func(t *testing.T, l *lab) {
			l.expectKills()
			l.settlesOn(configMap("later", "first"))
			l.Observe = nil
			l.chart(deployment("web").sim("needs", "ConfigMap/go"), configMap("later", "stale").after("apps/Deployment/web"))
			up := l.startUp()
			l.when("Deployment/web created")
			l.must(l.Run("cancel"))
			l.chart(deployment("web").sim("needs", "ConfigMap/go"), configMap("later", "newest"))
			l.args["skipAwait"] = true
			l.up()
			l.create(configMap("go", ""))
			assert.Contains(t, l.mustFail(up.Wait()), "has been changed by someone else")
			assert.Equal(t, "newest", l.data("ConfigMap/later"))
		},
		"is another chart of the run": func(t *testing.T, l *lab) {
			l.chart(secret("both", "ours"))
			other := l.otherChart(secret("both", "theirs"))
			l.Program = func(ctx *pulumi.Context) error {
				_, err := stack.NewChart(ctx, stack.Chartwave, "other", l.with(Args{"chart": other}))
				return errors.Join(err, l.declare(ctx))
			}
			assert.Contains(t, l.upFails("-p", "8"), "/both belongs to release")
			assert.Less(t, len(l.history("Secret/both")), 2)
		},
		"rolls back with Helm during a post-rollback hook": func(t *testing.T, l *lab) {
			undo := job("undo").hook("post-rollback").sim("needs", "ConfigMap/go")
			l.settlesOn(configMap("settings", "1"), undo)
			l.Observe, l.args["rollbackOnFailure"] = nil, true
			l.chart(configMap("settings", "2"), undo, failingHook)
			up := l.startUp()
			l.when("Job/undo created")
			l.helm("rollback", "app", "2", "--no-hooks")
			l.create(configMap("go", ""))
			assert.NotContains(t, l.mustFail(up.Wait()), "is ready again")
		},
		"creates one of the objects during a hook": func(t *testing.T, l *lab) {
			l.chart(secret("both", "ours"), job("migrate").hook("pre-install").sim("needs", "Secret/both"))
			up := l.startUp()
			l.when("Job/migrate created")
			l.create(secret("both", "theirs"))
			l.mustFail(up.Wait())
			assert.Equal(t, "theirs", l.data("Secret/both"))
		},
		"installs the release anew with Helm before a destroy": func(t *testing.T, l *lab) {
			l.settlesOn(configMap("settings", ""))
			for _, flags := range [][2]string{{"--keep-history", "--replace"}, {"--no-hooks", "--no-hooks"}} {
				l.helm("uninstall", "app", flags[0])
				l.helm("install", "app", l.dir, flags[1])
				l.helm("upgrade", "app", l.dir, "--history-max", "1")
				survived := l.survives(append(l.names("Secret"), "ConfigMap/settings")...)
				assert.Contains(t, l.mustFail(l.Run("destroy", "--skip-preview", "--continue-on-error")), "pulumi state delete")
				survived()
			}
		},
		"installs it anew from another state before a destroy": func(t *testing.T, l *lab) {
			l.settlesOn(configMap("settings", ""))
			stale := l.saveState()
			l.destroy()
			l.up()
			defer l.survives("ConfigMap/settings", "Secret/chartwave.app")()
			l.loadState(stale)
			assert.Contains(t, l.mustFail(l.Run("destroy", "--skip-preview")), "pulumi state delete")
		},
	})
}

func TestFieldsThatWereTakenAndNotWrittenAreWrittenLater(t *testing.T) {
	after := func(overwrite func(*lab)) func(*testing.T, *lab) {
		return func(t *testing.T, l *lab) {
			proxy := l.throughProxy()
			l.settlesOn(configMap("settings", "1"))
			l.settlesOn(configMap("settings", "2"))
			overwrite(l)
			l.args["adopt"] = true
			l.chart(configMap("settings", "3"))
			proxy.Intercept.Store(new(func(out http.ResponseWriter, r *http.Request, server http.Handler) {
				if strings.Contains(r.Header.Get("Content-Type"), "apply-patch") && !r.URL.Query().Has("dryRun") {
					http.Error(out, "cut off", http.StatusUnauthorized)
					return
				}
				server.ServeHTTP(out, r)
			}))
			l.upFails()
			proxy.Intercept.Store(nil)
			l.settlesOn(configMap("settings", "2"))
			assert.Equal(t, "2", l.data("ConfigMap/settings"))
		}
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"from Helm":    after(func(l *lab) { l.helm("rollback", "app", "1") }),
		"from kubectl": after(func(l *lab) { l.patchAs("kubectl-edit", "ConfigMap/settings", `{"data": {"key": "edited"}}`) }),
	})
}
