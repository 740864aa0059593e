package e2e

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

func TestATemplateThatRunsAwayMeetsALimit(t *testing.T) {
	l := newLab(t)
	const plugin = "pulumi-resource-chartwave"
	capped := fmt.Sprintf("#!/bin/sh\nulimit -v 4194304\nexec '%s' \"$@\"\n", filepath.Join(tools.Bin(), plugin))
	l.usePluginIn(filepath.Dir(write(t, filepath.Join(t.TempDir(), plugin), capped)))
	l.file("values.yaml", "again: '{{ tpl .Values.again . }}'\n")
	for _, template := range []string{
		"{{ tpl .Values.again . }}",
		"{{ range until 100000 }}{{ range until 100000 }}" + strings.Repeat("# filler ", 40) + "{{ end }}{{ end }}",
	} {
		l.file("templates/all.yaml", template)
		output := l.upFails()
		assert.Regexp(t, `its templates [a-z ]+; the limit is \d+ MiB`, output)
		assert.Less(t, len(output), 3000)
	}
}

func TestTemplatesSeeTheCRDsOfTheChartsThatTheyDependOn(t *testing.T) {
	for _, workers := range []string{"1", "16"} {
		t.Run("-p "+workers, func(t *testing.T) {
			l := newChildLab(t)
			definitions := l.otherChart(l.widgetCRD())
			l.chart(configMap("{{ .Release.Name }}", `has-{{ .Capabilities.APIVersions.Has "`+l.group()+`/v1/Widget" }}`))
			l.Program = func(ctx *pulumi.Context) error {
				first, err := stack.NewChart(ctx, stack.Chartwave, "definitions", l.with(Args{"chart": definitions}))
				_, earlyErr := stack.NewChart(ctx, stack.Chartwave, "early", l.args)
				_, afterErr := stack.NewChart(ctx, stack.Chartwave, "after", l.args, pulumi.DependsOn([]pulumi.Resource{first}))
				// This one depends on nothing, and is merely slow.
				if !ctx.DryRun() {
					l.when(l.widgetCRDRef() + " created")
				}
				_, lateErr := stack.NewChart(ctx, stack.Chartwave, "late", l.args)
				return errors.Join(err, earlyErr, afterErr, lateErr)
			}
			steps, _ := l.steps()
			l.up("-p", workers)
			for name, want := range map[string]string{"early": "has-false", "after": "has-true", "late": "has-false"} {
				assert.Equal(t, want, l.data("ConfigMap/"+name), name)
				assert.Equal(t, map[string]any{"key": want}, steps["ConfigMap/"+name].NewState.Inputs["data"], "the preview of %s", name)
			}
		})
	}
}

func TestAnAdoptionChangesTheRestOfAFieldThatHoldsAGeneratedValue(t *testing.T) {
	l := newLab(t)
	l.chart(configMap("conf", "host={{ .Values.host }} token={{ randAlphaNum 16 }}"), secret("conf", "host={{ .Values.host }} token={{ randAlphaNum 16 }}"))
	l.helm("install", "app", l.dir, "--set", "host=old")
	before := l.data("Secret/conf")

	l.args["adopt"], l.args["values"] = true, Args{"host": "new port=5432"}
	l.up()
	assert.Equal(t, strings.Replace(before, "host=old", "host=new port=5432", 1), l.data("Secret/conf"))
	assert.Regexp(t, `^host=new port=5432 token=\w{16}$`, l.data("ConfigMap/conf"))
	l.preview("--expect-no-changes")
}
