package inputs

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/fetch"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/vocabulary"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
)

// readAsset returns the asset's content, or nil for a nil asset.
func readAsset(a *engine.Asset, input string) (content []byte, err error) {
	switch {
	case a == nil:
		return nil, nil
	case !a.Valid:
		err = errors.New("expected an asset, such as a FileAsset or a StringAsset")
	case a.Path != "":
		content, err = os.ReadFile(a.Path)
	case a.URI != "":
		content, err = fetch.ReadURL(a.URI)
	default:
		content = []byte(a.Text)
	}
	if err != nil {
		return nil, fmt.Errorf("input %s: %w", input, err)
	}
	return content, nil
}

// readValues merges valueYamlFiles and values, and adds what is secret in them to secrets and to marks. An unknown inside
// values stays in the result; an input that is unknown as a whole is left out.
func readValues(given engine.Value, secrets *secrecy.Set) (merged, marks render.Values, err error) {
	files := given.At("valueYamlFiles")
	if plain := files.Plain(); plain != nil && files.Items() == nil && plain != object.Unknown {
		return nil, nil, errors.New("input valueYamlFiles: expected a list of assets")
	}
	for i, file := range files.Items() {
		if object.HasUnknown(file.Plain()) {
			continue
		}
		input, source := fmt.Sprintf("valueYamlFiles[%d]", i), file.Asset()
		content, err := readAsset(source, input)
		if err != nil {
			return nil, nil, err
		}
		values, err := render.ParseValues(cmp.Or(source.Path, input), content)
		if file.IsSecret() || given.Field("valueYamlFiles").IsSecret() {
			err = withoutQuotes(input, err)
			secrets.Add(values)
			marked, _ := secrecy.Mark(values).(render.Values)
			marks = render.MergeValues(marks, marked)
		}
		if err != nil {
			return nil, nil, err
		}
		merged = render.MergeValues(merged, values)
	}
	inline, err := readValue(given.Field("values"), "values", secrets)
	if err != nil {
		return nil, nil, err
	}
	values, ok := inline.(render.Values)
	if !ok && inline != nil && !object.IsUnknown(inline) {
		return nil, nil, errors.New("input values: expected a map")
	}
	if marked, isMap := secretMarks(given.Field("values"), inline).(render.Values); isMap {
		marks = render.MergeValues(marks, marked)
	}
	return render.MergeValues(merged, values), marks, nil
}

// secretMarks has the shape of value, which was read from given. It is nil if nothing in that is secret.
func secretMarks(given engine.Value, value any) any {
	if given.IsSecret() {
		return secrecy.Mark(value)
	}
	switch v := value.(type) {
	case render.Values:
		marks := render.Values{}
		for key, child := range v {
			if below := secretMarks(given.Field(key), child); below != nil {
				marks[key] = below
			}
		}
		if len(marks) > 0 {
			return marks
		}
	case []any:
		marks := make([]any, len(v))
		for i, item := range given.Items() {
			marks[i] = secretMarks(item, v[i])
		}
		if slices.ContainsFunc(marks, func(mark any) bool { return mark != nil }) {
			return marks
		}
	}
	return nil
}

var lineNumber = regexp.MustCompile(`\bline \d+`)

// withoutQuotes keeps only the line of an error in a secret text, since a parser may quote any piece of it.
func withoutQuotes(input string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %s is not valid. It is secret, so the details are left out", input, cmp.Or(lineNumber.FindString(err.Error()), "its text"))
}

// readValue decodes one inline value. An asset stands for its content, like Helm's --set-file.
func readValue(given engine.Value, path string, secrets *secrecy.Set) (value any, err error) {
	switch fields, items := given.Fields(), given.Items(); {
	case given.IsSecret():
		value, err = readValue(given.Revealed(), path, secrets)
		secrets.Add(value)
		return object.MapLeaves(value, markUnknownSecret), err
	case given.IsOpaque() && given.Asset().Valid:
		content, err := readAsset(given.Asset(), path)
		return string(content), err
	case given.IsOpaque():
		return nil, fmt.Errorf("input %s: an archive or a resource cannot be a Helm value", path)
	case fields != nil:
		values := make(map[string]any, len(fields))
		for key, child := range fields {
			if values[key], err = readValue(child, path+"."+key, secrets); err != nil {
				return nil, err
			}
		}
		return values, nil
	case items != nil:
		list := make([]any, len(items))
		for i, child := range items {
			if list[i], err = readValue(child, fmt.Sprintf("%s[%d]", path, i), secrets); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	return given.Plain(), nil
}

func markUnknownSecret(leaf any) any {
	if leaf == object.Unknown {
		return object.UnknownSecret
	}
	return leaf
}

// unset removes the chart's defaults at the given paths. A null in values does the same, but not every SDK sends one.
func unset(values render.Values, paths []string) (render.Values, error) {
	for i, spelt := range paths {
		keys, err := parseKeys(spelt)
		if err != nil {
			return nil, fmt.Errorf("input unsetValues[%d] %w", i, err)
		}
		values = vocabulary.With(values, keys, nil)
	}
	return values, nil
}

// asIntegers gives the numbers at the paths the type that Helm's --set would. Pulumi has only floats.
func asIntegers(values render.Values, paths []string, partlyUnknown bool) (render.Values, error) {
	for i, spelt := range paths {
		keys, err := parseKeys(spelt)
		if err != nil {
			return nil, fmt.Errorf("input integerValues[%d] %w", i, err)
		}
		converted := false
		value := object.MapLeaves(object.Fields(values).Get(keys...), func(leaf any) any {
			if number, isNumber := leaf.(float64); isNumber && number == float64(int64(number)) {
				converted = true
				return int64(number)
			}
			return leaf
		})
		if converted {
			values = vocabulary.With(values, keys, value)
		} else if !partlyUnknown {
			return nil, fmt.Errorf("input integerValues[%d] is %q, and values and valueYamlFiles have no whole number there", i, spelt)
		}
	}
	return values, nil
}

func parseKeys(spelt string) (keys []string, err error) {
	steps := drift.ParsePath(spelt)
	for _, step := range steps {
		if key, ok := step.(string); ok {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 || len(keys) < len(steps) {
		return nil, fmt.Errorf(`is %q; expected a path of keys, such as resources.limits or podLabels["example.com/tier"]`, spelt)
	}
	return keys, nil
}
