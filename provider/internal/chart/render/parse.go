package render

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

const sourceComment = "# Source: "

// document is one YAML document, and the number of lines before it in its stream.
type document struct {
	text string
	line int
}

func splitDocuments(stream string) []document {
	var documents []document
	start, startLine, offset, lines := 0, 0, 0, 0
	for line := range strings.Lines(stream) {
		if rest, ok := strings.CutPrefix(line, "---"); ok && (rest == "" || strings.ContainsAny(rest[:1], " \t\r\n#")) {
			documents = append(documents, document{stream[start:offset], startLine})
			start, startLine = offset+len("---"), lines
		} else if strings.HasPrefix(line, "%YAML ") {
			// A directive belongs to the separator that follows it.
			documents = append(documents, document{stream[start:offset], startLine})
			start, startLine = offset+len(line), lines+1
		}
		offset += len(line)
		lines++
	}
	documents = append(documents, document{stream[start:], startLine})
	return slices.DeleteFunc(documents, func(d document) bool { return strings.TrimSpace(d.text) == "" })
}

// decode calls parse with the text. An error's line number counts from the start of the stream.
func (d document) decode(parse func([]byte) error) error {
	if parse([]byte(d.text)) == nil {
		return nil
	}
	err := parse([]byte(strings.Repeat("\n", d.line) + d.text))
	// The parser leaves the number out for the first line.
	if !lineNumber.MatchString(fmt.Sprint(err)) && lineNumber.MatchString(fmt.Sprint(parse([]byte("\n"+d.text)))) {
		return fmt.Errorf("line 1: %w", err)
	}
	return err
}

var lineNumber = regexp.MustCompile(`\bline (\d+):`)

// quoteBadYAML finds the rendered template that is not YAML, and shows the lines in question: their numbers are
// those of the rendered text, which its author does not have. It returns nil if all are YAML.
func quoteBadYAML(files map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_, err := DecodeDocuments([]byte(files[name]))
		found := lineNumber.FindStringSubmatch(fmt.Sprint(err))
		if found == nil || strings.HasPrefix(path.Base(name), "_") {
			continue
		}
		lines := strings.Split(files[name], "\n")
		bad, _ := strconv.Atoi(found[1])
		var quote strings.Builder
		for number := max(1, bad-1); number <= min(len(lines), bad+1); number++ {
			fmt.Fprintf(&quote, "\n  %4d | %s", number, lines[number-1])
		}
		return fmt.Errorf("%s does not render to valid YAML: %w%s", name, err, quote.String())
	}
	return nil
}

// source reads the comment by which Helm names a document's template.
func (d document) source(fallback string) string {
	if rest, ok := strings.CutPrefix(strings.TrimLeft(d.text, " \r\n"), sourceComment); ok {
		name, _, _ := strings.Cut(rest, "\n")
		return strings.TrimSpace(name)
	}
	return fallback
}

// Parse decodes a stream of manifests, skipping empty documents and expanding lists. source names the stream
// where its documents do not name their templates.
func Parse(stream, source string) ([]*object.Object, error) {
	documents := splitDocuments(strings.TrimPrefix(stream, "\ufeff"))
	parsed := make([][]*object.Object, len(documents))
	problems := make([]error, len(documents))
	var workers safely.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, d := range documents {
		workers.Go(func() error {
			name := d.source(source)
			parsed[i], problems[i] = parseDocument(d, name)
			if problems[i] != nil {
				problems[i] = fmt.Errorf("%s: %w", name, problems[i])
			}
			return nil
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	objects := slices.Concat(parsed...)
	if len(objects) > MaxObjects {
		return nil, tooManyObjects(len(objects))
	}
	return objects, errors.Join(problems...)
}

func tooManyObjects(count int) error {
	return fmt.Errorf("the chart renders %d objects; the limit is %d", count, MaxObjects)
}

func parseDocument(d document, source string) ([]*object.Object, error) {
	var decoded any
	err := d.decode(func(text []byte) error {
		asJSON, err := yaml.YAMLToJSON(text)
		if err != nil {
			return err
		}
		return json.Unmarshal(asJSON, &decoded)
	})
	if err != nil {
		return nil, err
	}
	if err := checkDepth("an object", decoded); err != nil {
		return nil, err
	}
	return expand(decoded, source)
}

func expand(decoded any, source string) ([]*object.Object, error) {
	fields, isMap := decoded.(map[string]any)
	body := object.Fields(fields)
	switch {
	case decoded == nil, isMap && len(body) == 0:
		return nil, nil
	case !isMap:
		return nil, errors.New("a document is not a map; expected a Kubernetes object")
	}
	if items, ok := body["items"].([]any); body.Str("kind") == "List" || ok && strings.HasSuffix(body.Str("kind"), "List") {
		return expandList(body, items, source)
	}
	if body.Str("kind") == "" || body.GVK().Version == "" {
		return nil, fmt.Errorf("the object %q lacks an apiVersion or a kind; give it both", body.Str("metadata", "name"))
	}
	if gvk := body.GVK(); gvk.Group == "core" {
		body["apiVersion"] = gvk.Version
	}
	return []*object.Object{object.New(body, source)}, nil
}

func expandList(list object.Fields, items []any, source string) ([]*object.Object, error) {
	var objects []*object.Object
	for _, item := range items {
		// The items of a typed list, such as a ConfigMapList, may leave out their own type.
		if fields, ok := item.(map[string]any); ok && fields["kind"] == nil && fields["apiVersion"] == nil {
			fields["kind"], fields["apiVersion"] = strings.TrimSuffix(list.Str("kind"), "List"), list["apiVersion"]
		}
		expanded, err := expand(item, source)
		if err != nil {
			return nil, err
		}
		objects = append(objects, expanded...)
	}
	return objects, nil
}

// tidyMetadata reads null labels and annotations as the API server does, and refuses what it would refuse.
func tidyMetadata(o *object.Object) error {
	metadata := o.Body.Map("metadata")
	for _, field := range []string{"labels", "annotations"} {
		entries := metadata.Map(field)
		if metadata[field] == nil {
			delete(metadata, field)
		} else if entries == nil && !object.IsUnknown(metadata[field]) {
			return fmt.Errorf("metadata.%s is not a map", field)
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			switch entries[key].(type) {
			case nil:
				entries[key] = ""
			case string:
			default:
				return fmt.Errorf("metadata.%s[%q] is %v; expected a string, so quote it", field, key, entries[key])
			}
		}
	}
	return nil
}

// Serialize writes objects as a Helm manifest.
func Serialize(objects []*object.Object) (string, error) {
	var manifest strings.Builder
	for _, o := range objects {
		text, err := yaml.Marshal(o.Body)
		if err != nil {
			return "", fmt.Errorf("%s: %w", o.ID, err)
		}
		writeDocument(&manifest, o.Source, strings.TrimSuffix(string(text), "\n"))
	}
	return manifest.String(), nil
}

func writeDocument(manifest *strings.Builder, source, text string) {
	manifest.WriteString("---\n" + sourceComment + source + "\n" + text + "\n")
}
