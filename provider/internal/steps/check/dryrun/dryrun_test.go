package dryrun_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run/runtest"
)

func refused(spec, words string) string {
	return fmt.Sprintf("%s {metadata: {annotations: {refuse: %q}}}", spec, words)
}

func TestWhichRefusalsStand(t *testing.T) {
	for _, c := range []struct {
		words  string
		beside []string
		stands bool
	}{
		{"denied request: name a team", nil, true},
		{"exceeded quota: compute", nil, true},
		{`User "ci" cannot patch resource "pods"`, nil, true},
		{`violates PodSecurity "baseline"`, nil, true},
		{`violates PodSecurity "baseline"`, []string{"Namespace ns"}, false},
		{`violates PodSecurity "baseline"`, []string{"Namespace other"}, true},
		{`serviceaccount "migrator" not found`, nil, false},
		{"no PriorityClass with name high was found", nil, false},
	} {
		s := runtest.New(t, append(c.beside, "ConfigMap fine", refused("Pod web", c.words))...)
		s.Chart.Preview = true
		if err := s.Run(); c.stands {
			assert.ErrorContains(t, err, c.words)
		} else {
			assert.NoError(t, err, c.words)
		}
	}
}

func TestAnUpdateGivesEveryRefusalAndWritesNothing(t *testing.T) {
	s := runtest.New(t, "Namespace ns", refused("ConfigMap a", "first"), refused("Service b", "second"))
	assert.Regexp(t, `(?s)refuse 2 objects.*ConfigMap ns/a \(app/templates/all.yaml\): .*first.*Service ns/b .*second`, s.Run())
	assert.Empty(t, s.Cluster.History(object.Secret))
	assert.Empty(t, s.Cluster.History(object.Namespace))
}
