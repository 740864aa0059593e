package render

import (
	"cmp"
	"crypto/sha256"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/apimachinery/pkg/util/json"
	k8syaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

// This file reads plain manifests, and makes a chart of them in which no template runs.

// ParseFile decodes a file of manifests as people save it. An error has the file's name and the line.
func ParseFile(name string, content []byte) ([]*object.Object, error) {
	var objects []*object.Object
	var problems []error
	documents := splitFile(content)
	if len(documents) > MaxObjects {
		return nil, fmt.Errorf("%s: %w", name, tooManyObjects(len(documents)))
	}
	for _, d := range documents {
		values, err := d.values()
		for _, value := range values {
			found, problem := Objectify(value, name)
			objects, err = append(objects, found...), cmp.Or(err, problem)
		}
		if err != nil && lineNumber.MatchString(err.Error()) {
			problems = append(problems, fmt.Errorf("%s: %w", name, err))
		} else if err != nil {
			problems = append(problems, fmt.Errorf("%s: line %d: %w", name, d.lineOf(firstContent.FindStringIndex(d.text)), err))
		}
	}
	return objects, errors.Join(problems[:min(len(problems), shownProblems)]...)
}

const shownProblems = 20

var (
	firstContent = regexp.MustCompile(`(?m)^[ \t]*[^\s#]`)
	topKind      = regexp.MustCompile(`(?m)^kind:`)
)

// lineOf gives the number in the stream of the line on which a match in the document begins.
func (d document) lineOf(match []int) int {
	if match == nil {
		return d.line + 1
	}
	return d.line + 1 + strings.Count(d.text[:match[0]], "\n")
}

// values decodes a document. One of JSON may have several values.
func (d document) values() (values []any, err error) {
	// The parser would keep the later object, and the earlier would be pruned.
	if kinds := topKind.FindAllStringIndex(d.text, 2); len(kinds) == 2 {
		return nil, fmt.Errorf("line %d: a second kind in one document; put --- between two objects", d.lineOf(kinds[1]))
	}
	for decoder := k8syaml.NewYAMLOrJSONDecoder(strings.NewReader(d.text), 4096); ; {
		var raw stdjson.RawMessage
		var value any
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			// Only YAML's own parser tells the line.
			return nil, cmp.Or(d.decode(func(spelt []byte) error { return yaml.Unmarshal(spelt, &value) }), err)
		}
		if len(raw) > 0 {
			if err := json.Unmarshal(raw, &value); err != nil {
				return nil, err
			}
		}
		values = append(values, value)
	}
}

// Objectify gives the objects of a decoded manifest, which may be a list of them.
func Objectify(value any, source string) ([]*object.Object, error) {
	if err := checkDepth("an object", value); err != nil {
		return nil, err
	}
	if items, ok := value.([]any); ok {
		value = map[string]any{"kind": "List", "items": items}
	}
	objects, err := expand(value, text.Line(source))
	for _, o := range objects {
		if o.Group == "kustomize.config.k8s.io" {
			return nil, errors.New("this is a Kustomization; give its folder as the input kustomize")
		}
		legalize(o.Body)
		if err := cmp.Or(tidyMetadata(o), checkName(o, o.Body.Annotation(object.HelmHook) != "")); err != nil {
			return nil, fmt.Errorf("%s: %w", strings.TrimSpace(o.String()), err)
		}
	}
	return objects, err
}

// Plain makes a chart of objects. Its digest has neither their order nor their files, so that neither a move nor a
// comment is an upgrade.
func Plain(objects []*object.Object) (*Chart, error) {
	if len(objects) > MaxObjects {
		return nil, tooManyObjects(len(objects))
	}
	objects = slices.SortedStableFunc(slices.Values(objects), func(a, b *object.Object) int {
		return cmp.Or(plan.KindRank(a.Kind)-plan.KindRank(b.Kind), a.Compare(b.ID))
	})
	output, hash := &Output{}, sha256.New()
	var ordinary []*object.Object
	for _, o := range objects {
		hook, err := asHook(o)
		if err = cmp.Or(err, stdjson.NewEncoder(hash).Encode(o.Body)); err != nil {
			return nil, fmt.Errorf("%s (%s): %w", o.ID, o.Source, err)
		}
		if hook == nil {
			ordinary = append(ordinary, o)
			continue
		}
		output.Hooks = append(output.Hooks, hook)
		output.Warnings = append(output.Warnings, hookMistakes(map[string]string{o.Source: hook.Manifest})...)
	}
	var err error
	output.digest = hash.Sum(nil)
	output.Manifest, err = Serialize(ordinary)
	return &Chart{Metadata: &chart.Metadata{APIVersion: chart.APIVersionV2, Name: "manifests", Version: "0.0.0"}, plain: output}, err
}
