package state

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine/enginetest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
)

func owned(name, release string) object.Fields {
	body := objecttest.Body("ConfigMap " + name + " {metadata: {uid: uid-" + name + "}}")
	if release != "" {
		body.SetOwner(object.Owner{Namespace: "ns", Name: release})
	}
	return body
}

func take(state enginetest.State, resource string) State {
	return Take(state.Entries(), Chart{Identities: enginetest.Declared(resource).Identities, Owner: object.Owner{Namespace: "ns", Name: "app"}})
}

func names(inv State) (own, others []string) {
	for _, id := range object.SortedIDs(inv.Objects) {
		own = append(own, id.Name)
	}
	for _, e := range inv.Others {
		others = append(others, e.ID.Name)
	}
	return own, others
}

func TestAChartFindsItsOwnChildren(t *testing.T) {
	state := enginetest.State{}.Release("app", part.State{Token: "t"}).Release("other", part.State{Token: "u"}).
		Object(engine.ChartType, "app", owned("mine", "app")).Object(engine.ChartV4Type, "app", owned("inherited", "")).
		Object(engine.ChartType, "app", owned("given-away", "other")).Object(engine.ChartType, "other", owned("promised", "app")).
		Object(engine.ChartType, "other", owned("theirs", "other")).Object("kubernetes:yaml/v2:ConfigGroup", "app", owned("grouped", "app"))
	inv := take(state, "app")
	own, others := names(inv)
	assert.Equal(t, []string{"given-away", "inherited", "mine"}, own)
	assert.ElementsMatch(t, []string{"promised", "theirs", "grouped"}, others)
	require.NotNil(t, inv.Release)
	assert.Equal(t, "salt", inv.Release.Salt)
	assert.True(t, inv.HasToken("u") && !inv.HasToken("", "v"))
}

func TestARenamedChartFindsItsChildrenByTheirMarks(t *testing.T) {
	mine := owned("mine", "app")
	inv := take(enginetest.State{}.Release("app", part.State{}).Object(engine.ChartType, "app", mine), "renamed")
	assert.Nil(t, inv.Release)
	assert.Nil(t, inv.Find(mine.ID(), nil))
	assert.NotNil(t, inv.Find(mine.ID(), mine))
}
