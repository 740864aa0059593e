package summary_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run/runtest"
)

func TestChangedValuesAndHooksAreToldFieldByField(t *testing.T) {
	const hook = "{metadata: {annotations: {helm.sh/hook: pre-upgrade}}, "
	stays := []string{
		"Secret login {stringData: {url: 'postgres://app:{{ .Values.pass }}@db'}}",
		"Job migrate " + hook + "spec: {template: {spec: {containers: [{image: 'app:{{ .Values.tag }}', args: ['{{ .Values.pass }}']}]}}}}",
	}
	s := runtest.New(t, append(stays, "Job old "+hook+"}")...)
	s.In.Values = render.Values{"tag": "1", "pass": "first-hunter2", "apiToken": "abc", "gone": true, "script": "one\ntwo\nthree\n", "same": 1.0}
	s.Up()
	s.Write(append(stays, "ConfigMap new "+hook+"}")...)
	s.In.Values = render.Values{"tag": "2", "pass": "second-hunter2", "apiToken": "xyz", "list": []any{"\x1b[2J"}, "script": "one\n2\nthree\n", "same": 1.0}
	s.Chart.Preview = true
	s.Up()

	for _, want := range []string{
		`values that change:
  ~ apiToken: [secret] => [secret]
  - gone: true
  + list[0]: "\u001b[2J"
  ~ pass: [secret] => [secret]
  ~ script:
      - two
      + 2
  ~ tag: "1" => "2"`,
		`hook Job ns/migrate (app/templates/all.yaml) changes:
  ~ spec.template.spec.containers[0].args[0]: [secret] => [secret]
  ~ spec.template.spec.containers[0].image: "app:1" => "app:2"`,
		"hook ConfigMap ns/new (app/templates/all.yaml) is new", "hook Job ns/old (app/templates/all.yaml) is dropped",
		"pre-upgrade hooks to run: Job ns/migrate; with 1 supporting object",
	} {
		assert.Contains(t, s.Messages.String(), want)
	}
}
