package e2e

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/tests/golden"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

func TestWholeOutputs(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"of a chart's life": func(t *testing.T, l *lab) {
		mode := "children"
		if l.args["compact"] == true {
			mode = "compact"
		}
		l.onCLI().Program = func(ctx *pulumi.Context) error {
			_, err := stack.NewChart(ctx, l.chartType, l.name, l.args)
			return err
		}
		// check returns the output of the last command.
		check := func(name string, expect func(string, error) string, commands ...string) (output string) {
			t.Helper()
			var transcript golden.Transcript
			for _, command := range commands {
				output = expect(l.Run(strings.Fields(command)...))
				transcript.Add(command, output)
			}
			transcript.Check(t, mode+"-"+name, l.ns, "shop")
			return output
		}
		const up = "up --skip-preview -p 1"
		web, migrate := deployment("web").versioned(), job("migrate").hook("pre-upgrade").versioned()
		l.args["rollbackOnFailure"], l.args["stuckSeconds"] = true, 5

		l.chart(web, service("web"))
		check("install", l.must, "preview -p 1", up)

		l.chart(web, service("web"), migrate)
		l.up()
		l.args["values"] = Args{"version": 2}
		check("image", l.must, "preview -p 1", "preview --diff -p 1", up)

		l.chart(deployment("web").versioned().sim("error", "ImagePullBackOff"), service("web"), migrate)
		l.args["values"] = Args{"version": 3}
		progress, diagnostics, _ := strings.Cut(check("rollback", l.mustFail, up), "Diagnostics:")
		assert.Regexp(t, `new pods ready.* \(gives up by \d\d:\d\d:\d\d \S+\)`, progress)
		assert.Equal(t, 1, strings.Count(diagnostics, "has been stuck in ImagePullBackOff"), diagnostics)

		check("destroy", l.must, "destroy --preview-only -p 1", "destroy --skip-preview -p 1")
	}})
}
