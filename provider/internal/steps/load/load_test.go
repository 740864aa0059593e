package load_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run/runtest"
)

const withToken = "ConfigMap conf {data: {token: '{{ randAlphaNum 12 }}', colour: '{{ .Values.colour }}', at: '{{ .Release.Revision }} {{ " +
	".Release.IsUpgrade }}'}}"

func data(s *runtest.Stack) object.Fields {
	return s.Preview().Facts.Loaded.Result.Objects[0].Body.Map("data")
}

func TestTheStoredRenderServesUntilAnInputChanges(t *testing.T) {
	s := runtest.New(t, withToken)
	s.Up()
	installed := s.Cluster.Get(runtest.ID("ConfigMap conf")).Map("data")
	assert.Equal(t, installed, data(s))
	assert.Equal(t, "1 false", installed["at"])

	s.In.Values["colour"] = "red"
	assert.Equal(t, "Upgrading: values changed", s.Preview().Facts.Decision.Headline())
	assert.Equal(t, "2 true", data(s)["at"])
	assert.NotEqual(t, installed["token"], data(s)["token"])
	assert.Equal(t, installed, s.Preview().Facts.Loaded.Previous[runtest.ID("ConfigMap conf")].Body.Map("data"))
}

func TestAnInstallKeepsTheGeneratedValuesOfARetainedObject(t *testing.T) {
	s := runtest.New(t, withToken)
	retained := objecttest.Body("ConfigMap conf {metadata: {annotations: {helm.sh/resource-policy: keep}}, data: {token: live}}")
	retained.SetOwner(object.Owner{Namespace: "ns", Name: "app"})
	s.Cluster.Put(retained)
	assert.Equal(t, "live", data(s)["token"])
}

func TestAGuessLeavesUnknownWhatAnUnknownReaches(t *testing.T) {
	s := runtest.New(t, withToken)
	s.In.Unknown, s.In.Values["colour"] = []string{"values"}, object.Unknown
	assert.Equal(t, object.Fields{"token": object.Unknown, "colour": object.Unknown, "at": "1 false"}, data(s))
}
