package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// These tests are about how a preview and a failure read.

func TestTheOutputReadsWell(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"for an edit that is undone": func(t *testing.T, l *lab) {
			l.chart(deployment("web").image("app:chart"), secret("login", "chart"))
			l.args["drift"] = "repair"
			l.up()
			l.hotfix("Deployment/web")
			l.patchAs("kubectl-edit", "Secret/login", `{"stringData": {"key": "edited-hunter2"}}`)
			output := l.preview()
			assert.Regexp(t, `~ spec.template.spec.containers\[0\].image: "\S*hotfix\S*" => "app:chart"`, output)
			assert.Contains(t, output, `~ data.key: [secret] => [secret]`)
			if l.args["compact"] == nil {
				assert.Regexp(t, `the stack gains a second Kubernetes provider, "chartwave", .* to change \w+ \S+ without deleting it first`, output)
			}
		},
		"after a rollback": func(t *testing.T, l *lab) {
			l.chart(deployment("web").image("app:good"))
			l.up()
			l.rollsBack(deployment("web").image("app:bad"))
			assert.Equal(t, "3", fmt.Sprint(l.resource("Chart", "app").Outputs["revision"]))
			l.chart(deployment("web").image("app:good"))
			assert.NotContains(t, l.preview("--diff"), "app:bad")
			l.up()
			assert.Equal(t, "3", fmt.Sprint(l.output("revision")))
		},
		"for a failure": func(t *testing.T, l *lab) {
			l.onCLI().chart(job("migrate").hook("pre-install").sim("exit", "1").sim("log", "no such table"))
			progress, diagnostics, _ := strings.Cut(l.upFails(), "Diagnostics:")
			assert.Equal(t, 1, strings.Count(diagnostics, "no such table"), diagnostics)
			assert.Contains(t, progress, "chartwave:index:Chart app **creating failed**")
		},
	})
}
