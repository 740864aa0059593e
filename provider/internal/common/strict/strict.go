// Package strict decodes a user's settings into a struct, and words what is wrong with them.
package strict

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	strictjson "sigs.k8s.io/json"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
)

// Decode fills the struct that into points to. A field that it lacks is an error, and so is one of another type.
func Decode(fields map[string]any, into any) error {
	encoded, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	unknown, err := strictjson.UnmarshalStrict(encoded, into, strictjson.DisallowUnknownFields)
	if err != nil {
		return typeError(err)
	}
	for i, problem := range unknown {
		if field, ok := errors.AsType[strictjson.FieldError](problem); ok {
			path := strings.Split(field.FieldPath(), ".")
			unknown[i] = NoSuchInput(field.FieldPath(), path[len(path)-1], names(reflect.TypeOf(into), path[:len(path)-1]))
		}
	}
	return errors.Join(unknown...)
}

// NoSuchInput words a field, at the given path, that is none of the known ones.
func NoSuchInput(path, name string, known []string) error {
	return fmt.Errorf("there is no input %q; the nearest is %q", path, text.Nearest(name, known))
}

// names lists the fields of the struct at path.
func names(t reflect.Type, path []string) []string {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	var found []string
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if len(path) > 0 && strings.Split(path[0], "[")[0] == name {
			return names(field.Type, path[1:])
		}
		if name != "" && name != "-" {
			found = append(found, name)
		}
	}
	return found
}

var wrongType = regexp.MustCompile(`cannot unmarshal (.+) into Go struct field \w*\.(\S+) of type (\S+)`)

func typeError(err error) error {
	parts := wrongType.FindStringSubmatch(err.Error())
	if parts == nil {
		return fmt.Errorf("read the inputs: %w", err)
	}
	expected := "an object"
	for prefix, name := range map[string]string{"int": "a whole number", "bool": "true or false", "string": "a string", "[]": "a list"} {
		if strings.HasPrefix(parts[3], prefix) {
			expected = name
		}
	}
	return fmt.Errorf("input %s: expected %s, got %s", parts[2], expected, parts[1])
}
