package object_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

func TestSteps(t *testing.T) {
	body := map[string]any{"list": []any{"a", map[string]any{"0": "b"}}, "null": nil}
	for name, c := range map[string]struct {
		steps []any
		want  any
	}{
		"keys and indexes":  {[]any{"list", 1, "0"}, "b"},
		"past the end":      {[]any{"list", 2}, nil},
		"a negative index":  {[]any{"list", -1}, nil},
		"a key into a list": {[]any{"list", "0"}, nil},
		"below a leaf":      {[]any{"list", 0, "a"}, nil},
	} {
		assert.Equal(t, c.want, object.At(body, c.steps...), name)
	}
	_, found := object.Child(body, "null")
	assert.True(t, found, "a null is there")
	assert.Equal(t, []any{"list", 1, "0"}, object.Path{"list", "1", "0"}.Steps(body))

	var steps []any
	for step := range object.Children(body) {
		steps = append(steps, step)
	}
	assert.Equal(t, []any{"list", "null"}, steps)
	assert.Equal(t, 3, object.Depth(body))
}
